"""The speed of `foldmem search` as a whole process, and what its short cuts cost in recall.

python benchmarks/search.py DATA
"""

import random
import re
import sys
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from statistics import mean
from unittest import mock

from harness import FOLDMEM, against_python, peak_megabytes, report, sandbox, write_turns
from questions import evidence_in_pack, labelled, lines, stored

import foldmem
from foldmem.recall import matching

CODING_QUESTIONS = (
    *("why does the test fail with an import error?", "how did we fix the separability matrix for nested models?"),
    *("which file defines the model field validation?", "what was the problem with the database migration?"),
    *("where is the URL resolver configured?", "how do I run the tests for the admin app?"),
    *("what did we change in the query compiler last time?", "why was the header value parsed incorrectly?"),
    *("when did we see a type error in the table code?", "what is the script that reproduces the issue?"),
    "did the patch for the form widget work?",
)


def searches(questions: list[str], namespace: str, command: str = "search") -> list[list[str]]:
    return [[FOLDMEM, command, "--namespace", namespace, "--query", question] for question in questions]


def filler(data: Path, count: int) -> Iterator[dict]:
    """Short turns of real chat: the sentences of LongMemEval's, forty to a session, and repeated as needed."""
    turns = (turn for haystack in labelled(data, "longmemeval") for turn in haystack.turns)
    said = [turn | {"text": text} for turn in turns for text in re.split(r"(?<=[.?!])\s+", turn["text"]) if text]
    return (turn | {"session": f"filler-{n // 40}"} for n, turn in enumerate(islice(cycle(said), count)))


def fill(home: Path, namespace: str, turns: Iterator[dict] | list[dict]) -> None:
    with foldmem.open(namespace=namespace) as memory:
        memory.ingest(write_turns(home / "turns.jsonl", turns))


def main(data: Path) -> None:
    session, chat = lines(data / "long-session.jsonl.xz"), labelled(data, "locomo")[0]
    with sandbox() as home:
        fill(
            home, "code", (turn | {"session": f"s{n // 400}"} for n, turn in enumerate(islice(cycle(session), 40_000)))
        )
        report("search of 40,000 coding turns / python", against_python(searches(CODING_QUESTIONS * 4, "code")), 6)
        report("context there / python", against_python(searches(CODING_QUESTIONS * 4, "code", "context")))
    others = [question for haystack in labelled(data, "longmemeval") for question in haystack.questions]
    asked = [question.text for question in random.Random(0).sample(chat.questions, 30) + others[:30]]
    with stored([chat]) as alone:
        report("evidence in one LoCoMo chat alone, %", 100 * mean(evidence_in_pack(*each, 2_000) for each in alone))
    with sandbox() as home:
        fill(home, "small", chat.turns)
        fill(home, "big", chat.turns)  # First, so that no liking for the newest helps it.
        fill(home, "big", filler(data, 1_000_000 - len(chat.turns)))
        report("search of a million turns / python", against_python(searches(asked, "big")), 12)
        report("its peak, MB", max(map(peak_megabytes, searches(asked, "big"))), 100)
        report("search of a small namespace beside them / python", against_python(searches(asked, "small")))
        with foldmem.open(namespace="big") as memory:
            for label, limit in ("with short cuts", matching.posting_limit), ("without", lambda passages: 1 << 40):
                with mock.patch.object(matching, "posting_limit", limit):
                    found = mean(evidence_in_pack(memory, question, 2_000) for question in chat.questions)
                report(f"evidence in that chat among a million turns, {label}, %", 100 * found)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
