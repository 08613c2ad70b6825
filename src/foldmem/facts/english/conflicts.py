"""Judging by words alone whether a newer statement is likely to overturn an older one.

A false alarm invites a person to retire a true fact, while a fact that is missed is still shown to the newer one's
writer. So the two must be about the very same thing, and differ in a value or a denial. The rest is left to a model.
"""

from collections.abc import Sequence, Set
from itertools import groupby, pairwise

from foldmem.facts.english import lexicon, quantities
from foldmem.facts.english.topics import GENERAL_KINDS, NAME, NUMBER, TIME_KINDS, Topic, terms_in, topic_of
from foldmem.recall.stems import stem

MAX_NEAREST = 5

_GAP = "_"  # In a frame, this stands for a value.
_NOT_IN_A_FRAME = ("a", "an", "the", "our", "now", "currently")


def likely(older: str, newer: str) -> bool:
    """Return whether the newer statement very likely overturns the older."""
    old = topic_of(older)
    new = topic_of(newer)
    if old.subjects.isdisjoint(new.subjects):
        return False
    is_another_case = (old.stems ^ new.stems) & lexicon.CONTEXTS
    if is_another_case:
        return False
    if _adds_to_the_only_one(old, new):
        return True
    if new.stems & lexicon.ADDITIONS:
        return False
    if _denies(old, new) or _affirms_what_was_denied(old, new) or _changes_hands(old, new):
        return True
    if old.denied or not lexicon.ONE_OF_MANY.isdisjoint(old.words):
        return False
    return _fills_the_same_frame(old, new) or _swaps_a_value(old, new)


def subjects_of(text: str) -> frozenset[str]:
    """Return what a statement is about. Two statements that conflict share one of these."""
    return topic_of(text).subjects


def nearest(texts: Sequence[str], newer: str) -> list[str]:
    """Return the few texts that the newer statement is most likely to overturn, the likeliest first."""
    subjects = subjects_of(newer)

    def shared_subjects(text: str) -> int:
        return len(subjects & subjects_of(text))

    related = [text for text in texts if shared_subjects(text)]
    related.sort(key=lambda text: (likely(text, newer), shared_subjects(text)), reverse=True)
    return related[:MAX_NEAREST]


def _denies(old: Topic, new: Topic) -> bool:
    """Return whether the newer denies what the older affirms, and not something like it or of something else."""
    flipped = new.denied & old.affirmed
    also_denied = new.denied - old.terms
    names_a_successor = old.kinds_of(flipped) & new.kinds_of(new.affirmed - old.terms) - GENERAL_KINDS
    if names_a_successor and not also_denied:  # As in "with pnpm, not Yarn".
        return True
    if not flipped or _has_own_subject(new, old):
        return False
    denies_a_value = bool(old.kinds_of(flipped) - {"need"})
    says_it_ended = not lexicon.ENDINGS.isdisjoint(new.words)  # So it was so before, and a looser match will do.
    if not also_denied:
        return says_it_ended or denies_a_value or len(new.affirmed - old.subjects) <= 1
    return says_it_ended and len(also_denied) == 1 and (denies_a_value or len(flipped) > 1 or old.terms <= new.terms)


def _affirms_what_was_denied(old: Topic, new: Topic) -> bool:
    return bool(old.denied) and not new.denied and old.terms <= new.affirmed and not _has_own_subject(new, old)


def _adds_to_the_only_one(old: Topic, new: Topic) -> bool:
    """Return whether the older allows only one value, and the newer has another of its kind."""
    if "only" not in old.words or not old.affirmed - old.values.keys() <= new.terms:
        return False
    return not old.kinds_of(old.affirmed).isdisjoint(new.kinds_of(new.affirmed - old.terms) - {NUMBER})


def _changes_hands(old: Topic, new: Topic) -> bool:
    """Return whether the older says who has some work, and the newer that another has it now, or that they left."""
    phrases = {" ".join(pair) for pair in pairwise(word for word in new.words if word not in _NOT_IN_A_FRAME)}
    if old.stems.isdisjoint(lexicon.CHARGES | lexicon.WORK):
        return False
    if phrases & lexicon.DEPARTURES:
        return not _has_own_subject(new, old)
    return bool(phrases & lexicon.HANDOVERS or "handed" in new.words) and len(old.terms & new.terms) > 1


def _fills_the_same_frame(old: Topic, new: Topic) -> bool:
    """Return whether the two have the same words around a gap that only one value can fill."""
    lost = old.affirmed - new.terms
    gained = new.affirmed - old.terms
    frame = _frame(old, lost)
    if frame != _frame(new, gained) or frame.count(_GAP) != 1:
        return False
    before = frame[: frame.index(_GAP)]
    kinds = old.kinds_of(lost) | new.kinds_of(gained)
    if NUMBER in kinds:
        return quantities.differ(old, new)
    are_only_values = lost <= old.values.keys() and gained <= new.values.keys()
    if are_only_values and kinds <= TIME_KINDS:
        return True
    if _takes_many(old, new) and not kinds & lexicon.EITHER_OR:
        return False
    if are_only_values and len(kinds) == 1 and NAME not in kinds:
        return True
    if not before:
        return are_only_values and _has_one_holder(old)
    if _gives_an_attribute(before):
        return not any(map(_is_past, (old.words[-1], new.words[-1])))  # "The default branch is protected".
    names_a_means = bool(kinds) and before[-1] in ("with", "by") and len(lost) == len(gained) == 1
    return (are_only_values or names_a_means) and _takes_one_name(before)


def _has_one_holder(topic: Topic) -> bool:
    """Return whether only one person can be its subject, as of "is the lead", but not of "is an engineer"."""
    return topic.words[1:3] == ("is", "the") or stem("".join(topic.words[1:2])) in lexicon.CHARGES


def _takes_many(old: Topic, new: Topic) -> bool:
    return not lexicon.VERBS_WITH_MANY_OBJECTS.isdisjoint(old.stems & new.stems)


def _takes_one_name(before: Sequence[str]) -> bool:
    """Return whether these words take one name, as "we are hosted on" does. "We use" and "I met" take many."""
    if "is" in before[-2:] or "are" in before[-2:]:
        return True
    is_present = not {"is", "are"}.isdisjoint(before) or not any(map(_is_past, before))
    return before[-1] in lexicon.BEFORE_ONE_NAME and is_present


def _gives_an_attribute(before: Sequence[str]) -> bool:
    """Return whether these words lead up to a thing's only value, whatever that is, as "the log level is" does."""
    if "called" in before[-1:]:
        return "is" in before
    return "is" in before[-1:] and not lexicon.ATTRIBUTES.isdisjoint(map(stem, before))


def _swaps_a_value(old: Topic, new: Topic) -> bool:
    """Return whether the two are worded differently, but have one subject and different values of one kind for it."""
    lost = old.affirmed - new.terms - new.subjects
    gained = new.affirmed - old.terms - old.subjects
    kinds = _swapped_kinds(old, new, lost, gained)
    shared = {term for term in old.terms & new.terms if old.values.get(term, NAME) == NAME}
    is_change = _speaks_of_change(new)
    if not kinds:
        return is_change and bool(shared) and _changes_to_another(old, new, lost, gained)

    is_choice = bool(kinds - GENERAL_KINDS)
    old_rest = {term for term in lost if old.values.get(term) not in kinds}
    new_rest = {term for term in gained if new.values.get(term) not in kinds}
    if is_change and (not old_rest or (is_choice and (shared or not new_rest or "instead" in new.words))):
        return True
    if _has_own_subject(new, old):
        return False
    if is_change:
        return bool(shared) and len(old_rest) <= (1 if NAME in kinds else 2)
    if NAME in kinds:
        return not (old_rest or new_rest) and len(shared) > 1 and _has_one_holder(old)
    if _has_own_subject(old, new) or _are_parallel(old, new):
        return False
    if old.kinds_of(old_rest) and new.kinds_of(new_rest):  # As in "the minimum for Android" and "for iOS".
        return False
    rest = old_rest | new_rest
    if old_rest and new_rest:
        return NUMBER in kinds and len(shared) > 1 and len(rest) <= 3 and quantities.are_measures(old, new)
    if NUMBER in kinds:
        return len(rest) < 2 * len(shared) - 1 and len(rest) <= 3
    if len(kinds) > 1 or "period" in kinds or (is_choice and _takes_many(old, new)):
        return False
    if (old.kinds_of(old_rest) | new.kinds_of(new_rest)) - TIME_KINDS - {NAME}:
        return False
    if is_choice and not old_rest:
        return len(rest) <= 2
    if is_choice:
        return bool(shared) and len(rest) == 1
    return len(shared) > 1 and len(rest) <= 2


def _changes_to_another(old: Topic, new: Topic, lost: Set[str], gained: Set[str]) -> bool:
    """Return whether the newer ends by changing a thing "to" something, where the older ends with its value."""
    if new.words[-2:-1] != ("to",) or len(gained) > 1:
        return False
    ends_with_a_value = bool(old.kinds_of(terms_in(old.words[-1]) & lost) - TIME_KINDS - {NUMBER})
    return _gives_an_attribute(old.words[:-1]) or (ends_with_a_value and NAME in new.kinds_of(gained))


def _are_parallel(old: Topic, new: Topic) -> bool:
    """Return whether each tells of its own case: "it is stored as" and "it is shown as", or of what only may be."""
    if not {"can", "may"}.isdisjoint(new.words[:3]) and "up" not in new.words:
        return True
    old_only = set(old.words).difference(new.words)
    new_only = set(new.words).difference(old.words)
    return any(map(_is_past, old_only)) and any(map(_is_past, new_only))


def _swapped_kinds(old: Topic, new: Topic, lost: Set[str], gained: Set[str]) -> set[str]:
    """Return the kinds of which each statement has a value of its own. A number and its unit are one value."""
    kinds = old.kinds_of(lost) & new.kinds_of(gained)
    if NUMBER not in kinds:
        return kinds
    is_date = "month" in kinds and old.words[0] != new.words[0]
    if is_date or quantities.differ(old, new):
        return kinds | {"month", "period"}
    return kinds - {NUMBER, "month", "period"}


def _has_own_subject(one: Topic, other: Topic) -> bool:
    """Return whether a statement opens with a term that the other lacks, or narrows a shared term by such a one."""
    own = one.affirmed - other.subjects - one.values.keys()
    shared = one.terms & other.terms
    terms = [terms_in(word) & one.terms for word in one.words]
    first = next(filter(None, terms), frozenset[str]())
    if first & own and not (_speaks_of_change(one) and one.words[0] in ("we", "i")):
        return True
    for word, (left, right) in zip(one.words, pairwise(terms), strict=False):
        is_verb = word.endswith(("s", "ed"))
        if left & own and right & shared and not is_verb:
            return True
    return False


def _frame(topic: Topic, values: Set[str]) -> list[str]:
    """Return the statement's words with a gap for each run of these values, as in "limit is _"."""
    frame = []
    for word in topic.words:
        if not values.isdisjoint(terms_in(word)):
            frame.append(_GAP)
        elif word not in _NOT_IN_A_FRAME:
            frame.append("called" if word == "named" else word)
    return [word for word, _ in groupby(frame)]


def _speaks_of_change(topic: Topic) -> bool:
    if ("these", "days") in pairwise(topic.words):
        return True
    return not (lexicon.CHANGES | lexicon.REPLACING_VERBS).isdisjoint(topic.words)


def _is_past(word: str) -> bool:
    return word.endswith("ed") or word in lexicon.PAST_TENSE
