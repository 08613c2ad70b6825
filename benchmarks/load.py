"""How the cost of facts grows with their number, and how long an import or a sync keeps other writers waiting.

python benchmarks/load.py [FACTS]

Times are this process's CPU time. The facts are made up, and share some common words, as real ones do.
"""

import random
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import report, sandbox, write_turns

import foldmem
from foldmem.hosts.capturing import LOCK_SECONDS
from foldmem.store.sqlite.database import SQLite

DICE = random.Random(1)


def word() -> str:
    return "".join(DICE.choice("bcdfgklmnprt") + DICE.choice("aiou") for _ in range(3))


def cpu_seconds(action: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    action(*arguments)
    return time.process_time() - start


def remember(memory: foldmem.Memory, count: int) -> None:
    for _ in range(count):
        memory.remember(f"The {word()} {word()} module handles {word()} {word()} {word()}")


@contextmanager
def longest_lock(measure: str) -> Iterator[None]:
    """Report the longest write transaction of the block."""
    begin, commit = SQLite._begin, SQLite._commit
    started: list[float] = []
    held = [0.0]

    def timed_begin(db: SQLite, access: str) -> None:
        begin(db, access)
        started[:] = [] if access == "read" else [time.process_time()]

    def timed_commit(db: SQLite) -> None:
        commit(db)
        held.extend(time.process_time() - start for start in started)

    SQLite._begin, SQLite._commit = timed_begin, timed_commit
    yield
    SQLite._begin, SQLite._commit = begin, commit
    report(f"longest lock, {measure}, s", max(held), LOCK_SECONDS)


def facts(home: Path, count: int) -> tuple[float, float]:
    """Return the time for so many `remember` calls, and for a sync in which so many meet as many others."""
    with foldmem.open(home / f"a{count}.db", "shop") as one, foldmem.open(home / f"b{count}.db", "shop") as other:
        remembering = cpu_seconds(remember, one, count)
        remember(other, count)
        one.sync(home / f"shared{count}")
        with longest_lock(f"sync of {count:,} facts a side"):
            syncing = cpu_seconds(other.sync, home / f"shared{count}")
        one.export(home / "facts.jsonl")
    with foldmem.open(home / f"c{count}.db", "shop") as third, longest_lock(f"import of {count:,} facts"):
        third.ingest(home / "facts.jsonl")
    return remembering, syncing


def turns(home: Path, count: int, words: int) -> None:
    name = f"{count:,} turns of {words:,} words"
    vocabulary = [word() for _ in range(20_000)]
    lines = ({"role": "user", "text": " ".join(DICE.choices(vocabulary, k=words))} for _ in range(count))
    path = write_turns(home / "turns.jsonl", lines)
    with foldmem.open(home / f"d{count}.db", "shop") as one, foldmem.open(home / f"e{count}.db", "shop") as other:
        with longest_lock(f"import of {name}"):
            one.ingest(path)
        with longest_lock(f"sync of {name}"):
            one.sync(home / f"turns{count}")
            other.sync(home / f"turns{count}")


def main(count: int) -> None:
    with sandbox() as home:
        facts(home, 10)  # This loads the modules.
        few = facts(home, count // 10)
        many = facts(home, count)
        for name, small, large in zip(("remember", "sync"), few, many, strict=True):
            report(f"{name}, {count:,} facts, s", large)
            report(f"{name}, against a tenth as many facts", large / small, 12)
        turns(home, 10_000, 10)
        turns(home, 300, 3_000)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000)
