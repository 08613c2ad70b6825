"""Writers that cross, in PostgreSQL and in a git repository, and input that is too long for one step."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import foldmem
from foldmem.core.limits import MCP_LINE_BYTES
from foldmem.formats.bundles import Bundle
from foldmem.merge import slices
from foldmem.merge.turns import MissingTurn
from foldmem.sync import git
from foldmem.sync.identity import identity
from foldmem.sync.inbox import take
from foldmem.sync.outbox import next_page

IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "aGVsbG8="}}


def test_postgres_does_not_deadlock_across_namespaces_or_under_repair(postgres_url):
    def in_a_project(name):
        with foldmem.open(postgres_url, name) as memory:
            for number in range(6):
                with memory._namespace.write():  # As a server's request does.
                    memory.start().extend([{"role": "user", "content": [IMAGE]}])
                    memory.remember(f"Ana likes {name}{number}x", scope="user_identity")
                memory.search("likes"), memory.status()

    def as_the_user(_):
        with foldmem.open(postgres_url, "user") as memory:
            for _ in range(6):
                memory.erase(matching="likes")

    def as_the_administrator(_):
        with foldmem.open(postgres_url, "shop") as memory:
            memory.repair(), memory.gc()

    foldmem.open(postgres_url, "shop").close()
    jobs = [(in_a_project, "a"), (in_a_project, "b"), (as_the_user, None), (as_the_administrator, None)]
    with ThreadPoolExecutor(len(jobs)) as pool:
        assert [done.exception() for done in [pool.submit(*job) for job in jobs]] == [None] * len(jobs)


def test_a_git_sync_that_others_overtake_tries_again(tmp_path, monkeypatch):
    remote = str(tmp_path / "remote.git")
    subprocess.run(["git", "init", "--quiet", "--bare", remote], check=True)
    run_git, rivals = git._git, ["a", "b", "c"]

    def overtaken(location, *arguments):
        if arguments[0] == "push" and rivals:
            with monkeypatch.context() as patch:
                patch.setattr(git, "_git", run_git)
                patch.setenv("FOLDMEM_HOME", str(tmp_path / rivals[-1]))
                with foldmem.open(namespace="shop") as rival:
                    rival.note(rivals.pop()), rival.sync(remote)
        return run_git(location, *arguments)

    monkeypatch.setattr(git, "_git", overtaken)
    monkeypatch.setattr(git, "_RETRY_SECONDS", 0)
    with foldmem.open(namespace="shop") as memory, foldmem.open(tmp_path / "new.db", "shop") as new:
        memory.note("ours")
        assert memory.sync(remote)[0].problems == []
        new.sync(remote)
        assert sorted(note.text for note in new.wake()) == ["a", "b", "c", "ours"]


def test_a_bundle_is_merged_in_slices_or_not_at_all(memory, session, tmp_path, monkeypatch):
    monkeypatch.setattr(slices, "BATCH_COST", 1)
    session.extend([{"role": "user", "content": str(number)} for number in range(3)])
    memory.remember("Orders live in PostgreSQL"), memory.note("a note")
    records = next_page(memory._namespace, {}).bundle.records
    source = identity(memory._namespace)
    with foldmem.open(tmp_path / "other.db", "shop") as other:
        with pytest.raises(MissingTurn):
            take(other._namespace, Bundle(source, [each for each in records if each != session.turns()[1]]))
        assert other.status().counts["turns"] == 0
        assert len(take(other._namespace, Bundle(source, records)).news) == len(records)
        assert (other.session("work").turns(), other.facts()) == (session.turns(), memory.facts())


SERVE = """
import anyio
from foldmem.hosts.mcp import server
from foldmem.hosts.mcp_input import serve_stdio
anyio.run(serve_stdio, server()._lowlevel_server)
"""


def test_an_mcp_message_past_the_limit_gets_an_error_and_the_next_is_read():
    parameters = {"name": "note", "arguments": {"id": 5, "text": "x" * MCP_LINE_BYTES}}
    messages = [
        {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": parameters},
        {"method": "tools/call", "params": parameters, "jsonrpc": "2.0", "id": "two"},
        {"jsonrpc": "2.0", "id": 3, "method": "ping"},
    ]
    with subprocess.Popen([sys.executable, "-c", SERVE], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as served:
        served.stdin.write("".join(json.dumps(message) + "\n" for message in messages).encode())
        served.stdin.flush()
        replies = [json.loads(served.stdout.readline()) for _ in messages]
    assert [reply["id"] for reply in replies] == [1, "two", 3]
    assert ["limit of 16 MB" in str(reply) for reply in replies] == [True, True, False]
