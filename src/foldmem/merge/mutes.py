"""Keeping muted what was muted, when two sets of memory meet and only one of two twins is still given out."""

from collections.abc import Iterator, Sequence

from foldmem.core.facts import Entry, Fact
from foldmem.core.records import Pin
from foldmem.facts import entries, queries, verdicts
from foldmem.store import injections, operations, pins, records
from foldmem.store.open_namespace import OpenNamespace


def mute_twins(namespace: OpenNamespace, dropped: Sequence[Pin] = ()) -> None:
    """Twice is the same as once. `dropped` are pins that may have been left out for having the text of one here."""
    waiting = sorted(injections.muted(namespace))
    if not waiting:
        return
    places, linked = queries.with_user(namespace), injections.twins(namespace)
    worded: list[Pin | Entry] = [*dropped]
    for place in places:
        worded += [*pins.pinned(place), *entries.listing(place, "master")]
    for item in waiting:
        for twin in (*_heirs(places, item), *_of_same_text(worded, item)):
            if twin not in linked.get(item, {item}):
                with namespace.write():
                    operations.record(namespace, "mute", twin, twin=item)
                linked = injections.twins(namespace)
                waiting.append(twin)


def _heirs(places: Sequence[OpenNamespace], item: str) -> Iterator[str]:
    """The fact that replaced it, unless that says something else. Only its twin replaces a skill."""
    for place in places if item.startswith("fact_") else ():
        fact = records.find(place, Fact, item)
        if fact and (heir := records.find(place, Fact, fact.replaced_by or "")):
            is_same = (verdicts.words_of(fact), fact.rejected) == (verdicts.words_of(heir), heir.rejected)
            yield from [heir.id] * (is_same or fact.kind == "skill")


def _of_same_text(worded: Sequence[Pin | Entry], item: str) -> list[str]:
    own = [each for each in worded if each.id == item]
    return [each.id for one in own for each in worded if type(each) is type(one) and each.text == one.text]
