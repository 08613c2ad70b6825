import re
import shlex

import pytest


@pytest.fixture
def long_session(memory, session):
    memory.pin("auth flow is frozen")
    session.capture("user", "Never rename the tables.", priority=3)
    for number in range(60):
        session.capture("assistant", f"Step {number}. " + "Some reasoning. " * 30)
    session.capture("assistant", "", tool_calls=[{"id": "c", "name": "bash", "input": {"command": "cat log"}}])
    session.capture("tool", "a line of the log\n" * 2_000, tool_call_id="c")
    return session


def test_the_items_of_a_window_have_tokens_that_add_up_and_priorities(cli, long_session):
    shown = cli("window", "--budget", 4_000, "--items", "--json").json
    items = shown["items"]
    assert sum(item["tokens"] for item in items) == shown["tokens"]
    assert [item["kind"] for item in items[:3]] == ["pins", "folds", "user"]
    assert (items[2]["priority"], items[2]["start"]) == (3, "Never rename the tables.")
    assert (items[-1]["priority"], items[-1]["clipped"]) == (1, True)
    text = cli("window", "--budget", 4_000, "--items").out
    assert re.search(rf"{items[2]['id']} +user +{items[2]['tokens']} +3 +Never rename", text)


@pytest.mark.parametrize(("shape", "key"), [("responses", "input"), ("gemini", "contents")])
def test_a_window_is_printed_in_each_providers_shape(cli, long_session, shape, key):
    assert "Never rename the tables." in str(cli("window", "--shape", shape, "--json").json[key])


def test_an_agent_without_hooks_keeps_its_work_by_following_the_printed_routine(cli):
    routine = cli("install", "--print").out.partition("nothing is saved unless you save it")[2]
    commands = [shlex.split(command) for command in re.findall(r"`foldmem ([^`]+)`", routine)]
    assert {words[0] for words in commands} >= {"start", "capture", "pin", "fold", "checkpoint"}
    assert [words for words in commands if cli(*words).code != 0] == []
    assert "STATE" in cli("resume").out
    assert [turn["session"] for turn in cli("search", "TEXT", "--json").json]
