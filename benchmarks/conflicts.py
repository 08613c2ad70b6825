"""How many updates without a key the curator holds for review, and how many compatible statements it holds too.

python benchmarks/conflicts.py [PAIRS.tsv]

The pairs are model-written and model-labelled. The rules were developed on tests/facts/*.tsv, not on these.
"""

import sys
from collections import defaultdict
from itertools import permutations, starmap
from pathlib import Path
from statistics import mean

from harness import report, sandbox

import foldmem
from foldmem.facts.english import conflicts

HERE = Path(__file__).resolve().parent


def read(pairs: Path) -> list[list[str]]:
    return [line.split("\t") for line in pairs.read_text(encoding="utf-8").splitlines()]


def strangers(rows: list[list[str]]) -> list[tuple[str, str]]:
    """Statements from different pairs, taken as compatible, though a few are not. A store is mostly such."""
    return [(first[1], second[2]) for first, second in permutations(rows, 2) if first[1] != second[1]]


def main(pairs: Path) -> None:
    held = defaultdict(list)
    with sandbox():
        for number, (label, older, newer) in enumerate(read(pairs)):
            with foldmem.open(namespace=f"pair-{number}") as memory:
                memory.remember(older, by_person=True)
                held[label].append(memory.remember(newer, by_person=True).status == "open")
    report(f"conflicts missed, of {len(held['conflict'])}, %", 100 - 100 * mean(held["conflict"]), 65)
    report(f"false alarms, of {len(held['compatible'])}, %", 100 * mean(held["compatible"]), 5)
    report(
        "alarms between statements of different pairs, %", 100 * mean(starmap(conflicts.likely, strangers(read(pairs))))
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve() if sys.argv[1:] else HERE / "held-out-pairs.tsv")
