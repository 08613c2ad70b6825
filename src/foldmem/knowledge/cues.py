"""Cues: the few terms by which a skill is recalled. A skill has several sets, and a task need resemble only one."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice
from math import sqrt

from foldmem.recall.analysis import terms
from foldmem.recall.stop_words import STOP_WORDS

MOST_TERMS = 16
READ_CHARS = 4_000
ALIKE = 0.33  # The cosine between a task and a set of cues.
CONTAINED = 0.75  # Or the share of the set that a long task has.
# What any request may say, whatever it is about.
_GENERIC = (
    "yes no not ok okay thanks now next then new one more other same still let want need get make use add fix change "
    "update write try help see look check work fail error issue problem bug file code project repo thing way sure like"
)
_EMPTY = frozenset(terms(" ".join([_GENERIC, *filter(str.isascii, STOP_WORDS)]))) | STOP_WORDS


def terms_of(text: str) -> list[str]:
    """Each once, in order."""
    return [term for term in dict.fromkeys(terms(text[:READ_CHARS])) if term not in _EMPTY and not term.isdigit()]


def cue(text: str) -> str:
    """The opening of a text says what it is about."""
    return " ".join(islice((term for term in terms_of(text) if not {*term} & {*"./-"}), MOST_TERMS))


def closeness(task: str, cues: Mapping[str, Sequence[str]]) -> dict[str, float]:
    """From 0 to 1, for those of the skills that fit the task. A term that most skills have is part of a template."""
    sets = {skill: [set(each.split()) for each in found] for skill, found in cues.items()}
    spread = Counter(term for found in sets.values() for term in set().union(*(s for s in found if len(s) > 3)))
    common = {term for term, count in spread.items() if count > max(5, len(sets) * 0.6)}
    wanted = set(terms_of(task))
    best = {
        skill: max((_fit(wanted, each - common if len(each) > 3 else each) for each in found), default=0)
        for skill, found in sets.items()
    }
    return {skill: fit for skill, fit in best.items() if fit}


def _fit(task: set[str], cues: set[str]) -> float:
    if not (shared := len(task & cues)):
        return 0
    cosine = shared / sqrt(len(task) * len(cues))
    fits = cosine >= 0.5 if shared == 1 else cosine >= ALIKE or shared >= CONTAINED * len(cues)
    return cosine * fits
