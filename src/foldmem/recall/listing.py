"""Answering a search that has filters and no query: whatever passes them, the newest first."""

from collections.abc import Iterator
from heapq import merge

from foldmem.core.records import ItemKind
from foldmem.recall import items
from foldmem.recall.candidates import Finder, Found
from foldmem.recall.passages import Ref, passages
from foldmem.recall.ranking.context import ContextSignals
from foldmem.recall.ranking.wording import WordingSignals
from foldmem.recall.ranking.work import WorkSignals
from foldmem.store import turn_metadata
from foldmem.store.database import batched

ITEMS_PER_READ = 50
SCORE_PER_PLACE = -0.1  # So that a pack, which goes by score and size, prefers the newer.


def newest_first(finder: Finder) -> Iterator[Found]:
    """Yield the items that pass the finder's filter, each with its first passage."""
    listed = merge(_turns(finder), _others(finder), key=lambda pair: pair[1].at, reverse=True)
    allowed = (pair for pair in listed if finder.only.allows(pair[1]))
    for place, (ref, item) in enumerate(allowed):
        passage = passages(item.text)[0]
        score = place * SCORE_PER_PLACE
        yield Found(ref, item, passage, score, 0, ContextSignals(), WorkSignals(), WordingSignals(), ref)


def _turns(finder: Finder) -> Iterator[tuple[Ref, items.Item]]:
    namespace, only = finder.namespace, finder.only
    if only.kinds is not None and "turn" not in only.kinds:
        return
    rows = turn_metadata.latest_first(namespace.db, finder.index.namespaces, only.during)
    for batch in batched(rows, ITEMS_PER_READ):
        yield from items.load(namespace, only.narrowed(namespace, batch)).items()


def _others(finder: Finder) -> list[tuple[Ref, items.Item]]:
    """Return the notes and facts that pass, and the code too if its kind is asked for."""
    only = finder.only
    kinds: set[ItemKind] = {"note", "fact"} if only.kinds is None else set(only.kinds)
    refs = []
    for namespace in items.in_namespaces(finder.namespace, finder.index.namespaces):
        refs += items.all_refs(namespace, kinds - {"turn"})
    loaded = items.load(finder.namespace, only.narrowed(finder.namespace, refs))
    return sorted(loaded.items(), key=lambda pair: (pair[1].at, pair[0]), reverse=True)
