"""How often the hooks around a tool call speak when a history is replayed, and how long they take.

python benchmarks/advice.py HISTORY [--show]

HISTORY is a folder with Claude Code transcripts in sessions/. Each shell call goes through the hook at its own time,
and a session is imported only once it has ended, so no advice comes from the future.
"""

import io
import json
import os
import resource
import subprocess
import sys
from collections import Counter
from contextlib import redirect_stdout
from datetime import datetime
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

from harness import BARE_PYTHON, FOLDMEM, report, sandbox

import foldmem
from foldmem.activity.calls import Action, activities
from foldmem.core.turns import Turn
from foldmem.hosts import hook, watch_list
from foldmem.machine import hook_log
from foldmem.readers.registry import agent_reader

TIMED_EVENTS = 150


class Step(NamedTuple):
    """A hook's event, or else the end of a transcript."""

    at: datetime
    event: dict | None = None
    ended: Path | None = None


def steps_of(history: Path) -> tuple[list[Step], int]:
    """Return the steps in the order of time, and the number of calls to all tools."""
    steps = []
    seen = set()  # A fork repeats its source's calls.
    for path in sorted((history / "sessions").rglob("*.jsonl")):
        turns = []
        for batch in agent_reader("claude-code").batches(str(path), ended=True):
            turns += [Turn(each.source_id, batch.details.session, each.at, each.message) for each in batch.messages]
        for call in activities(turns):
            if isinstance(call, Action) and call.command and call.call.id not in seen:
                steps += events_of(call)
            seen.add(call.call.id)
        if turns:
            steps.append(Step(max(turn.at for turn in turns), ended=path))
    return sorted(steps, key=lambda step: step.at), len(seen)


def events_of(call: Action) -> list[Step]:
    common = {"session_id": call.asked.session, "cwd": os.getcwd(), "tool_name": "Bash", "tool_input": call.call.input}
    before = Step(call.asked.at, {"hook_event_name": "PreToolUse", **common})
    if call.never_ran:
        return [before]
    if call.result.is_error:
        after = {"hook_event_name": "PostToolUseFailure", "error": call.result.text}
    else:
        after = {"hook_event_name": "PostToolUse", "tool_response": {"stdout": call.result.text, "stderr": ""}}
    return [before, Step(call.answer.at, after | common)]


def said(data: bytes) -> str:
    with redirect_stdout(io.TextIOWrapper(io.BytesIO())) as output:
        hook.run(["claude-code"], lambda: data)
    answer = output.buffer.getvalue()
    return json.loads(answer)["hookSpecificOutput"]["additionalContext"] if answer else ""


def replay(steps: list[Step], calls: int) -> None:
    """Every event goes through the whole hook, to show that the watch list would have lost no advice."""
    counts = Counter()
    for step in steps:
        if step.ended:
            with foldmem.open() as memory:
                memory.ingest(step.ended)
            continue
        data = json.dumps(step.event).encode()
        is_ruled_out = watch_list.rules_out(data)
        text = said(data)
        counts.update(events=1, shell=step.event["hook_event_name"] == "PreToolUse", ruled_out=is_ruled_out)
        counts.update(spoken=bool(text), lost=bool(text) and is_ruled_out, bytes=len(text.encode()))
        if text and "--show" in sys.argv:
            print(step.event["hook_event_name"], repr(step.event["tool_input"]["command"][:100]), text, sep="\n")
    assert hook_log.last("claude-code", "error") is None
    report("pieces of advice", counts["spoken"])
    report(f"for each 100 of the {calls:,} calls to all tools", 100 * counts["spoken"] / calls, 3)
    report(f"for each 100 of the {counts['shell']:,} shell calls", 100 * counts["spoken"] / counts["shell"], 3)
    report("tokens in a piece of advice", counts["bytes"] / 4 / max(counts["spoken"], 1))
    report("hooks that end without opening the store, %", 100 * counts["ruled_out"] / counts["events"])
    report("pieces of advice that this loses", counts["lost"], 0)


def cpu_seconds(command: list[str], given: bytes = b"") -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, input=given, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def speed(steps: list[Step]) -> None:
    """Time an even sample of the events again, as whole processes over the whole history."""
    events = [json.dumps(step.event).encode() for step in steps if step.event]
    ratios = {True: [], False: []}
    for data in events[:: len(events) // TIMED_EVENTS | 1]:
        is_ruled_out = watch_list.rules_out(data)
        ratios[is_ruled_out].append(cpu_seconds([FOLDMEM, "hook", "claude-code"], data) / cpu_seconds(BARE_PYTHON))
    report("tool-call hook / python, median", median(ratios[True] + ratios[False]), 2.5)
    report("tool-call hook / python, mean", mean(ratios[True] + ratios[False]))
    report("one that opens the store / python, median", median(ratios[False]))


if __name__ == "__main__":
    history = Path(sys.argv[1]).resolve()
    with sandbox(FOLDMEM_NAMESPACE="team"):
        all_steps, all_calls = steps_of(history)
        replay(all_steps, all_calls)
        speed(all_steps)
