import json
import sqlite3
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import foldmem

pytest.importorskip("onnxruntime", reason="needs the semantic extra")

CONCEPTS = [("beagle", "pet"), ("tram", "commute")]


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.asked.append((self.path, self.headers["Authorization"], body))
        vectors = [[any(word in text for word in concept) + 0.0 for concept in CONCEPTS] for text in body["input"]]
        data = [{"index": index, "embedding": vector} for index, vector in enumerate(vectors)]
        self.send_response(self.server.status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(json.dumps({"data": data[::-1]}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.asked, server.status = [], 200
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("FOLDMEM_EMBEDDING_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("FOLDMEM_EMBEDDING_KEY", "k")
        yield server
        server.shutdown()


def test_meaning_is_used_once_vectors_are_made_and_never_on_capture(endpoint, cli):
    with foldmem.open() as memory:
        session = memory.start()
        dog, _ = session.capture("user", "I adopted a beagle"), session.capture("user", "I take the tram")
        assert memory.search("pet") == []
        assert endpoint.asked == []
        assert cli("index", "--semantic", "--json").json == {"embedded": 2}
        assert endpoint.asked[0][:2] == ("/v1/embeddings", "Bearer k")
        assert memory.embed() == 0
        assert [hit.id for hit in memory.search("pet")] == [dog.id]
        late = session.capture("user", "no vector for this kayak")
        assert memory.search("kayak")[0].id == late.id


def test_search_goes_on_by_words_when_the_endpoint_fails(endpoint):
    with foldmem.open() as memory:
        dog = memory.start().capture("user", "I adopted a beagle")
        memory.embed()
        endpoint.status = 500
        with pytest.warns(UserWarning, match="by words alone.*500"):
            assert memory.search("beagle")[0].id == dog.id


def test_an_erased_turn_loses_its_vector(endpoint, home):
    with foldmem.open() as memory:
        dog = memory.start().capture("user", "I adopted a beagle")
        memory.embed()
        memory.erase(dog.id)
    with closing(sqlite3.connect(home / "memory.db")) as db:
        assert db.execute("SELECT count(*) FROM vectors").fetchone() == (0,)


def test_a_damaged_model_gets_a_message(tmp_path, monkeypatch, cli):
    (tmp_path / "onnx").mkdir()
    for name in ("onnx/model.onnx", "tokenizer.json"):
        (tmp_path / name).write_text("x")
    monkeypatch.setenv("FOLDMEM_EMBEDDING_MODEL", str(tmp_path))
    assert "cannot load" in cli("index", "--semantic").err


@pytest.mark.parametrize(
    ("status", "cause"), [(401, "HTTP Error 401: Unauthorized"), (307, "HTTP Error 307: Temporary Redirect")]
)
def test_an_endpoint_that_refuses_or_redirects_is_asked_once_and_gets_a_message(endpoint, cli, status, cause):
    cli("note", "I adopted a beagle")
    endpoint.status = status
    assert f"no embeddings came from embedding_url ({cause})" in cli("index", "--semantic").err
    assert len(endpoint.asked) == 1


@pytest.mark.parametrize("url", ["no scheme", "http://127.0.0.1:port/v1"])
def test_a_malformed_endpoint_gets_a_message(monkeypatch, cli, url):
    cli("note", "I adopted a beagle")
    monkeypatch.setenv("FOLDMEM_EMBEDDING_URL", url)
    assert "no embeddings came from embedding_url" in cli("index", "--semantic").err
