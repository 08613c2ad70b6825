"""What must hold across replicas: rates, sizes, revocation, retries and the audit log."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from foldmem.core.errors import StoreError
from foldmem.core.times import now
from foldmem.server import tokens
from foldmem.store import access, access_log

SAID = {"messages": [{"role": "user", "content": "The vault code is heron-19."}]}


@pytest.fixture
def pair(replicate):
    """Clients of two replicas, with one token."""
    servers = replicate(), replicate()
    for server in servers:  # FastAPI builds its routes on first use, which two threads should not do at once.
        server.app.openapi()

    def make(**limits):
        token = servers[0].token("read write review", **limits)
        return servers[0].store, [server.client(token=token) for server in servers]

    return make


def at_once(clients, count, send):
    with ThreadPoolExecutor(16) as pool:
        return list(pool.map(lambda number: send(clients[number % 2]), range(count)))


@pytest.mark.contract
def test_replicas_count_requests_together(pair, monkeypatch):
    _, clients = pair(requests_per_minute=25)
    answers = at_once(clients, 60, lambda client: client.get("/v1/pins"))
    assert sorted(answer.status_code for answer in answers) == [200] * 25 + [429] * 35
    assert all(0 < int(answer.headers["retry-after"]) <= 61 for answer in answers if answer.status_code == 429)
    assert pair(requests_per_minute=25)[1][0].get("/v1/pins").status_code == 200
    monkeypatch.setattr(access, "now", lambda: now() + timedelta(seconds=61))
    assert clients[1].get("/v1/pins").status_code == 200


@pytest.mark.parametrize("path", ["/v1/notes", "/mcp"])
@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_body_past_the_token_s_limit_is_refused(server, path, is_chunked):
    client, headers = server.client(max_bytes=100), {"Content-Type": "application/json"}

    def send(length):
        body = json.dumps({"text": "x" * (length - 12)}).encode()
        return client.post(path, content=iter([body[:60], body[60:]]) if is_chunked else body, headers=headers)

    assert (send(101).status_code, server.store.wake()) == (413, [])
    assert "100 bytes" in send(101).json()["detail"]
    assert send(100).status_code != 413


def test_every_replica_refuses_a_revoked_token_at_once(pair):
    store, clients = pair()
    assert [client.get("/v1/pins").status_code for client in clients] == [200, 200]
    tokens.revoke(store._namespace.db, "ana")
    assert [client.get("/v1/pins").status_code for client in clients] == [401, 401]


@pytest.mark.contract
def test_a_retried_write_is_not_doubled(pair):
    store, clients = pair()

    def send(client, key="one", body=SAID):
        return client.post("/v1/turns?session=s", json=body, headers={"Idempotency-Key": key})

    answers = at_once(clients, 16, send)
    (turn,) = store.session("s").turns()
    assert [answer.json() for answer in answers] == [{"session": "s", "ids": [turn.id]}] * 16
    assert sum("idempotent-replayed" not in answer.headers for answer in answers) == 1
    assert send(clients[0], body={"messages": [{"role": "user", "content": "Other."}]}).status_code == 409
    assert send(clients[0], "two").json() != answers[0].json()
    assert "idempotent-replayed" not in send(pair()[1][0]).headers


@pytest.mark.contract
def test_a_write_and_its_record_stand_or_fall_together(server, api, monkeypatch, caplog):
    def fail(*_):
        raise StoreError("/srv/memory.db is full")

    key = {"Idempotency-Key": "one"}
    with monkeypatch.context() as patch:
        patch.setattr(access_log, "add", fail)
        failed = api.post("/v1/turns?session=s", json=SAID, headers=key)
    assert (failed.status_code, server.store.sessions()) == (503, [])
    assert ("/srv" in failed.text, "/srv" in caplog.text) == (False, True)
    assert api.post("/v1/turns?session=s", json=SAID, headers=key).status_code == 200


@pytest.mark.contract
def test_the_audit_log_has_writes_and_reviews_and_no_text(server, api, home):
    text = SAID["messages"][0]["content"]
    writes = [
        ("/v1/sessions", {"name": "s", "goal": text}),
        ("/v1/turns?session=s", SAID),
        *((path, {"text": text}) for path in ("/v1/notes", "/v1/pins", "/v1/tasks")),
        ("/v1/facts", {"text": text, "scope": "team_memory"}),
    ]
    receipts = [api.post(path, json=body, headers={"Idempotency-Key": f"{path} heron"}).json() for path, body in writes]
    api.post(f"/v1/tickets/{receipts[-1]['id']}/accept", json={"reason": text})
    api.post("/v1/notes", json={"text": "two\nlines"})
    assert api.post("/v1/erase", json={"matching": "heron-19"}).json()["turns"] == receipts[1]["ids"]
    log = api.get("/v1/audit").json()[::-1]
    assert " ".join(each["action"] for each in log) == "start capture note pin open_task remember accept erase"
    assert [each["receipt"] for each in log[:6]] == receipts
    assert {(each["name"], each["namespace"]) for each in log} == {("ana", "shop")}
    with server.store._namespace.db.read():
        assert "heron" not in repr(server.store._namespace.db.rows("SELECT * FROM audit"))
    assert [file.name for file in home.glob("memory.db*") if b"heron" in file.read_bytes()] == []
