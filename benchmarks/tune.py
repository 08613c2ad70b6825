"""Fit the ranker's weights, one set for all the data, by softmax regression over each question's candidates.

python benchmarks/tune.py DATA

It prints weights to round and put into recall/ranking/.
"""

import sys
from pathlib import Path

import numpy
from questions import BUDGETS, coding, labelled, stored

from foldmem.recall.ranking import context, wording
from foldmem.recall.search import Question, finder_for

SHARES = {"locomo": 0.45, "longmemeval": 0.2, "beam": 0.15, "coding": 0.2}
# The data has no code and no vectors, and its evidence is nearly always a user's turn, unlike in coding work.
SET_BY_HAND = ("definition", "expected_role", "meaning")
PENALTY = 3e-4


def examples(haystacks: list) -> list[tuple[numpy.ndarray, numpy.ndarray]]:
    """For each question whose evidence is among the candidates: their signals, and which are wanted."""
    result = []
    with stored(haystacks) as asked:
        for memory, question in asked:
            with memory._namespace.read():
                question_finder = finder_for(memory._namespace, Question(question.text, question.at))
                found = next(question_finder.rounds(200, neighbours=True), [])
            wanted = numpy.isin([each.ref for each in found], [turn["row"] for turn in question.evidence])
            if wanted.any():
                signals = numpy.array([each.surroundings + each.wording for each in found], float)
                result.append((signals, wanted / wanted.sum()))
    return result


def fit(sets: dict[str, list], weights: numpy.ndarray, free: numpy.ndarray) -> numpy.ndarray:
    """Newton's method, with a short step."""
    for _ in range(25):
        slope, curve = 2 * PENALTY * weights, 2 * PENALTY * numpy.eye(len(weights))
        for name, questions in sets.items():
            for signals, wanted in questions:
                odds = numpy.exp(signals @ weights)
                chances, share = odds / odds.sum(), SHARES[name] / len(questions)
                centred = signals - chances @ signals
                slope += share * (chances - wanted) @ signals
                curve += share * (centred.T * chances) @ centred
        weights[free] -= 0.5 * numpy.linalg.solve(curve[free][:, free], slope[free])
    return weights


def main(data: Path) -> None:
    names = numpy.array(context.WEIGHTS._fields + wording.WEIGHTS._fields)
    sets = {name: examples(labelled(data, name)) for name in BUDGETS} | {"coding": examples([coding(data, seed=1)])}
    weights = fit(sets, numpy.array(context.WEIGHTS + wording.WEIGHTS), ~numpy.isin(names, SET_BY_HAND))
    print(", ".join(f"{name}={weight:.2f}" for name, weight in zip(names, weights, strict=True)))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
