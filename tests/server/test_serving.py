"""The commands."""

import json
import signal
import subprocess
import sys
from types import SimpleNamespace
from urllib.parse import parse_qs

import httpx2
import pytest


@pytest.mark.contract
def test_a_token_s_life(server, cli):
    made = cli("token", "create", "ana", "--scopes", "Read, write", "--also", "docs", "--expires", "2d")
    client = server.client(token=made.out.strip())
    grant = client.get("/v1/token").json()
    assert (grant["scopes"], grant["namespaces"]) == (["read", "write"], ["shop", "docs"])
    assert cli("token", "list", "--json").json == [grant]
    client.post("/v1/notes?namespace=docs", json={"text": "hello"})
    assert grant["id"] in cli("token", "revoke", "ana").out
    assert (client.get("/v1/token").status_code, cli("token", "list", "--json").json) == (401, [])
    assert "revoked" in cli("token", "list", "--all").out
    assert [each["action"] for each in cli("audit", "--json").json] == ["revoke_token", "note", "create_token"]
    assert cli("audit", "--namespace", "docs").out.splitlines()[1].split()[2:6] == ["UTC", "ana", "docs", "note"]


def test_a_leaked_token_is_revoked_by_itself(server, cli):
    leaked, other = server.token(), server.token()
    assert cli("token", "revoke", leaked).code == 0
    assert [server.client(token=each).get("/v1/token").status_code for each in (leaked, other)] == [401, 200]


def test_a_token_made_in_a_new_repository_writes_to_its_namespace(server, cli):
    server.client(token=cli("token", "create", "ana").out.strip()).post("/v1/notes", json={"text": "hello"})
    assert "hello" in cli("wake").out


def test_tokens_are_listed_by_namespace_and_a_new_name_is_pointed_out(cli):
    assert 'no namespace "blgo" yet' in cli("token", "create", "ana", "--namespace", "blgo").err
    assert "yet" not in cli("token", "create", "bob").err + cli("token", "create", "root", "--all-namespaces").err
    assert [each["name"] for each in cli("token", "list", "--namespace", "blgo", "--json").json] == ["ana", "root"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("token create ana --scopes sign-in", "read,write,review,run"),
        ("token create ana --expires 2020-01-01", "past"),
        ("token create ana --all-namespaces --namespace shop", "not both"),
        ("token revoke nobody", "token list"),
        ("serve --workspace .", "--allow-runs"),
        ("serve --allow-runs", "need a model"),
        ("serve --port PORT", "already in use"),
    ],
)
def test_a_mistake_is_told_in_a_line(server, cli, words, cause):
    ran = cli(*words.replace("PORT", server.url.rpartition(":")[2]).split())
    assert (ran.code > 0, ran.out, cause in ran.err, ran.err.count("\n")) == (True, "", True, 1)


def test_beyond_loopback_the_link_stays_out_of_logs(cli, monkeypatch):
    afar = SimpleNamespace(is_local=False, name="memory.example", url="http://memory.example", serve=lambda _: None)
    monkeypatch.setattr("foldmem.server.listener.Listener", lambda *_: afar)
    ran = cli("serve")
    assert ("token create" in ran.out, "sign-in=" in ran.out + ran.err, "TLS" in ran.err) == (True, False, True)


def test_serve_prints_a_link_and_logs_no_token_or_query():
    words = [sys.executable, "-m", "foldmem", "serve", "--port", "0", "--json"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            told = json.loads(process.stdout.readline())
            address, _, fragment = told["link"].partition("/#")
            assert address == told["url"]
            assert address.startswith("http://127.0.0.1:")
            with httpx2.Client(base_url=address, timeout=60) as client:
                link = {"Authorization": f"Bearer {parse_qs(fragment)['sign-in'][0]}"}
                owner = {"Authorization": f"Bearer {client.post('/v1/sign-in', headers=link).json()['token']}"}
                assert client.get("/v1/search?namespace=shop&query=private", headers=owner).json() == []
        finally:
            process.send_signal(signal.SIGINT)
        assert (process.stdout.read(), process.wait()) == ("", 0)
