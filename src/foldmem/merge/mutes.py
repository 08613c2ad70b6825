"""Carrying mutes over to duplicates after a merge. If a muted item now has an identical one, that is muted too."""

from collections.abc import Sequence

from foldmem.core.facts import Entry, Fact
from foldmem.core.records import Pin
from foldmem.facts import entries, queries, verdicts
from foldmem.store import injections, operations, pins, records
from foldmem.store.open_namespace import OpenNamespace


def mute_duplicates(namespace: OpenNamespace) -> None:
    """Mute each duplicate of a muted fact, pin or master context. This is safe to repeat."""
    to_visit = sorted(injections.muted(namespace))
    if not to_visit:
        return
    readable = queries.with_user(namespace)
    texts: list[Pin | Entry] = []
    for place in readable:
        texts += pins.pinned(place)
        texts += entries.listing(place, "master")

    linked = injections.duplicate_groups(namespace)
    for item in to_visit:  # The list grows as it is read, since a duplicate may have duplicates of its own.
        for duplicate in _identical_replacements(readable, item) + _with_same_text(texts, item):
            if duplicate not in linked.get(item, {item}):
                with namespace.write():
                    operations.record(namespace, "mute", duplicate, twin=item)
                linked = injections.duplicate_groups(namespace)
                to_visit.append(duplicate)


def _identical_replacements(readable: Sequence[OpenNamespace], item: str) -> list[str]:
    """Return the id of the fact that replaced this one, if it says the same. Only a duplicate replaces a skill."""
    if not item.startswith("fact_"):
        return []
    found = []
    for place in readable:
        fact = records.find(place, Fact, item)
        if not (fact and fact.replaced_by):
            continue
        replacement = records.find(place, Fact, fact.replaced_by)
        if replacement and (fact.kind == "skill" or _say_the_same(fact, replacement)):
            found.append(replacement.id)
    return found


def _say_the_same(one: Fact, other: Fact) -> bool:
    return verdicts.words_of(one) == verdicts.words_of(other) and one.rejected == other.rejected


def _with_same_text(texts: Sequence[Pin | Entry], item: str) -> list[str]:
    """Return the ids of the pins, or of the master contexts, that have this item's text."""
    muted = next((each for each in texts if each.id == item), None)
    if not muted:
        return []
    return [each.id for each in texts if type(each) is type(muted) and each.text == muted.text]
