import asyncio
import json
import threading
from pathlib import Path

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from scripted import Call, ModelServer, Reply

from foldmem.api.base import confined
from foldmem.server.routes import runs


async def call(server, token, tool, mode="auto", **arguments):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}) as http,
        Client(streamable_http_client(f"{server.url}/mcp", http_client=http), mode=mode) as client,
    ):
        result = await client.call_tool(tool, arguments)
    return "error: " * result.is_error + result.content[0].text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_mcp_keeps_to_each_caller_s_namespace_and_scopes(server, api, mode):
    names = ["shop", "rival", "user"]
    held = {name: server.token("read write", [name]) for name in names}

    async def all_call(tool, **arguments):
        return await asyncio.gather(*(call(server, held[name], tool, mode, **arguments) for name in names))

    for name in names:
        assert asyncio.run(call(server, held[name], "note", mode, text=f"plan of {name}")) == "Saved as #0."
    for name, found in zip(names, asyncio.run(all_call("search", query="plan", all_namespaces=True)), strict=True):
        assert [each for each in names if f"plan of {each}" in found] == [name]
    assert "scope write" in asyncio.run(call(server, server.token("read"), "note", mode, text="more"))
    assert "(inferred)" in asyncio.run(call(server, held["shop"], "remember", mode, text="Builds take nine minutes"))
    logged = [(each["action"], each["receipt"]["ids"]) for each in api.get("/v1/audit").json()]
    assert logged == [("mcp_remember", [confined(server.store, "shop").facts()[0].id]), ("mcp_note", ["#0"])]


@pytest.fixture
def running(replicate, monkeypatch):
    """A server that runs agents on a scripted model."""
    with ModelServer(lambda request: script[0](request)) as model:
        script = []
        monkeypatch.setenv("FOLDMEM_BASE_URL", f"{model.url}/v1")

        def make(answer, **terms):
            script.append(answer)
            return replicate(agents=runs.AgentFactory("m", **terms)), model

        yield make


def events_of(answer):
    assert answer.headers["content-type"].startswith("text/event-stream"), answer.text
    blocks = [dict(line.split(": ", 1) for line in block.splitlines()) for block in answer.text.strip().split("\n\n")]
    assert all(json.loads(block["data"])["type"] == block["event"] for block in blocks)
    return [json.loads(block["data"]) for block in blocks]


def test_runs_are_off_unless_enabled(server):
    answer = server.client("run").post("/v1/runs", json={"prompt": "Hello"})
    assert (answer.status_code, "--allow-runs" in answer.text) == (403, True)


def test_a_run_streams_and_sees_its_namespace_alone(running):
    Path("AGENTS.md").write_text("The owner's own plan.")
    search = Reply(calls=[Call("search", {"query": "plan", "all_namespaces": True})])
    server, model = running(lambda request: request.result or search)
    server.store.note("plan of shop"), confined(server.store, "rival").note("plan of rival")
    client, asked = server.client("run"), {"prompt": "What next?"}
    events = events_of(client.post("/v1/runs?session=s", json=asked, headers={"Idempotency-Key": "k"}))
    assert {"text_delta", "tool_finished"} <= {event["type"] for event in events}
    assert (events[-1]["stop"], "plan of shop" in events[-1]["text"]) == ("done", True)
    assert sorted(model.requests[0].tools) == sorted(runs.MEMORY_TOOLS)
    assert [word for word in ("rival", "own plan") if word in model.requests[-1].text] == []
    assert client.post("/v1/runs?session=s", json=asked, headers={"Idempotency-Key": "k"}).status_code == 409
    assert server.store.session("s").info.turns == 4


def test_a_workspace_brings_files_and_no_unasked_commands(running):
    Path("menu.txt").write_text("kettles")
    calls = [Call("read_file", {"path": "menu.txt"}), Call("bash", {"command": "touch made"})]
    server, _ = running(lambda request: "Done." if request.result else Reply(calls=calls), workspace=".")
    events = events_of(server.client("run").post("/v1/runs", json={"prompt": "Look."}))
    outputs = {event["name"]: event["output"] for event in events if event["type"] == "tool_finished"}
    assert ("kettles" in outputs["read_file"], "approval" in outputs["bash"]) == (True, True)


def test_hanging_up_ends_a_run_and_frees_its_place(running, monkeypatch):
    monkeypatch.setattr(runs, "MAX_RUNS_PER_REPLICA", 1)
    asked, may_answer = threading.Event(), threading.Event()
    server, _ = running(lambda _: asked.set() or (may_answer.wait(60) and "Late."))
    client = server.client("run")
    with client.stream("POST", "/v1/runs?session=s", json={"prompt": "Wait."}):
        assert asked.wait(60)
        assert client.post("/v1/runs", json={"prompt": "Me too."}).status_code == 429
    assert server.app.state.agents._slots.acquire(timeout=30)
    may_answer.set()
    assert [turn.role for turn in server.store.session("s").turns()] == ["user"]
