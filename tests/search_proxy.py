"""A proxy before the real search server. It can add TLS and a login, and has moods.

A mood is a function from a request to (status, body), or to None for a connection that drops.
"""

import http.client
import json
import socket
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from indexer import local


class Request(BaseHTTPRequestHandler):
    def answer(self):
        self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if self.server.logins and self.headers.get("authorization") not in self.server.logins:
            answer = 401, b'{"error": {"reason": "unable to authenticate"}}'
        else:
            answer = self.server.mood_for(self.path)(self)
        if answer:
            with suppress(ConnectionError):  # a mood may have killed the client
                self.send_response(answer[0])
                self.send_header("content-type", "application/json")
                self.send_header("content-length", str(len(answer[1])))
                self.end_headers()
                self.wfile.write(answer[1])

    do_GET = do_PUT = do_POST = do_HEAD = do_DELETE = answer

    def log_message(self, *_):
        pass


class Proxy(ThreadingHTTPServer):
    def __init__(self, home, logins):
        super().__init__(("127.0.0.1", 0), Request)
        self.home, self.logins, self.place = home, logins, f"127.0.0.1:{self.server_port}"
        # (part of a path, mood): the first of them meets the next request with that in its path, and is then gone.
        self.moods = []
        self.usual_mood = passes
        self._choosing = threading.Lock()

    def mood_for(self, path):
        with self._choosing:
            return self.moods.pop(0)[1] if self.moods and self.moods[0][0] in path else self.usual_mood


@contextmanager
def running_proxy(home, *, tls=None, logins=()):
    with Proxy(home, logins) as proxy:
        if tls:
            proxy.socket = tls.wrap_socket(proxy.socket, server_side=True)
        threading.Thread(target=proxy.serve_forever, args=[0.02]).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()


def passes(request, body=None):
    address = local.search(request.server.home)
    connection = http.client.HTTPConnection("127.0.0.1", address.port)
    if address.socket:
        connection.sock = socket.socket(socket.AF_UNIX)
        connection.sock.connect(str(address.socket))
    headers = {name: request.headers[name] for name in ("accept", "content-type") if name in request.headers}
    connection.request(request.command, request.path, body or request.body, headers)
    response = connection.getresponse()
    answer = response.status, response.read()
    connection.close()
    return answer


def refuses(status):
    return lambda request: (status, b'{"error": {"reason": "not now"}}')


def takes_only_the_first(status):
    """Of a bulk request's documents."""

    def mood(request):
        lines = request.body.splitlines(keepends=True)
        items = json.loads(passes(request, b"".join(lines[:2]))[1])["items"]
        items += [{"index": {"status": status, "error": {"reason": "not now"}}}] * (len(lines) // 2 - 1)
        return 200, json.dumps({"items": items}).encode()

    return mood


def too_busy_for_the_last_search(request):
    answer = json.loads(passes(request)[1])
    answer["responses"][-1] = {"status": 429, "error": {"reason": "not now"}}
    return 200, json.dumps(answer).encode()


def loses_the_answer(request):
    passes(request)
    return 504, b'{"error": "gateway timeout"}'


def drops_the_connection(request):
    passes(request)


def passes_and(action):
    """The server does what was asked, and `action` comes before the client hears of it."""

    def mood(request):
        answer = passes(request)
        action()
        return answer

    return mood
