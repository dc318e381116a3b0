"""The real search server, behind a proxy that adds TLS, a login and bad moods."""

import base64
import http.client
import json
import socket
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme

from indexer import local
from literality import Index, StoreError

PASSWORD, ENCODED, API_KEY = "hunter/2@x", "hunter%2F2%40x", "aHVudGVyOmtleQ=="
LOGINS = {"Basic " + base64.b64encode(f"me:{PASSWORD}".encode()).decode(), f"ApiKey {API_KEY}"}


class Proxy(BaseHTTPRequestHandler):
    def forward(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if self.headers.get("authorization") not in LOGINS:
            status, answer = 401, b'{"error": {"reason": "unable to authenticate"}}'
        elif "_bulk" in self.path and self.server.moods:
            status, answer = self.server.moods.pop(0)(self, body)
        else:
            status, answer = self.ask(body)
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    do_GET = do_PUT = do_POST = do_HEAD = do_DELETE = forward

    def ask(self, body):
        address = self.server.address
        connection = http.client.HTTPConnection("127.0.0.1", address.port)
        if address.socket:
            connection.sock = socket.socket(socket.AF_UNIX)
            connection.sock.connect(str(address.socket))
        headers = {name: self.headers[name] for name in ("accept", "content-type") if name in self.headers}
        connection.request(self.command, self.path, body, headers)
        response = connection.getresponse()
        answer = response.status, response.read()
        connection.close()
        return answer

    def log_message(self, *_):
        pass


def too_many_requests(proxy, body):
    return 429, b'{"error": {"reason": "busy"}}'


def takes_only_the_first(proxy, body):
    lines = body.splitlines(keepends=True)
    items = json.loads(proxy.ask(b"".join(lines[:2]))[1])["items"]
    items += [{"index": {"status": 429, "error": {"reason": "busy"}}}] * (len(lines) // 2 - 1)
    return 200, json.dumps({"items": items}).encode()


def loses_the_answer(proxy, body):
    proxy.ask(body)
    return 504, b'{"error": "gateway timeout"}'


@pytest.fixture
def proxy(index, home, tmp_path):
    authority = trustme.CA()
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.address, server.moods, server.ca = local.search(home), [], str(tmp_path / "ca.pem")
        server.place = f"127.0.0.1:{server.server_port}"
        authority.cert_pem.write_to_path(server.ca)
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


@pytest.fixture
def outside(proxy, tmp_path):
    url = f"https://me:{ENCODED}@{proxy.place}"
    with Index(elasticsearch_url=url, elasticsearch_ca_certs=proxy.ca, home=tmp_path / "unused") as index:
        yield index


def test_with_both_urls_nothing_is_installed(outside, proxy, write, tmp_path):
    outside.ingest(write("a.txt", "Red tapes."))
    keyed = Index(
        elasticsearch_url=f"https://{proxy.place}", elasticsearch_api_key=API_KEY, elasticsearch_ca_certs=proxy.ca
    )
    assert outside.count("red tape").count == keyed.count("red tape").count == 1
    assert [server.state for server in outside.status().servers] == ["running", "running"]
    assert not (tmp_path / "unused").exists()


def test_refused_writes_are_sent_again_and_only_those(outside, proxy, write):
    proxy.moods = [too_many_requests, takes_only_the_first, takes_only_the_first]
    outside.ingest(write("a.jsonl", ["Red tape."] * 5))
    assert (outside.count("red tape").count, proxy.moods) == (5, [])


def test_a_write_whose_answer_is_lost_is_never_counted_twice(outside, proxy, write):
    proxy.moods, path = [loses_the_answer], write("a.jsonl", ["Red tape."] * 5)
    with pytest.raises(StoreError, match="504"):
        outside.ingest(path)
    outside.ingest(path)
    assert outside.count("red tape").count == 5


@pytest.mark.parametrize(
    ("name", "url", "repair"),
    [
        ("ELASTICSEARCH", "https://me:hunter3@{place}", "Check the login"),
        ("ELASTICSEARCH", "https://me:hunter/2@x@{place}", "percent-encode"),
        ("ELASTICSEARCH", "https://me:hunter3@{place}?trust=no", "certificate authority"),
        ("ELASTICSEARCH", "http://me:hunter3@{place}", "did not answer"),
        ("ELASTICSEARCH", "me:hunter3@{place}", "must start with https://"),
        ("POSTGRES", "postgresql://me:hunter%zz@{place}/db", "not a valid URL"),
        ("POSTGRES", "postgresql://me:x@hunter@{place}/db", "percent-encode"),
        ("POSTGRES", "postgresql://me:hunter3@/db?host={folder}&password=hunter4", "Postgres failed"),
    ],
)
def test_errors_name_the_repair_and_no_secret(proxy, cli, write, monkeypatch, tmp_path, name, url, repair):
    if not url.endswith("trust=no"):
        monkeypatch.setenv("LITERALITY_ELASTICSEARCH_CA_CERTS", proxy.ca)
    url = url.removesuffix("?trust=no").format(place=proxy.place, folder=tmp_path)
    monkeypatch.setenv(f"LITERALITY_{name}_URL", url)
    output = cli("ingest", write("a.txt", "Red tape."), status=1).output
    assert repair in output
    assert "hunter" not in output + cli("status", status=1).output
