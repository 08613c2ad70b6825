"""Putting items into the search index, and taking them out. A ref identifies an item of any kind.

An item's text is cut into passages of about a paragraph. Each is indexed by its terms, which are its normalised words,
under a key made of the item's ref and the passage's number.
"""

from collections.abc import Iterable, Iterator, Sequence

from foldmem.core.turns import Turn
from foldmem.recall.analysis import spaced_terms
from foldmem.recall.passages import Ref, key_of, key_range, passages, ref_of, searchable_text
from foldmem.store import terms, vectors
from foldmem.store.database import batched
from foldmem.store.open_namespace import OpenNamespace

Analysis = list[str]  # For each passage of an item, its terms, each after a space.


def analyse(text: str, title: str | None) -> Analysis:
    """Return the terms of each passage. The title, such as a speaker or a file's path, counts as part of each."""
    if not text:
        return []
    return [spaced_terms(f"{title or ''} {passage}") for passage in passages(text)]


def analyse_turn(turn: Turn) -> Analysis:
    """Return the terms of each of the turn's passages. This needs no database, so it can precede the write lock."""
    return analyse(searchable_text(turn), turn.speaker)


def add_analysed(namespace: OpenNamespace, analyses: Iterable[tuple[Ref, Analysis]]) -> None:
    """Index items whose terms are already known."""
    terms.add(namespace, _index_rows(analyses))


def add(namespace: OpenNamespace, refs: Sequence[Ref]) -> None:
    """Read these stored items, and index them."""
    for batch in batched(refs):
        add_analysed(namespace, _analyse_stored(namespace, batch))


def remove(namespace: OpenNamespace, refs: Sequence[Ref]) -> None:
    """Take these items' terms and vectors out of the index. Call this while their text is still as it was indexed."""
    for batch in batched(refs):
        terms.remove(namespace, _index_rows(_analyse_stored(namespace, batch)))
        vectors.remove(namespace.db, map(key_range, batch))


def remove_file(namespace: OpenNamespace, name: str) -> None:
    """Remove the source file that is stored under this name, with its chunks and their terms."""
    from foldmem.store import code  # Capturing a turn does not need it.

    remove(namespace, [ref_of("code", row) for row in code.rows_of(namespace, name)])
    code.remove(namespace, name)


def _analyse_stored(namespace: OpenNamespace, refs: Sequence[Ref]) -> Iterator[tuple[Ref, Analysis]]:
    from foldmem.recall import items  # Capturing a turn need not load the modules for the other kinds of item.

    for ref, item in items.load(namespace, refs, as_indexed=True).items():
        yield ref, analyse(item.text, item.title)


def _index_rows(analyses: Iterable[tuple[Ref, Analysis]]) -> list[terms.PassageTerms]:
    """Return the key and the terms of each passage that has any terms."""
    rows: list[terms.PassageTerms] = []
    for ref, analysis in analyses:
        for number, passage_terms in enumerate(analysis):
            if passage_terms:
                rows.append((key_of(ref, number), passage_terms))
    return rows
