"""Who gets in. The walks take their routes from the application, so a new route is covered as it is added."""

import re
from datetime import timedelta

import jwt
import pytest

import foldmem
from foldmem.api.base import confined
from foldmem.server import tokens

PUBLIC = {"/health"}
ABOUT_THE_TOKEN = {"/v1/token", "/v1/namespaces", "/v1/sign-in", "/v1/sign-out"}
ONLY_READS = {"/v1/window", "/mcp"}
REVIEWS = {"/v1/tickets/{id}/accept", "/v1/tickets/{id}/reject", "/v1/tickets/{id}/reopen", "/v1/erase", "/v1/audit"}
REVIEWS |= {"/v1/facts/{id}/correct", "/v1/facts/{id}/retire", "/v1/skills/{id}/retire", "/v1/mutes/{id}"}
REVIEWS |= {"/v1/erase/preview"}
ALL = "read write review run"


def operations(server):
    paths = server.app.openapi()["paths"]
    return [(method.upper(), path) for path in paths for method in paths[path] if path not in PUBLIC]


def walk(server, client, namespace="shop", filling="x", leaving=()):
    query = {"namespace": namespace, "session": "plans", "query": "merger"}
    for method, path in operations(server):
        if path not in leaving:
            taken = [each["name"] for each in server.app.openapi()["paths"][path][method.lower()].get("parameters", ())]
            given, body = {name: query[name] for name in query if name in taken}, {} if method == "POST" else None
            yield path, method, client.request(method, re.sub(r"\{.*?}", filling, path), params=given, json=body)


@pytest.fixture
def secrets(server):
    """Something of each kind in the namespaces `rival` and `user`. Returns their ids."""
    rival = confined(server.store, "rival")
    turn = rival.start("the merger", name="plans").capture("user", "The merger closes in May.")
    waiting = rival.remember("The merger is secret", scope="team_memory")
    confined(server.store, "user").remember("I lead the merger", scope="user_identity")
    fact = rival.remember("The merger closes in May").fact
    return [turn.id, fact, waiting.id, rival.pin("merger").id, rival.task("merger").id, rival.note("merger").id, "0-0"]


def test_no_route_answers_without_a_good_token(server):
    claims = jwt.decode(server.token(ALL), options={"verify_signature": False})
    revoked = server.token(ALL)
    tokens.revoke(
        server.store._namespace.db, tokens.make_id("token", jwt.decode(revoked, options={"verify_signature": 0})["jti"])
    )
    bad = {
        "": "Authorization",
        server.token(ALL, life=timedelta(seconds=-5)): "expired",
        jwt.encode(claims, b"another key of thirty-two bytes!", "HS256"): "not a token",
        jwt.encode(claims, None, "none"): "not a token",
        revoked: "revoked",
    }
    assert len(operations(server)) > 30
    for token, cause in bad.items():
        for path, _, answer in walk(server, server.client(token=token)):
            assert (answer.status_code, answer.headers["www-authenticate"]) == (401, "Bearer"), path
            assert cause in answer.json()["detail"]


def test_only_what_holds_no_data_is_public(server):
    anyone = server.client(token="")
    assert anyone.get("/health").json() == {"status": "ok"}
    assert anyone.head("/health").status_code == 200
    assert [anyone.get(path).status_code for path in ("/", "/openapi.json", "/docs", "/v2")] == [200, 200, 401, 401]
    assert anyone.get("/dashboard/%2e%2e/app.py").status_code == 404


def test_another_namespace_s_token_cannot_tell_whether_this_one_exists(server, secrets):
    client = server.client(ALL)
    there, absent = (walk(server, client, name, leaving=ABOUT_THE_TOKEN) for name in ("rival", "nobody"))
    for (path, _, answer), (_, _, other) in zip(there, absent, strict=True):
        assert (answer.status_code, answer.text.replace("rival", "nobody")) == (403, other.text), path
    assert client.get("/v1/namespaces").json() == ["shop"]


def test_a_valid_id_from_another_namespace_opens_nothing(server, secrets):
    client, before = server.client(ALL), confined(server.store, "rival").status().counts
    for known in secrets:
        for path, _, answer in walk(server, client, filling=known):
            assert not re.search("merger|rival", answer.text.replace('"rivals"', "")), path
            assert "{" not in path or answer.status_code in (400, 404, 422), path
    made_up = "turn_0123456789abcdef"
    assert client.get(f"/v1/unfold/{secrets[0]}").text.replace(secrets[0], made_up) == (
        client.get(f"/v1/unfold/{made_up}").text
    )
    assert client.post("/v1/erase", json={"handle": secrets[0]}).status_code == 404
    assert client.post("/v1/erase", json={"matching": "merger"}).json()["turns"] == []
    claim = {"text": "The merger closes in May", "evidence": [secrets[0]]}
    assert client.post("/v1/facts", json=claim).json()["trust"] == "inferred"
    assert confined(server.store, "rival").status().counts == before


def test_each_route_needs_its_scope(server):
    def needed(method, path):
        reads = method == "GET" or path in ONLY_READS
        return "review" if path in REVIEWS else "run" if path == "/v1/runs" else "read" if reads else "write"

    for lacking in ALL.split():
        client = server.client(ALL.replace(lacking, ""))
        for path, method, answer in walk(server, client, leaving=ABOUT_THE_TOKEN | {"/v1/pins/{id}"}):
            if needed(method, path) == lacking:
                assert (answer.status_code, lacking in answer.text) == (403, True), path
    unpinned = [server.client(scope).delete(f"/v1/pins/{server.store.pin(scope).id}") for scope in ALL.split()]
    assert [answer.status_code for answer in unpinned] == [403, 200, 200, 403]


def test_a_writer_cannot_vouch_for_a_person_or_erase(server, api):
    claim = {"text": "Deploys need two approvals", "by_person": True}
    assert server.client("write").post("/v1/facts", json=claim).status_code == 403
    assert server.client("write").post("/v1/erase", json={"matching": "deploys"}).status_code == 403
    assert api.post("/v1/facts", json=claim).json()["trust"] == "verified"


def test_a_merge_does_not_open_a_namespace_to_the_other_s_tokens(server, secrets):
    server.store.note("ours")
    old, new = server.client(), server.client(ALL, ["rival"])
    with foldmem.open(namespace="rival") as rival:
        rival.merge("shop")
    assert (old.get("/v1/notes").status_code, "rival" in old.get("/v1/notes").text) == (403, False)
    assert len(new.get("/v1/notes").json()) == 2


@pytest.mark.contract
def test_a_namespace_s_name_may_hold_any_character(server):
    name = "github.com/ana/../商店 ?#&%"
    client = server.client("read write", [name, "shop"])
    assert "?namespace=" in client.get("/v1/notes").json()["detail"]
    client.post("/v1/notes", params={"namespace": name}, json={"text": "here"}).raise_for_status()
    assert [note.text for note in confined(server.store, name).wake()] == ["here"]


def test_the_link_signs_the_owner_in_once(server, secrets):
    link = server.client(token=tokens.issue_for_link(server.store._namespace.db))
    answers = walk(server, link, leaving=ABOUT_THE_TOKEN - {"/v1/namespaces"})
    assert {answer.status_code for _, _, answer in answers} == {403}
    owner = server.client(token=link.post("/v1/sign-in").json()["token"])
    assert "rival" in owner.get("/v1/namespaces").json()
    assert (link.post("/v1/sign-in").status_code, owner.post("/v1/sign-in").status_code) == (401, 403)


@pytest.mark.parametrize(
    ("host", "origin", "status"),
    [
        ("localhost:8765", "http://localhost:8765", 200),
        ("[::1]:8765", None, 200),
        ("Memory.example", "https://memory.example", 200),
        ("127.0.0.1:8765", "https://memory.example", 200),
        ("team.example", "https://team.example:8443", 200),
        ("other.example", None, 421),
        ("localhost.other.example", None, 421),
        ("localhost:8765", "http://localhost:3000", 403),
        ("localhost:8765", "https://other.example", 403),
        ("localhost:8765", "null", 403),
    ],
)
def test_host_and_origin_are_checked(replicate, host, origin, status):
    client = replicate(hosts=["memory.example", "https://Team.example:8443/", "localhost"]).client()
    headers = {"Host": host} | ({"Origin": origin} if origin else {})
    assert [client.get(path, headers=headers).status_code for path in ("/v1/notes", "/", "/health")] == [
        status,
        status,
        200,
    ]
