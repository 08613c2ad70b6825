"""Questions about a team's history: which session made a commit, and where some half-remembered words were said."""

import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from harness import sandbox

import foldmem
from foldmem.api.base import namespace_of
from foldmem.recall import items
from foldmem.recall.stop_words import STOP_WORDS

SUBJECT_START = 40  # A transcript that has so many characters of a subject gives the commit away.
RECOLLECTIONS = {"user": 100, "assistant": 100, "call": 60, "tool": 40}
MIN_WORDS = 12
OWN_WORDS = 4
NEARBY_WORDS = 2


class Commit(NamedTuple):
    subject: str
    sessions: list[str]
    give_aways: list[int]  # The rows of the turns that quote the subject, such as the call that made the commit.

    @property
    def is_held_out(self) -> bool:
        return not self.give_aways


class Recollection(NamedTuple):
    text: str
    row: int
    turn_id: str
    is_held_out: bool


@contextmanager
def stored_history(folder: Path) -> Iterator[foldmem.Memory]:
    with sandbox() as home, foldmem.open(home / "history.db", namespace="bench") as memory:
        for path in sorted((folder / "sessions").glob("*.jsonl")):
            memory.ingest(path)
        yield memory


def all_turns(memory: foldmem.Memory) -> dict[int, items.Item]:
    namespace = namespace_of(memory)
    with namespace.read():
        return items.load(namespace, items.all_refs(namespace, ["turn"]))


def commits(folder: Path, turns: dict[int, items.Item]) -> list[Commit]:
    found = []
    for line in (folder / "commits.jsonl").read_text(encoding="utf-8").splitlines():
        commit = json.loads(line)
        start = commit["subject"][:SUBJECT_START]
        give_aways = [row for row, turn in turns.items() if start in turn.text]
        found.append(Commit(commit["subject"], commit["sessions"], give_aways))
    return found


def recollections(turns: dict[int, items.Item]) -> list[Recollection]:
    """Each is a few words of one turn, mixed with some from the last turn of its sort."""
    chance = random.Random(0)
    by_sort = defaultdict(list)
    for row, turn in sorted(turns.items()):
        if len(_words(turn)) >= MIN_WORDS:
            by_sort["call" if turn.message.tool_calls else turn.role].append(row)
    found = []
    for sort, count in RECOLLECTIONS.items():
        for earlier, row in chance.sample(list(pairwise(by_sort[sort])), count):
            words = chance.sample(_words(turns[row]), OWN_WORDS) + chance.sample(_words(turns[earlier]), NEARBY_WORDS)
            chance.shuffle(words)
            found.append(Recollection(" ".join(words), row, turns[row].id, len(found) % 2 == 1))
    return found


def _words(turn: items.Item) -> list[str]:
    return sorted(set(re.findall(r"[a-z]{3,}", turn.text[:1_000].lower())) - STOP_WORDS)
