"""The real search server, behind a proxy that adds TLS, a login and bad moods."""

import base64
import ssl

import pytest
import trustme
from search_proxy import loses_the_answer, refuses, running_proxy, takes_only_the_first

from literality import Index, StoreError

PASSWORD, ENCODED, API_KEY = "hunter/2@x", "hunter%2F2%40x", "aHVudGVyOmtleQ=="
LOGINS = {"Basic " + base64.b64encode(f"me:{PASSWORD}".encode()).decode(), f"ApiKey {API_KEY}"}


@pytest.fixture
def proxy(index, home, tmp_path):
    authority = trustme.CA()
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    with running_proxy(home, tls=context, logins=LOGINS) as proxy:
        proxy.ca = str(tmp_path / "ca.pem")
        authority.cert_pem.write_to_path(proxy.ca)
        yield proxy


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
    proxy.moods = [("_bulk", refuses(429)), *[("_bulk", takes_only_the_first(429))] * 2]
    outside.ingest(write("a.jsonl", ["Red tape."] * 5))
    assert (outside.count("red tape").count, proxy.moods) == (5, [])


def test_a_write_whose_answer_is_lost_is_never_counted_twice(outside, proxy, write):
    proxy.moods, path = [("_bulk", loses_the_answer)], write("a.jsonl", ["Red tape."] * 5)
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
