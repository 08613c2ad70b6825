import inspect
import io
import socket

import httpx2
import pytest

import foldmem
from foldmem.client import connection

PICTURE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "iVBORw0KGgo="}}


def chat(*texts):
    return [{"role": ("user", "assistant")[number % 2], "content": text} for number, text in enumerate(texts)]


@pytest.fixture
def no_pauses(monkeypatch):
    monkeypatch.setattr(connection, "FIRST_PAUSE_SECONDS", 0)


@pytest.mark.parametrize(
    ("local", "client"), [(foldmem.Memory, foldmem.RemoteMemory), (foldmem.Session, foldmem.RemoteSession)]
)
def test_a_call_to_the_client_is_also_one_to_the_library(local, client):
    for name, method in inspect.getmembers(client, inspect.isfunction):
        if not name.startswith("_"):
            own = [(each.name, each.kind) for each in inspect.signature(method).parameters.values()]
            theirs = [(each.name, each.kind) for each in inspect.signature(getattr(local, name)).parameters.values()]
            assert own == [each for each in theirs if each in own]


@pytest.mark.contract
def test_it_returns_what_the_library_does(server, remote):
    there, here = remote.for_user("alice/1"), server.store.for_user("alice/1")
    session = there.start("kettles", name="chat ?&", metadata={"plan": "free"})
    added = session.extend([{"role": "user", "content": [{"type": "text", "text": "I use 价格 \ud83d"}, PICTURE]}])
    added += session.extend(chat(*(f"kettle {number} " * 100 for number in range(20))), metadata={"n": 1})
    ticket = there.remember("I use a kettle", key="kettle", by_person=True, session=session.name)

    own = here.session("chat ?&")
    stored = [turn._replace(parent=None) for turn in own.turns()]
    assert added == session.turns() == stored
    assert session.turns(last=2) == stored[-2:]
    assert session.window(2_000, system="Be brief.") == own.window(2_000, system="Be brief.")
    handle = own.window(2_000).folds[0]
    assert [turn.message for turn in there.unfold(handle)] == [turn.message for turn in here.unfold(handle)]
    assert there.peek("chat ?&") == here.peek("chat ?&")
    wanted = {"metadata": {"plan": "free", "n": 1}, "kind": {"turn"}}
    assert there.search("kettle", 3, **wanted) == here.search("kettle", 3, **wanted) != []
    assert there.context("kettle") == here.context("kettle")
    assert there.brief() == here.brief()
    assert ([ticket], there.facts(), there.sessions()) == (here.tickets(), here.facts(), here.sessions())


def test_a_long_session_comes_in_pages(remote, monkeypatch):
    monkeypatch.setattr("foldmem.client.session.TURNS_AT_ONCE", 2)
    session = remote.session("chat", create=True)
    session.extend(chat(*"abcdef"))
    assert "".join(turn.text for turn in session.turns() + session.turns(last=3)) == "abcdefdef"


def test_only_the_new_messages_of_a_resent_history_travel(server):
    with foldmem.connect(server.url, server.token(max_bytes=3_000)) as remote:
        session, history = remote.session("chat", create=True), []
        for number in range(10):
            history += chat(f"question {number} " * 50, "answer")
            assert len(session.mirror(history)) == 2
        assert session.mirror(history) == []
        assert [turn.text for turn in session.mirror([*history[:2], *chat("edited")])] == ["edited"]
        assert len(session.turns()) == 3
        with pytest.raises(foldmem.BadInput, match="3,000 bytes"):
            session.extend(history)


@pytest.mark.contract
def test_one_call_exports_or_erases_a_user(remote):
    for name in ("alice", "bob"):
        remote.for_user(name).session("chat", create=True).extend(chat(f"I am {name}"))
    remote.for_user("alice").export(file := io.StringIO())
    assert "I am alice" in file.getvalue()
    assert "bob" not in file.getvalue()
    assert len(remote.erase(user="alice").turns) == 1
    assert [len(remote.for_user(name).search("alice bob")) for name in ("alice", "bob")] == [0, 1]


def test_a_token_reaches_the_users_of_its_own_namespace_only(server):
    with foldmem.open(namespace="bank") as bank:
        bank.for_user("alice").note("her balance")
        server.store.for_user("carol").note("moved")
        bank.merge("shop/users/carol")
    for namespace, user in [("bank", "alice"), ("bank/users/alice", None), ("shop", "carol")]:
        remote = foldmem.connect(server.url, server.token(), namespace, user=user)
        with remote, pytest.raises(foldmem.FoldmemError, match="token is not for"):
            remote.sessions()


def test_failures_are_the_library_s_errors(server, remote, no_pauses):
    with pytest.raises(foldmem.NotFound, match="missing"):
        remote.session("missing").turns()
    with pytest.raises(foldmem.BadInput, match="budget"):
        remote.session("chat", create=True).window(5)
    with foldmem.connect(server.url, "wrong") as stranger, pytest.raises(foldmem.FoldmemError, match="token"):
        stranger.sessions()
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        nowhere = foldmem.connect(f"http://127.0.0.1:{unused.getsockname()[1]}", "any")
        with nowhere, pytest.raises(foldmem.StoreError, match="cannot reach"):
            nowhere.sessions()


def test_a_write_whose_answer_was_lost_is_made_once(remote, monkeypatch, no_pauses):
    send, lost = httpx2.Client.send, []

    def lossy(client, request):
        response = send(client, request)
        if request.method == "POST" and not lost:
            lost.append(request)
            raise httpx2.ReadError("reset")
        return response

    monkeypatch.setattr(httpx2.Client, "send", lossy)
    session = remote.session("chat", create=True)
    assert session.extend(chat("pay")) == session.turns()
    assert len(lost) == len(session.turns()) == 1
