"""Cues: the few terms by which a skill is recalled. A skill has several sets, and a task need resemble only one."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from math import sqrt

from foldmem.recall.analysis import terms
from foldmem.recall.stop_words import STOP_WORDS

MOST_TERMS = 16
FEW = 3
OPENING_CHARS, READ_CHARS = 200, 4_000
ALIKE = 0.33  # The cosine between a task's opening and a set of cues.
CONTAINED = 0.75  # Or the share of the set that stands together anywhere in the task.
# What any request may say, whatever it is about.
_GENERIC = (
    "yes no not ok okay thanks now next then new one more other same still let want need get make use add fix change "
    "update write try help see look check work error issue problem bug file code project repo thing way sure like"
)
_EMPTY = frozenset(terms(" ".join([_GENERIC, *filter(str.isascii, STOP_WORDS)]))) | STOP_WORDS
# Words that developers use for one another. The first of each stands for the rest.
_SYNONYMS = (
    "build rebuild compile recompile, deploy redeploy ship, dependency deps, install reinstall, test spec, "
    "production prod, database db, generate regenerate, config configuration, docs documentation, fail broken"
)
_SAME = {term: group[0] for group in ([*terms(each)] for each in _SYNONYMS.split(",")) for term in group}
_TOOL = r"`[a-z]+`"  # A cue that is enough by itself.


def terms_of(text: str) -> list[str]:
    return [_SAME.get(term, term) for term in terms(text[:READ_CHARS]) if term not in _EMPTY and not term.isdigit()]


def cue(text: str) -> str:
    """The opening of a text says what it is about."""
    if re.fullmatch(_TOOL, text):
        return text
    return " ".join(list(dict.fromkeys(term for term in terms_of(text) if {*term}.isdisjoint("./-")))[:MOST_TERMS])


def closeness(task: str, cues: Mapping[str, Sequence[str]]) -> dict[str, float]:
    """From 0 to 1, for those of the skills that fit the task."""
    sets = {skill: [set(each.split()) for each in found] for skill, found in cues.items()}
    # What most requests open with is a template, such as a form for bug reports.
    spread = Counter(term for found in sets.values() for term in set().union(*(s for s in found if len(s) > FEW)))
    template = {term for term, count in spread.items() if count > max(5, len(sets) * 0.6)}
    said = terms_of(task)
    whole, opening = set(said), set(cue(task).split())

    named = {f"`{word}`" for word in re.findall(r"[a-z]+", task[:OPENING_CHARS].lower())}

    def fit(cues: set[str]) -> float:
        if cues & named:
            return ALIKE
        if len(cues & whole) >= max(2, CONTAINED * len(cues)) and _stand_together(cues, said):
            return max(ALIKE, _cosine(cues, opening))
        ours, theirs = (cues - template, opening - template) if len(cues) > FEW else (cues, opening)
        cosine = _cosine(ours, theirs)
        return cosine * (cosine > (ALIKE if len(ours & theirs) > 1 else 0.5))

    best = {skill: max(map(fit, found), default=0) for skill, found in sets.items()}
    return {skill: score for skill, score in best.items() if score}


def _cosine(one: set[str], other: set[str]) -> float:
    return len(one & other) / sqrt(len(one) * len(other) or 1)


def _stand_together(cues: set[str], said: Sequence[str]) -> bool:
    """As a pasted error does, or "run the tests". A long task has any two words somewhere."""
    stretches = (said[at : at + len(cues) * 3 // 2 + 1] for at, term in enumerate(said) if term in cues)
    return any(len(cues.intersection(stretch)) >= CONTAINED * len(cues) for stretch in stretches)
