"""How many updates without a key the curator holds for review, and how many compatible statements it holds too.

python benchmarks/conflicts.py [PAIRS.tsv | --fit]

The pairs are model-written and model-labelled. The rules were developed on tests/facts/pairs.tsv, not on these.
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
PENALTY = 0.3
STEP = 0.003


def read(pairs: Path) -> list[list[str]]:
    return [line.split("\t") for line in pairs.read_text(encoding="utf-8").splitlines()]


def strangers(rows: list[list[str]]) -> list[tuple[str, str]]:
    """Statements from different pairs, taken as compatible, though a few are not. A store is mostly such."""
    return [(first[1], second[2]) for first, second in permutations(rows, 2) if first[1] != second[1]]


def fit() -> None:
    """Logistic regression. The strangers keep it from learning that statements with little in common conflict."""
    import numpy

    rows = read(HERE.parent / "tests/facts/pairs.tsv")
    cases = [(older, newer, label == "conflict", 1) for label, older, newer in rows]
    cases += [(*pair, False, 0.01) for pair in strangers(rows)]
    examples = []
    for older, newer, is_conflict, share in cases:
        found = conflicts.signals(older, newer)
        if found:
            examples.append((found, is_conflict, share))
    signals, wanted, shares = (numpy.array(column, float) for column in zip(*examples, strict=True))
    weights = numpy.zeros(len(conflicts.WEIGHTS))
    for _ in range(20_000):
        chances = 1 / (1 + numpy.exp(-signals @ weights))
        slope = signals.T @ (shares * (chances - wanted)) + PENALTY * weights
        weights -= STEP * slope
    print(conflicts.Signals(*weights.round(1).tolist()))


def main(pairs: Path) -> None:
    held = defaultdict(list)
    with sandbox():
        for number, (label, older, newer) in enumerate(read(pairs)):
            with foldmem.open(namespace=f"pair-{number}") as memory:
                memory.remember(older, by_person=True)
                held[label].append(memory.remember(newer, by_person=True).status == "open")
    report(f"conflicts missed, of {len(held['conflict'])}, %", 100 - 100 * mean(held["conflict"]), 30)
    report(f"false alarms, of {len(held['compatible'])}, %", 100 * mean(held["compatible"]), 10)
    report(
        "alarms between statements of different pairs, %", 100 * mean(starmap(conflicts.likely, strangers(read(pairs))))
    )


if __name__ == "__main__":
    fit() if "--fit" in sys.argv else main(Path(sys.argv[1]).resolve() if sys.argv[1:] else HERE / "held-out-pairs.tsv")
