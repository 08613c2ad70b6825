"""The proxy passes on all that it does not fold as it came, and refuses what it should not serve."""

import gzip
import http.client
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from proxy.clients import Responses, output

from foldmem.proxy import app
from foldmem.readers.compressed import zstd

KEY = "Bearer made-up-credential-4711"


class Recorder(BaseHTTPRequestHandler):
    """Keeps each request as it came, and answers with the server's `status`, `headers` and `chunks`."""

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.command, self.path, self.headers, body))
        self.send_response_only(self.server.status)
        for name, value in self.server.headers:
            self.send_header(name, value)
        self.end_headers()
        for chunk in self.server.chunks():
            self.wfile.write(chunk)

    do_GET = do_POST = do_DELETE = answer


@pytest.fixture
def upstream():
    with ThreadingHTTPServer(("127.0.0.1", 0), Recorder) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/base"
        server.seen, server.status, server.headers, server.chunks = [], 200, [], lambda: [b"{}"]
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def send(start_proxy, upstream):
    address = urlsplit(start_proxy(upstream)).netloc

    def request(method="POST", path="/v1/responses", body=None, **headers):
        connection = http.client.HTTPConnection(address, timeout=30)
        connection.request(method, path, body, {name.replace("_", "-"): value for name, value in headers.items()})
        return connection.getresponse()

    return request


def long_request(**more):
    history = [{"role": role, "content": output(f"{role} {n}")} for n in range(9) for role in ("user", "assistant")]
    return json.dumps(Responses("").request([*history, {"role": "user", "content": "é \ud83d"}]) | more).encode()


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("GET", "/v1/models?after=a%2Fb&x=1", None),
        ("DELETE", "/v1/files/a%20b", None),
        ("POST", "/v1/responses", b'{ "input" : [ {"role": "user", "content": "Hi"} ],\n "novelty": 1.50 }'),
        ("POST", "/v1/messages?beta=true", b"not JSON \xff"),
        ("POST", "/v1/chat/completions", b'{"messages": [{"role": "user", "content": 7}]}'),
    ],
)
def test_what_needs_no_fold_goes_on_byte_for_byte(method, path, body, send, upstream):
    assert send(method, path, body, authorization=KEY, x_novelty="1").status == 200

    [(seen_method, seen_path, headers, seen_body)] = upstream.seen
    assert (seen_method, seen_path, seen_body) == (method, f"/base{path}", body or b"")
    assert (headers["authorization"], headers["x-novelty"], headers["user-agent"]) == (KEY, "1", None)


@pytest.mark.parametrize("status", [200, 307, 400, 429, 529])
def test_an_answer_comes_back_as_it_was_and_no_cookie_is_kept(status, send, upstream):
    packed = gzip.compress(b'{"error": "Overloaded"}')
    upstream.status, upstream.chunks = status, lambda: [packed]
    upstream.headers = [("content-encoding", "gzip"), ("location", "/x"), ("set-cookie", "a=1"), ("set-cookie", "b=2")]

    response = send("GET", "/anything")

    assert (response.status, response.read()) == (status, packed)
    assert [header for header in response.getheaders() if header[0] != "Transfer-Encoding"] == upstream.headers
    send("GET", "/anything").read()
    assert [headers["cookie"] for _, _, headers, _ in upstream.seen] == [None, None]


def test_each_event_is_passed_on_before_the_next_is_written(send, upstream):
    was_read = threading.Event()

    def events():
        yield b"data: 1\n\n"
        yield b"data: 2\n\n" if was_read.wait(20) else b"too late"

    upstream.chunks = events
    response = send(body=long_request())

    assert response.read(9) == b"data: 1\n\n"
    was_read.set()
    assert response.read() == b"data: 2\n\n"


def test_an_answer_that_breaks_off_is_not_passed_on_as_whole(send, upstream):
    upstream.headers, upstream.chunks = [("transfer-encoding", "chunked")], lambda: [b"2\r\nab\r\n"]

    with pytest.raises(http.client.IncompleteRead):
        send("GET", "/anything").read()


def test_a_compressed_request_is_folded_with_its_unknown_fields_and_no_credential_is_stored(send, upstream, home):
    packed = zstd.compress(long_request(novelty={"a": [1]}))
    response = send(body=packed, content_encoding="zstd", authorization=KEY)

    [(_, _, headers, body)] = upstream.seen
    request = json.loads(body)
    assert b"folded turns" in body
    assert (request["novelty"], request["input"][-1]["content"]) == ({"a": [1]}, "é \ud83d")
    assert (headers["content-encoding"], response.getheader("x-reasoning-included")) == (None, "true")
    assert not any(b"credential-4711" in path.read_bytes() for path in home.rglob("*") if path.is_file())


def test_a_slow_fold_is_not_waited_for(send, upstream, monkeypatch):
    is_sent = threading.Event()
    monkeypatch.setattr(app, "FOLD_SECONDS", 0)
    monkeypatch.setattr(app.Foldable, "fold_if_due", lambda _: is_sent.wait(20))

    send(body=long_request()).read()
    is_sent.set()

    assert upstream.seen[0][3] == long_request()


@pytest.mark.parametrize(
    ("status", "headers"),
    [
        (403, {"origin": "http://localhost:3000"}),
        (403, {"sec_fetch_site": "cross-site"}),
        (403, {"host": "rebound.test"}),
        (426, {"upgrade": "websocket", "connection": "Upgrade"}),
        (413, {"content_length": str(app.MAX_BODY_BYTES + 1)}),
    ],
)
def test_pages_websockets_and_huge_bodies_are_refused(status, headers, send, upstream):
    response = send("GET", **headers)

    assert response.status == status
    assert json.load(response)["error"]["message"].startswith("foldmem proxy: ")
    assert not upstream.seen


def test_a_body_of_unstated_length_is_refused_once_it_is_over_the_limit(send, upstream, monkeypatch):
    monkeypatch.setattr(app, "MAX_BODY_BYTES", 10)

    assert send(body=iter([b"a" * 11])).status == 413
    assert not upstream.seen


def test_an_upstream_that_is_down_gives_an_error_that_does_not_repeat_the_url(send, upstream):
    upstream.shutdown()
    upstream.server_close()

    response = send("GET", "/v1/models?key=credential-4711")

    assert response.status == 502
    assert b"4711" not in response.read()


@pytest.mark.parametrize(
    "url", ["localhost:1", "ftp://localhost", "http://me:4711@localhost", "http://localhost?k=4711"]
)
def test_a_bad_upstream_is_refused_without_being_repeated(url, cli):
    ran = cli("proxy", "--upstream", url)

    assert (ran.code, "upstream" in ran.err, "4711" in ran.err) == (1, True, False)


def test_a_port_that_is_taken_is_named(cli, upstream):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"cannot listen on port {port}" in cli("proxy", "--upstream", upstream.url, "--port", port).err
