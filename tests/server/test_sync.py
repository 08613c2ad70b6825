import os
import subprocess
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

import foldmem
from foldmem.formats.bundles import write_bundle
from foldmem.sync import http_client
from foldmem.sync.outbox import next_page


@pytest.mark.contract
def test_teammates_share_through_a_server_and_nothing_echoes(server, laptop):
    a, b = laptop("a"), laptop("b")
    turn = a.start(name="work").capture("user", "carts are priced in cents")
    b.note("the password is zyxwvut")
    for memory in (a, b):
        memory.sync(server.url, token=server.token())
    assert [(report.sent, report.received) for report in a.sync() + b.sync() + a.sync()] == [
        ({}, {"note": 1}),
        *[({}, {})] * 2,
    ]
    assert b.unfold(turn.id) == server.store.unfold(turn.id) == [turn]
    a.erase(matching="zyxwvut")
    a.sync(server.url, token=server.token("read write review"))
    b.sync()
    assert b.search("zyxwvut") == server.store.search("zyxwvut") == []


def test_a_conflict_that_the_server_finds_comes_back(server, laptop):
    server.store.remember("Orders are in MySQL", key="db", by_person=True)
    (a := laptop("a")).remember("Orders are in PostgreSQL", key="db", by_person=True)
    a.sync(server.url, token=server.token())
    assert a.tickets(waiting=True) == server.store.tickets(waiting=True) != []
    assert a.facts() == server.store.facts()


def test_a_verdict_needs_the_scope_review(server, laptop):
    a = laptop("a")
    a.accept(a.remember("We deploy on Fridays", scope="team_memory").id)
    assert "may not review" in a.sync(server.url, token=server.token())[0].notices[0]
    assert (server.store.facts(), len(server.store.tickets(waiting=True))) == ([], 1)
    a.sync()
    assert a.sync()[0].sent == {}
    a.sync(server.url, token=server.token("read write review"))
    assert (server.store.facts(), server.store.tickets(waiting=True)) == (a.facts(), [])


def test_a_token_syncs_its_own_namespaces_in_its_own_directions(server, laptop):
    server.store.note("for the shop")
    (blog := laptop("a", "blog")).note("for the blog")
    with pytest.raises(foldmem.BadInput, match="none of this token's namespaces"):
        blog.sync(server.url, token=server.token())
    (report,) = blog.sync(server.url, token=server.token("read"), name="shop")
    assert (report.sent, report.received) == ({}, {"note": 1})
    assert [note.text for note in server.store.wake()] == ["for the shop"]
    with pytest.raises(foldmem.FoldmemError, match="token"):
        blog.sync(server.url, token="wrong")


def test_bundles_shrink_to_the_token_s_size_limit(server, laptop):
    session = (a := laptop("a")).start(name="work")
    session.extend([{"role": "user", "content": os.urandom(400).hex(" ", 4)} for _ in range(30)])
    a.sync(server.url, token=server.token(max_bytes=4_000))
    assert server.store.session("work").turns() == session.turns()
    session.capture("user", os.urandom(9_000).hex(" ", 4))
    with pytest.raises(foldmem.FoldmemError, match=r"(?s)turn_\w+ takes .*4,000 bytes"):
        a.sync()


def test_a_truncated_push_changes_nothing(server, api, laptop, tmp_path):
    (a := laptop("a")).note("hello")
    a.sync(tmp_path / "shared")
    data = next(tmp_path.glob("shared/*/*.bundle")).read_bytes()
    assert api.post("/v1/sync/push", content=data[:-4]).status_code == 400
    assert server.store.wake() == []
    assert [api.post("/v1/sync/push", content=data).json()["received"] for _ in range(2)] == [{"note": 1}, {}]


def test_a_new_clone_is_known_by_its_remote_from_its_first_sync(server, laptop, tmp_path, monkeypatch):
    for name in ("shop", "my-clone"):
        subprocess.run(["git", "init", "-q", tmp_path / name], check=True)
        monkeypatch.chdir(tmp_path / name)
        subprocess.run(["git", "remote", "add", "origin", "git@example.com:acme/shop.git"], check=True)
        if name == "shop":
            laptop(name, None).note("hello")
        (report,) = laptop(name, None).sync(server.url, token=server.token())
    assert report.received == {"note": 1}


def test_a_merge_keeps_the_token(server, laptop):
    laptop("a", "old").sync(server.url, token=server.token(), name="shop")
    (a := laptop("a", "new")).note("hello")
    a.merge("old")
    assert a.sync()[0].sent["note"] == 1


def test_a_rate_limit_is_waited_for_and_then_reported(server, laptop, monkeypatch):
    monkeypatch.setattr(http_client, "time", SimpleNamespace(sleep=(waits := []).append))
    with pytest.raises(foldmem.FoldmemError, match="2 requests a minute"):
        laptop("a").sync(server.url, token=server.token(requests_per_minute=2))
    assert len(waits) >= http_client.MAX_WAITS


@pytest.mark.parametrize("honest", range(6))
@pytest.mark.parametrize("lie", [b"<html>", b"{}", b"[1]", b"null"])
def test_what_is_not_a_foldmem_server_is_called_so(laptop, honest, lie):
    (a := laptop("a")).note("hello")
    source = b'{"name": "shop", "id": "", "origin": "", "aliases": []}'
    bundle = write_bundle(next_page(a._namespace, {}).bundle)
    answers = [b'{"scopes": ["write"]}', b'["shop"]', source, bundle, bundle][:honest]

    class Other(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header(http_client.COVERS, '{"notes": [[0, 1]]}')
            self.end_headers()
            self.wfile.write(answers.pop(0) if answers else lie)

    with HTTPServer(("127.0.0.1", 0), Other) as other, ExitStack() as stack:
        threading.Thread(target=other.serve_forever, args=(0.01,)).start()
        stack.callback(other.shutdown)
        with pytest.raises(foldmem.BadInput, match=str(other.server_port)):
            a.sync(f"http://127.0.0.1:{other.server_port}", token="x")


def test_what_was_remembered_about_the_user_does_not_reach_the_team(server, laptop):
    (a := laptop("a")).remember("I am allergic to nuts", scope="user_identity", by_person=True)
    assert a.sync(server.url, token=server.token())[0].sent == {}
    assert server.store.tickets() == []
