"""Putting items into the index, and taking them out."""

from collections.abc import Iterable, Iterator, Sequence

from foldmem.core.turns import Turn
from foldmem.recall.analysis import spaced_terms
from foldmem.recall.passages import PASSAGE_BITS, keys_of, passages, searchable
from foldmem.store import terms, vectors
from foldmem.store.database import chunks
from foldmem.store.open_namespace import OpenNamespace

Analysis = list[str]  # The terms of each passage.


def analysed(text: str, title: str | None) -> Analysis:
    """The title, such as a speaker or a file's path, counts as part of every passage."""
    return [spaced_terms(f"{title or ''} {passage}") for passage in passages(text)] if text else []


def analysed_turn(turn: Turn) -> Analysis:
    return analysed(searchable(turn), turn.speaker)


def add_analysed(namespace: OpenNamespace, analyses: Iterable[tuple[int, Analysis]]) -> None:
    terms.add(namespace, _keyed(analyses))


def add(namespace: OpenNamespace, refs: Sequence[int]) -> None:
    for chunk in chunks(refs):
        add_analysed(namespace, _stored(namespace, chunk))


def remove(namespace: OpenNamespace, refs: Sequence[int]) -> None:
    """Call this while the items are still as they were indexed."""
    for chunk in chunks(refs):
        terms.remove(namespace, _keyed(_stored(namespace, chunk)))
        vectors.remove(namespace.db, map(keys_of, chunk))


def _stored(namespace: OpenNamespace, refs: Sequence[int]) -> Iterator[tuple[int, Analysis]]:
    from foldmem.recall import items  # A new turn is indexed without the other kinds' tables.

    return ((ref, analysed(item.text, item.title)) for ref, item in items.load(namespace, refs).items())


def _keyed(analyses: Iterable[tuple[int, Analysis]]) -> list[terms.Indexed]:
    return [(ref << PASSAGE_BITS | index, found) for ref, each in analyses for index, found in enumerate(each) if found]
