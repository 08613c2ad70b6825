"""Judging by words alone whether a newer statement is likely to overturn an older one."""

from collections.abc import Mapping, Sequence, Set
from functools import lru_cache
from itertools import pairwise, product
from operator import mul
from typing import NamedTuple

from foldmem.facts.english import lexicon
from foldmem.facts.english.claims import Statement, parse
from foldmem.recall.stems import stem

MAX_NEAREST = 5
MAX_DISTANCE = 3

# Two kinds of value, beside the kinds in the lexicon's table of alternatives.
NAME = "a name"
NUMBER = "a number"
# Anything may have a name or happen on a day, so these kinds do not show what a statement is about.
_GENERAL_KINDS = {NAME, NUMBER, "weekday", "month", "period", stem("frequency")}


class _Claim(NamedTuple):
    """A statement's terms, without the weak ones, and with one synonym standing for its group."""

    affirmed: tuple[str, ...]  # In order.
    denied: frozenset[str]
    terms: frozenset[str]
    values: Mapping[str, str]  # Each term that is one of several alternatives, and its kind: "redis" is a "cache".
    subjects: frozenset[str]  # Its terms and their kinds.
    stems: frozenset[str]  # Of all its words.


class Signals(NamedTuple):
    """What speaks for and against a conflict between two statements."""

    overlap: float  # The share of the older one's terms that the newer has.
    distance: float  # How many terms the nearer of the two has that are neither shared nor swapped.
    choice_swapped: float  # One of some known alternatives stands for another, such as Postgres for MySQL.
    number_swapped: float
    name_swapped: float
    only_swapped: float  # A value is swapped, and at most one of the two has any other term of its own.
    ending_swapped: float  # They are alike but for the last term.
    flipped: float  # A term that one affirms, the other denies.
    value_flipped: float  # That term is a value.
    changed: float  # The newer speaks of a change.
    qualified: float  # A word that both have is qualified in two ways: the read timeout, the connect timeout.
    other_context: float  # Such as staging against production.
    added: float  # The newer says "also", or the verb takes many objects.
    unmatched: float  # Each has a value, of different kinds.
    both_deny: float
    says_only: float  # The older one says "only", which excludes what the newer adds.
    bias: float = 1


# Fitted as log-odds by benchmarks/conflicts.py --fit.
WEIGHTS = Signals(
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
    """Return whether the newer statement is more likely than not to overturn the older."""
    found = signals(older, newer)
    return found is not None and sum(map(mul, found, WEIGHTS)) > 0


def signals(older: str, newer: str) -> Signals | None:
    """Return the signals for the two, or None if they share no subject, or nothing looks like an update."""
    old = _claim(older)
    new = _claim(newer)
    if old.subjects.isdisjoint(new.subjects):
        return None

    shared = old.terms & new.terms
    lost = old.terms - new.subjects
    gained = new.terms - old.subjects
    flipped = shared & (old.denied ^ new.denied)
    swapped_kinds = _kinds_of(old, lost - old.denied) & _kinds_of(new, gained - new.denied)
    if NUMBER in swapped_kinds:
        swapped_kinds -= {"month", "period"}  # A number and its unit are one value.
    old_rest = {term for term in lost if old.values.get(term) not in swapped_kinds}
    new_rest = {term for term in gained if new.values.get(term) not in swapped_kinds}

    has_swap = bool(swapped_kinds)
    one_term_beside_swap = has_swap and len(old_rest) == 1 and len(new_rest) == 1
    qualified_in_both = _terms_after(old, old_rest) & _terms_after(new, new_rest)
    same_beginning = len(old.affirmed) > 1 and old.affirmed[:-1] == new.affirmed[:-1]
    shared_stems = old.stems & new.stems
    found = Signals(
        overlap=len(shared) / len(old.terms),
        distance=min(len(old_rest), len(new_rest), MAX_DISTANCE),
        choice_swapped=bool(swapped_kinds - {NAME, NUMBER}),
        number_swapped=NUMBER in swapped_kinds and not _refines_a_version(lost, gained),
        name_swapped=NAME in swapped_kinds,
        only_swapped=has_swap and not (old_rest and new_rest),
        ending_swapped=same_beginning and bool(lost and gained),
        flipped=bool(flipped),
        value_flipped=not flipped.isdisjoint(old.values),
        changed=bool(new.stems & lexicon.CHANGES),
        qualified=bool(qualified_in_both) or one_term_beside_swap,
        other_context=bool((old.stems ^ new.stems) & lexicon.CONTEXTS),
        added=bool(new.stems & lexicon.ADDITIONS or shared_stems & lexicon.VERBS_WITH_MANY_OBJECTS),
        unmatched=not has_swap and bool(_kinds_of(old, lost) and _kinds_of(new, gained)),
        both_deny=bool(old.denied and new.denied),
        says_only=stem("only") in old.stems - new.stems,
    )
    if has_swap or found.flipped or found.changed or found.says_only or found.ending_swapped:
        return found
    return None


def subjects_of(text: str) -> frozenset[str]:
    """Return what a statement is about. Two statements that conflict share one of these."""
    return _claim(text).subjects


def nearest(texts: Sequence[str], newer: str) -> list[str]:
    """Return the few texts that the newer statement is most likely to overturn, the likeliest first."""
    subjects = _claim(newer).subjects

    def shared_subjects(text: str) -> int:
        return len(subjects & _claim(text).subjects)

    related = [text for text in texts if shared_subjects(text)]
    related.sort(key=lambda text: (likely(text, newer), shared_subjects(text)), reverse=True)
    return related[:MAX_NEAREST]


@lru_cache(8_192)
def _claim(text: str) -> _Claim:
    statement = parse(text)
    stems = frozenset(map(stem, statement.words))
    affirmed = _strong_terms(statement.affirmed)
    denied = _strong_terms(statement.denied)
    has_only_unknown_names = statement.names.issuperset(affirmed) and not any(map(_is_alternative, affirmed))
    if "move" in stems and has_only_unknown_names:
        affirmed.insert(0, "live")  # "I moved to Porto" says where I live.

    terms = frozenset(affirmed + denied)
    values = _values_among(terms, statement)
    return _Claim(
        affirmed=tuple(affirmed),
        denied=frozenset(denied).difference(affirmed),
        terms=terms,
        values=values,
        subjects=terms.union(values.values()) - _GENERAL_KINDS,
        stems=stems,
    )


def _strong_terms(terms: Sequence[str]) -> list[str]:
    return [lexicon.SYNONYMS.get(term, term) for term in terms if term not in lexicon.WEAK_TERMS]


def _is_alternative(term: str) -> bool:
    return term in lexicon.KIND_OF_ALTERNATIVE


def _values_among(terms: Set[str], statement: Statement) -> dict[str, str]:
    """Return the kind of each term that is a known alternative, a number or a name."""
    names = statement.names
    if statement.words[1:2] == ("is",):  # In "Ana is the lead", the opening capital does mark a name.
        names |= statement.terms & {stem(statement.words[0])}
    values = {}
    for term in terms:
        if _is_alternative(term):
            values[term] = lexicon.KIND_OF_ALTERNATIVE[term]
        elif term[0].isdigit():
            values[term] = NUMBER
        elif term in names:
            values[term] = NAME
    return values


def _kinds_of(claim: _Claim, terms: Set[str]) -> set[str]:
    """Return the kinds of those terms that are values in the claim."""
    return {claim.values[term] for term in terms if term in claim.values}


def _terms_after(claim: _Claim, qualifiers: Set[str]) -> set[str]:
    """Return the claim's terms that directly follow one of the qualifiers."""
    return {second for first, second in pairwise(claim.affirmed) if first in qualifiers}


def _refines_a_version(lost: Set[str], gained: Set[str]) -> bool:
    """Return whether a new term only makes an old one more exact, as 3.12 does for 3."""
    return any(new.startswith(f"{old}.") for old, new in product(lost, gained))
