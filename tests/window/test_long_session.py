"""The main job, on a generated session, and also on 4,736 real turns where the shared data is at hand."""

import json
import re
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import pytest
from promises import assert_fits, assert_lossless, assert_valid, extends
from window.generated import coding_session


class Transcript(NamedTuple):
    path: Path
    lines: list[dict]
    first_request_query: str  # Words that lead to its first request.
    lines_to_replay: int  # One at a time, with a window after each. That is slow, so only enough for several folds.


@pytest.fixture(scope="module", params=["generated", "real"])
def transcript(request, tmp_path_factory):
    if request.param == "real":
        path = request.getfixturevalue("long_session")
        lines = [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]
        return Transcript(path, lines, "separability matrix", lines_to_replay=1_200)
    lines = coding_session(seed=1)
    path = tmp_path_factory.mktemp("generated") / "long.jsonl"
    path.write_text("".join(f"{json.dumps(line)}\n" for line in lines), encoding="utf-8")
    return Transcript(path, lines, "staging database port", lines_to_replay=400)


@pytest.fixture
def long(memory, transcript):
    memory.ingest(transcript.path)
    return memory.session("long")


def test_it_passes_through_unchanged_and_every_budget_keeps_the_promises(memory, long, transcript):
    turns, lines = long.turns(), transcript.lines
    assert [turn.text for turn in turns] == [line["text"] for line in lines]
    assert [[call._asdict() for call in t.tool_calls] for t in turns] == [line.get("tool_calls", []) for line in lines]
    assert long.info.tokens > 0.8 * 200_000  # So that it folds even at the largest budget.
    for budget in (2_000, 8_000, 32_000, 200_000):
        window = long.window(budget)
        assert_fits(window)
        assert_valid(window)
        assert_lossless(memory, window, turns)


def test_a_query_brings_back_the_first_request(long, transcript):
    first = long.turns()[0]
    assert first.text not in [message["content"] for message in long.window(32_000).messages]
    assert first in long.unfold(query=transcript.first_request_query).turns
    assert first.text in [message["content"] for message in long.window(32_000).messages]


def test_every_folded_task_is_reached_in_three_steps_by_reading_the_map(memory, long):
    window = long.window(32_000)
    top = window.messages[0]["content"]
    folded = long.turns()[: memory.unfold(window.folds[-1])[-1].number]
    tasks = [turn for turn in folded if turn.text.startswith("<pr_description>")]
    assert len(tasks) > 30
    for task in tasks:
        title, text = " ".join(task.text.splitlines()[2].split())[:30], top
        for _ in range(3):
            opened = long.unfold(next(e for e in re.split(r"\n(?=fold_)", text) if title in e).split()[0])
            if not (text := opened.map):
                break
        assert task in opened.turns


def test_nine_in_ten_requests_extend_the_one_before(session, transcript):
    windows = []
    for line, following in pairwise(transcript.lines[: transcript.lines_to_replay + 1]):
        calls, answers = line.get("tool_calls", ()), line.get("tool_call_id")
        session.capture(line["role"], line["text"], tool_calls=calls, tool_call_id=answers)
        more_results_to_come = following["role"] == "tool"  # No request is sent between those of parallel calls.
        if line["role"] != "assistant" and not more_results_to_come:
            windows.append(session.window(32_000))
    is_extension = [extends(after, before) for before, after in pairwise(windows)]
    assert is_extension.count(False) >= 3  # It did fold.
    assert is_extension.count(True) >= 0.9 * len(windows)
