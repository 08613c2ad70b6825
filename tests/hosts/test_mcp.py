import asyncio
import json
import os
import sys

import pytest
from mcp import Client, StdioServerParameters

from foldmem.api.recall import Filters
from foldmem.hosts.mcp import server


def test_over_stdio_with_a_stripped_environment(memory, session, home):
    turn = session.capture("user", "价格 are rounded half-up.")
    words = ["-m", "foldmem", "mcp", "--home", str(home)]

    async def talk():
        async with Client(StdioServerParameters(command=sys.executable, args=words, cwd=os.getcwd())) as client:
            return (await client.list_tools()).tools, await client.call_tool("search", {"query": "rounded"})

    tools, found = asyncio.run(talk())
    schemas = [[tool.name, tool.description, tool.input_schema] for tool in tools]
    assert len(tools) <= 10
    assert len(json.dumps(schemas).encode()) / 4 < 1_200
    assert turn.text in found.content[0].text


def call(tool, **arguments):
    async def talk():
        async with Client(server()) as client:
            return await client.call_tool(tool, arguments)

    result = asyncio.run(talk())
    assert len(result.content[0].text.encode()) < 20_000
    return "error: " * result.is_error + result.content[0].text


@pytest.mark.parametrize("how", ["pause", "variable", "exclude"])
def test_nothing_is_written_while_off(cli, monkeypatch, how):
    variable = {"variable": ("FOLDMEM_DISABLE", "1"), "exclude": ("FOLDMEM_EXCLUDE", os.getcwd())}
    cli("pause") if how == "pause" else monkeypatch.setenv(*variable[how])
    for tool, more in (("note", {}), ("remember", {}), ("nap", {"block": "0-1"})):
        assert "nothing was saved" in call(tool, text="private", **more).partition("error: ")[2]
    assert call("search", query="private") == "Nothing matches."


def test_context_tells_no_match_from_no_room(session):
    session.capture("user", "Staging is in Ohio.")
    assert "fits the budget" in call("context", query="staging", budget=5)
    assert call("context", query="zebra", budget=5) == "Nothing matches."


def test_results_are_paged_and_errors_say_why(memory, session):
    turn = session.capture("user", "Staging is in Ohio.\n" + "a line\n" * 5_000)
    assert call("unfold", handle=turn.id).endswith("call again with page=2")
    assert "part 2 of 2" in call("unfold", handle=turn.id, page=2)
    assert "is not a handle" in call("unfold", handle="nonsense").partition("error: ")[2]
    assert "(verified)" in call("remember", text="Staging is in Ohio")
    assert "Ohio" in call("context", query="staging", budget=10**9)
    assert "Ohio" in call("brief")
    call("note", text="one")
    assert "nap, with block 0-1" in call("note", text="two")
    call("nap", block="0-1", text="both")
    assert "#1 " in call("wake", block="0-1")


def test_an_argument_that_a_tool_does_not_take_is_named(memory):
    async def talk():
        async with Client(server()) as client:
            return [await client.call_tool(*each) for each in calls]

    calls = ("note", {"text": "one", "tags": ["a"]}), ("brief", {"budget": 5}), ("note", {"text": "two"})
    assert [[part.text for part in result.content[1:]] for result in asyncio.run(talk())] == [
        ['Ignored: "tags". note takes text.'],
        ['Ignored: "budget". brief takes no arguments.'],
        [],
    ]
    assert [note.text for note in memory.recall(".")] == ["one", "two"]


def test_blame_and_timeline_lead_to_the_turns(session):
    edit = {"type": "tool_use", "id": "c1", "name": "edit_file", "input": {"path": "src/cart.py"}}
    request, *_ = session.extend(
        [{"role": "user", "content": "Round prices half-up"}, {"role": "assistant", "content": [edit]}]
    )
    assert f"asked: Round prices half-up ({request.id})" in call("blame", target="cart.py")
    assert "work: refactor auth | changed cart.py" in call("timeline", since="today")
    assert "edit_file" in call("unfold", handle=request.id[:10], around=1)
    assert "outline of session work" in call("unfold", handle="work")


def test_search_has_the_librarys_filters(session):
    run = {"type": "tool_use", "id": "c1", "name": "bash", "input": {"command": "pytest tests/test_cart.py"}}
    result = {"type": "tool_result", "tool_use_id": "c1", "content": "1 failed", "is_error": True}
    session.capture("user", "Run pytest for me")
    session.extend([{"role": "assistant", "content": [run]}, {"role": "user", "content": [result]}])
    assert "1 failed" in call("search", outcome="failed", file="test_cart.py", session="wor")
    assert call("search", query="pytest", role="user").count("<foldmem-") == 1
    assert call("search", query="pytest", until="2020-01-01") == "Nothing matches."
    assert call("search", outcome="broken").startswith("error: ")
    (search,) = [tool for tool in asyncio.run(server().list_tools()) if tool.name == "search"]
    for_models = set(Filters.__annotations__) - {"metadata"}  # Only an app knows its own keys.
    assert for_models <= set(search.input_schema["properties"])
