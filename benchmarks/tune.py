"""Fit the ranker's weights, one set for all the data, by softmax regression over each question's candidates.

python benchmarks/tune.py DATA HISTORY [--cache FILE]

HISTORY is the unpacked history of a team. This prints weights to put into recall/ranking/, and then what each signal is
worth on the questions that were held out. The cache keeps the candidates' signals, so remove it when one changes.
"""

import argparse
import pickle
from collections.abc import Callable, Collection
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import history_questions as history
import numpy
from questions import BUDGETS, Haystack, coding, labelled, stored

import foldmem
from foldmem.api.base import namespace_of
from foldmem.recall.candidates import Found
from foldmem.recall.ranking import context, wording, work
from foldmem.recall.search import Question, finder_for

CHAT_SHARES = {"locomo": 0.3, "longmemeval": 0.1, "beam": 0.1}
CODING_SHARES = {"identifiers": 0.15, "commits": 0.27, "recollections": 0.08}
SHARES = CHAT_SHARES | CODING_SHARES
NAMES = context.WEIGHTS._fields + work.WEIGHTS._fields + wording.WEIGHTS._fields
SET_BY_HAND = ("definition", "meaning")  # The data has no indexed code and no vectors.
PENALTY = 3e-4
STEPS = 20
EVERY_TERM = ~0


class Example(NamedTuple):
    """One question's candidates."""

    signals: numpy.ndarray
    wanted: numpy.ndarray
    is_held_out: bool
    sessions: numpy.ndarray | None = None  # Given if what is wanted is a session, and not a turn.

    def ranked(self, weights: numpy.ndarray) -> tuple[numpy.ndarray, numpy.ndarray]:
        """The signals and the labels, the best first. A session stands where its best turn does."""
        order = numpy.argsort(-self.signals @ weights, kind="stable")
        if self.sessions is not None:
            _, firsts = numpy.unique(self.sessions[order], return_index=True)
            order = order[numpy.sort(firsts)]
        return self.signals[order], self.wanted[order]


def candidates(
    memory: foldmem.Memory, text: str, at: datetime | None, *, for_pack: bool, hidden: Collection[int] = ()
) -> list[Found]:
    namespace = namespace_of(memory)
    with namespace.read():
        finder = finder_for(namespace, Question(text, at))
        finder.matches.forget(EVERY_TERM, set(hidden))
        return next(finder.rounds(200 if for_pack else 100, neighbours=for_pack), [])


def example(found: list[Found], is_wanted: Callable[[Found], bool], is_held_out: bool) -> Example:
    signals = numpy.array([each.context + each.work + each.wording for each in found], float).reshape(-1, len(NAMES))
    return Example(signals, numpy.array([is_wanted(each) for each in found], bool), is_held_out)


def turn_example(found: list[Found], rows: Collection[int], is_held_out: bool) -> Example:
    return example(found, lambda each: each.ref in rows, is_held_out)


def commit_example(memory: foldmem.Memory, commit: history.Commit) -> Example:
    found = candidates(memory, commit.subject, None, for_pack=False, hidden=commit.give_aways)
    of_turns = example(found, lambda each: each.item.session in commit.sessions, commit.is_held_out)
    return of_turns._replace(sessions=numpy.array([each.item.session for each in found]))


def haystack_examples(haystacks: list[Haystack], *, for_pack: bool) -> list[Example]:
    examples = []
    with stored(haystacks) as asked:
        for memory, question in asked:
            found = candidates(memory, question.text, question.at, for_pack=for_pack)
            examples.append(turn_example(found, [turn["row"] for turn in question.evidence], question.is_held_out))
    return examples


def all_examples(data: Path, folder: Path) -> dict[str, list[Example]]:
    sets = {name: haystack_examples(labelled(data, name), for_pack=True) for name in BUDGETS}
    sets["identifiers"] = haystack_examples([coding(data)], for_pack=False)
    with history.stored_history(folder) as memory:
        turns = history.all_turns(memory)
        sets["commits"] = [commit_example(memory, commit) for commit in history.commits(folder, turns)]
        sets["recollections"] = []
        for each in history.recollections(turns):
            found = candidates(memory, each.text, None, for_pack=False)
            sets["recollections"].append(turn_example(found, [each.row], each.is_held_out))
    return sets


def fit(sets: dict[str, list[Example]], weights: numpy.ndarray) -> numpy.ndarray:
    """Newton's method, with a short step."""
    free = ~numpy.isin(NAMES, SET_BY_HAND)
    for _ in range(STEPS):
        slope, curve = 2 * PENALTY * weights, 2 * PENALTY * numpy.eye(len(weights))
        for name, examples in sets.items():
            fitted = [each for each in examples if each.wanted.any() and not each.is_held_out]
            share = SHARES[name] / len(fitted)
            for each in fitted:
                signals, wanted = each.ranked(weights)
                odds = numpy.exp(signals @ weights)
                chances = odds / odds.sum()
                centred = signals - chances @ signals
                slope += share * (chances - wanted / wanted.sum()) @ signals
                curve += share * (centred.T * chances) @ centred
        weights[free] -= 0.5 * numpy.linalg.solve(curve[free][:, free], slope[free])
    return weights.round(1)


def mean_reciprocal_rank(examples: list[Example], weights: numpy.ndarray) -> float:
    """Of the first wanted candidate, in percent, over the questions that were held out."""
    reciprocals = []
    for each in examples:
        if each.is_held_out:
            _, wanted = each.ranked(weights)
            reciprocals.append(1 / (1 + wanted.argmax()) if wanted.any() else 0)
    return 100 * float(numpy.mean(reciprocals))


def main(data: Path, folder: Path, cache: Path | None) -> None:
    if cache and cache.exists():
        sets = pickle.loads(cache.read_bytes())
    else:
        sets = all_examples(data, folder)
        if cache:
            cache.write_bytes(pickle.dumps(sets))
    weights = fit(sets, numpy.array(context.WEIGHTS + work.WEIGHTS + wording.WEIGHTS, float))
    print(", ".join(f"{name}={weight}" for name, weight in zip(NAMES, weights, strict=True)))

    print("| Without |", " | ".join(sets), "|")
    for name in ("nothing", *NAMES):
        if name not in SET_BY_HAND:
            without = numpy.where(numpy.array(NAMES) == name, 0, weights)
            ranks = [f"{mean_reciprocal_rank(examples, without):.1f}" for examples in sets.values()]
            print(f"| {name} |", " | ".join(ranks), "|")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for argument in ("data", "history", "--cache"):
        parser.add_argument(argument, type=lambda path: Path(path).resolve())
    given = parser.parse_args()
    main(given.data, given.history, given.cache)
