"""Telling whether two statements give different amounts of one thing."""

import re
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from foldmem.facts.english import lexicon
from foldmem.facts.english.topics import Topic, terms_in
from foldmem.recall.stems import stem

_AMOUNT = r"(\d+(?:\.\d+)?)([a-z]*)"
_DIMENSIONS = ("time", "interval", "data", "time of day")
_HALVES_OF_DAY = ("am", "pm")


class _Quantity(NamedTuple):
    """A number, with what it measures."""

    amount: float | str  # In the smallest unit, if its unit is known.
    unit: str  # What it counts, or a dimension such as "time". It is empty for a bare number.


def differ(old: Topic, new: Topic) -> bool:
    """Return whether each has a number that the other lacks, and the two measure the same."""
    if _names_by_number(old) and _names_by_number(new) and old.words[1] != new.words[1]:
        return False
    old_ones = set(_quantities(old))
    new_ones = set(_quantities(new))
    # A number may lose its unit, as in "the pool holds 20 connections" and "we raised the connection pool to 50".
    may_be_bare = len(old.terms & new.terms) > 1 or not lexicon.CHANGES.isdisjoint(new.words)
    for one, other in product(old_ones - new_ones, new_ones - old_ones):
        is_refinement = str(other.amount).startswith(f"{one.amount}.")  # As 3.12 is of 3.
        is_same_unit = one.unit == other.unit or (may_be_bare and not other.unit and one.unit not in _DIMENSIONS)
        if one.amount != other.amount and is_same_unit and not is_refinement:
            return True
    return False


def are_measures(old: Topic, new: Topic) -> bool:
    """Return whether both give a length of time, or both a size. Such a unit tells more than a counted noun does."""
    units = {each.unit for each in _quantities(old)} & {each.unit for each in _quantities(new)}
    return not units.isdisjoint(("time", "data"))


def _names_by_number(topic: Topic) -> bool:
    """Return whether a number tells which thing is meant, as in "worker 2 is idle"."""
    return len(topic.words) > 3 and topic.words[1][0].isdigit()


def _quantities(topic: Topic) -> Iterator[_Quantity]:
    words = topic.words
    for before, word, after in zip(("", *words), words, (*words[1:], ""), strict=False):
        number, _, joined_unit = word.replace(",", "").partition("-")  # As in "three-week".
        number = lexicon.SPELLINGS.get(number, number)
        if not number[0].isdigit():
            continue
        plain = re.fullmatch(_AMOUNT, number)
        unit = (plain and plain[2]) or joined_unit or after
        if unit in _HALVES_OF_DAY:
            yield _Quantity(number.removesuffix(unit) + unit, "time of day")
        elif ":" in number:
            yield _Quantity(number, "time of day")
        elif plain and stem(unit) in lexicon.UNITS and "old" not in words:
            dimension, size = lexicon.UNITS[stem(unit)]
            yield _Quantity(float(plain[1]) * size, "interval" if before == "every" else dimension)
        else:
            yield _Quantity(number, min(terms_in(unit) & topic.terms, default=""))
