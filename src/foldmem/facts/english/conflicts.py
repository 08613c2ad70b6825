"""Whether a newer statement is likely to overturn an older one, judged by their words alone."""

from collections import Counter
from collections.abc import Sequence, Set
from functools import lru_cache
from itertools import pairwise
from operator import mul
from typing import NamedTuple

from foldmem.facts.english import lexicon
from foldmem.facts.english.alternatives import KINDS, SAME
from foldmem.facts.english.claims import parse
from foldmem.recall.stems import stem

NAME, NUMBER = "a name", "a number"
ASKED = 5
_CALENDAR = ("weekday", "month", "period", stem("frequency"))  # Anything may happen on a day, so these are no subject.


class _Claim(NamedTuple):
    order: tuple[str, ...]
    terms: frozenset[str]
    denied: frozenset[str]
    values: dict[str, str]  # Each term that is one of several alternatives, and their kind.
    reach: frozenset[str]  # Its terms and their kinds.
    stems: frozenset[str]  # Of all its words.


class Signs(NamedTuple):
    overlap: float  # The share of the older one's terms that the newer has.
    distance: float  # How many terms the nearer of the two has that are neither shared nor swapped, up to 3.
    choice_swapped: float  # One of some known alternatives stands for another, such as Postgres for MySQL.
    number_swapped: float
    name_swapped: float
    only_swapped: float  # And nothing else is different on both sides.
    ending_swapped: float  # They are alike but for the last term.
    flipped: float  # A term that one affirms, the other denies.
    value_flipped: float
    changed: float  # The newer speaks of a change.
    qualified: float  # A word that both have is qualified in two ways: the read timeout, the connect timeout.
    other_context: float  # Such as staging against production.
    added: float  # It says "also", or the verb takes many objects.
    unmatched: float  # Each has a value, of different kinds.
    both_deny: float
    says_only: float  # The older one excludes what the newer adds.
    bias: float = 1


# Fitted as log-odds by benchmarks/conflicts.py --fit.
WEIGHTS = Signs(
    overlap=0.2,
    distance=-1.0,
    choice_swapped=1.3,
    number_swapped=1.6,
    name_swapped=0.8,
    only_swapped=-0.7,
    ending_swapped=1.2,
    flipped=1.3,
    value_flipped=0.9,
    changed=1.3,
    qualified=-2.0,
    other_context=-1.8,
    added=-1.7,
    unmatched=-1.6,
    both_deny=-2.3,
    says_only=1.2,
    bias=0.4,
)


def likely(older: str, newer: str) -> bool:
    found = signs(older, newer)
    return bool(found and sum(map(mul, found, WEIGHTS)) > 0)


def signs(older: str, newer: str) -> Signs | None:
    """None if the two have nothing in common, or nothing between them looks like an update."""
    old, new = _claim(older), _claim(newer)
    if old.reach.isdisjoint(new.reach):
        return None
    shared, lost, gained = old.terms & new.terms, old.terms - new.reach, new.terms - old.reach
    swaps = _kinds(old, lost - old.denied) & _kinds(new, gained - new.denied)
    if NUMBER in swaps:
        del swaps["month"], swaps["period"]  # A number and its unit are one value.
    old_rest = {term for term in lost if old.values.get(term) not in swaps}
    new_rest = {term for term in gained if new.values.get(term) not in swaps}
    qualified = {head for word, head in pairwise(old.order) if word in old_rest}
    flipped = shared & (old.denied ^ new.denied)
    is_change = not new.stems.isdisjoint(lexicon.CHANGES)
    found = Signs(
        overlap=len(shared) / len(old.terms),
        distance=min(len(old_rest), len(new_rest), 3),
        choice_swapped=bool(swaps.keys() - {NAME, NUMBER}),
        number_swapped=NUMBER in swaps and not any(b.startswith(f"{a}.") for a in lost for b in gained),
        name_swapped=NAME in swaps,
        only_swapped=bool(swaps) and not (old_rest and new_rest),
        ending_swapped=old.order[:-1] == new.order[:-1] != () and bool(lost and gained),
        flipped=bool(flipped),
        value_flipped=not flipped.isdisjoint(old.values),
        changed=is_change,
        qualified=any(word in new_rest and head in qualified for word, head in pairwise(new.order))
        or (len(old_rest) == len(new_rest) == 1 and bool(swaps)),
        other_context=bool(lexicon.CONTEXTS & (old.stems ^ new.stems)),
        added=bool(new.stems & lexicon.ADDITIONS or old.stems & new.stems & lexicon.PLURAL),
        unmatched=not swaps and bool(_kinds(old, lost) and _kinds(new, gained)),
        both_deny=bool(old.denied and new.denied),
        says_only=stem("only") in old.stems - new.stems,
    )
    return found if swaps or flipped or is_change or found.says_only or found.ending_swapped else None


def nearest(texts: Sequence[str], newer: str) -> list[str]:
    """The few that a second opinion is worth asking about."""
    reach = _claim(newer).reach
    related = [text for text in texts if reach & _claim(text).reach]
    return sorted(related, key=lambda text: (likely(text, newer), len(reach & _claim(text).reach)))[-ASKED:]


@lru_cache(8_192)
def _claim(text: str) -> _Claim:
    said = parse(text)
    affirmed, denied = ([SAME.get(t, t) for t in side if t not in lexicon.WEAK] for side in said[:2])
    if "move" in map(stem, said.words) and said.names.issuperset(affirmed) and KINDS.keys().isdisjoint(affirmed):
        affirmed.insert(0, "live")  # "I moved to Porto."
    opening = said.terms & {stem(word) for word in said.words[:1]} if said.words[1:2] == ("is",) else ()
    values = {
        t: KINDS.get(t) or (NUMBER if t[0].isdigit() else NAME)
        for t in affirmed + denied
        if t in KINDS or t in said.names or t[0].isdigit() or t in opening
    }
    reach = frozenset([*affirmed, *denied, *values.values()]) - {NAME, NUMBER, *_CALENDAR}
    return _Claim(
        tuple(affirmed),
        frozenset(affirmed + denied),
        frozenset(denied) - frozenset(affirmed),
        values,
        reach,
        frozenset(map(stem, said.words)),
    )


def _kinds(claim: _Claim, terms: Set[str]) -> Counter[str]:
    return Counter(claim.values[term] for term in terms if term in claim.values)
