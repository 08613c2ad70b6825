"""PostgreSQL against SQLite, through the library: the same ranking, and the speed of search and capture.

python benchmarks/stores.py DATA [TURNS…]
"""

import random
import sys
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import mean, median

from harness import report, sandbox, seconds, write_turns
from questions import evidence_in_pack, labelled
from search import filler

import foldmem

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from postgres import Cluster


def evidence(location: str, home: Path, data: Path) -> float:
    found = []
    for number, chat in enumerate(labelled(data, "locomo")):
        with foldmem.open(location, f"chat-{number}") as memory:
            memory.ingest(write_turns(home / "turns.jsonl", chat.turns))
            found += [evidence_in_pack(memory, question, 2_000) for question in chat.questions]
    return 100 * mean(found)


def compare(measure: str, pairs: Sequence[Sequence[Callable[[], object]]]) -> None:
    """The two stores take turns, so both meet the same noise."""
    file, server = (
        median(column) for column in zip(*([seconds(each) for each in pair] for pair in pairs), strict=True)
    )
    report(f"{measure}, PostgreSQL / SQLite ({server * 1e3:.1f} / {file * 1e3:.1f} ms)", server / file)


def main(data: Path, sizes: list[int]) -> None:
    asked = [q.text for name in ("locomo", "longmemeval") for each in labelled(data, name) for q in each.questions]
    asked = random.Random(0).sample(asked[:-91], 30) + asked[-30:]
    with Cluster() as cluster, sandbox() as home:
        locations = str(home / "memory.db"), cluster.url
        for name, location in zip(("SQLite", "PostgreSQL"), locations, strict=True):
            report(f"evidence on locomo-dev, {name}, %", evidence(location, home, data))
        turns, have = filler(data, max(sizes)), 0
        with foldmem.open(locations[0], "big") as file, foldmem.open(locations[1], "big") as server:
            sessions = [memory.start() for memory in (file, server)]
            for size in sizes:
                more, have = write_turns(home / "turns.jsonl", islice(turns, size - have)), size
                compare(f"import up to {size:,} turns", [[partial(each.ingest, more) for each in (file, server)]])
                server._namespace.db.run("VACUUM ANALYZE")  # As autovacuum would, in its own time.
                compare(f"search of {size:,}", [[partial(m.search, q) for m in (file, server)] for q in asked * 2])
                compare(f"capture at {size:,}", [[partial(s.capture, "user", q) for s in sessions] for q in asked * 3])
                report(
                    "the database over the file", server.status().sizes["database"] / file.status().sizes["database"]
                )


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), [int(size) for size in sys.argv[2:]] or [100_000, 1_000_000])
