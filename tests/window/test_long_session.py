"""The main job, on 4,736 real turns."""

import json
import re
from itertools import pairwise

import pytest
from promises import assert_fits, assert_lossless, assert_valid, extends


@pytest.fixture
def long(memory, long_session):
    memory.ingest(long_session)
    return memory.session("long")


def lines_of(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def test_it_passes_through_unchanged_and_every_budget_keeps_the_promises(memory, long, long_session):
    turns, lines = long.turns(), lines_of(long_session)
    assert [turn.text for turn in turns] == [line["text"] for line in lines]
    assert [[call._asdict() for call in t.tool_calls] for t in turns] == [line.get("tool_calls", []) for line in lines]
    for budget in (2_000, 8_000, 32_000, 200_000):
        window = long.window(budget)
        assert_fits(window)
        assert_valid(window)
        assert_lossless(memory, window, turns)


def test_a_query_brings_back_the_first_request(long):
    first = long.turns()[0]
    assert first in long.unfold(query="separability matrix").turns
    assert first.text in [message["content"] for message in long.window(32_000).messages]


def test_every_task_is_reached_in_three_steps_by_reading_the_map(long):
    top = long.window(32_000).messages[0]["content"]
    for task in (turn for turn in long.turns() if turn.text.startswith("<pr_description>")):
        title, text = " ".join(task.text.splitlines()[2].split())[:30], top
        for _ in range(3):
            opened = long.unfold(next(e for e in re.split(r"\n(?=fold_)", text) if title in e).split()[0])
            if not (text := opened.map):
                break
        assert task in opened.turns


def test_nine_in_ten_requests_extend_the_one_before(session, long_session):
    windows = []
    for line in lines_of(long_session)[:1_200]:
        calls, answers = line.get("tool_calls", ()), line.get("tool_call_id")
        session.capture(line["role"], line["text"], tool_calls=calls, tool_call_id=answers)
        if line["role"] != "assistant":
            windows.append(session.window(32_000))
    assert sum(extends(after, before) for before, after in pairwise(windows)) >= 0.9 * len(windows)
