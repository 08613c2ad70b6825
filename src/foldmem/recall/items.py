"""Loading whatever can be found (turns, code, notes and facts) as items of one shape."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from foldmem.core.records import ItemKind
from foldmem.core.text import ERASED
from foldmem.recall.passages import Ref, kind_of, ref_of, row_of, searchable_text
from foldmem.store import code, notes, records, turns
from foldmem.store.open_namespace import OpenNamespace


class Item(NamedTuple):
    """A turn, a chunk of code, a note or a fact, with the text by which it is found."""

    kind: ItemKind
    namespace: int  # The namespace's row.
    id: str
    text: str
    at: datetime
    title: str | None = None  # Indexed along with the text: a speaker, a file's path or a fact's key.
    session: str = ""
    role: str = ""
    speaker: str | None = None
    defines: str = ""  # The names that a chunk of code defines, with spaces between.
    expires: datetime | None = None

    @property
    def author(self) -> str:
        """The speaker, or else the role, or else the kind of item."""
        return self.speaker or self.role or self.kind


def all_refs(namespace: OpenNamespace) -> list[Ref]:
    """Return the refs of all the items that belong in the namespace's index."""
    refs = [ref_of("turn", row) for row in turns.rows_of(namespace)]
    refs += [ref_of("code", row) for row in code.rows_of(namespace)]
    refs += [ref_of("note", row) for row in notes.rows_of(namespace)]
    refs += [ref_of("fact", row) for row in records.fact_rows(namespace)]
    return refs


def load(namespace: OpenNamespace, refs: Sequence[Ref]) -> dict[Ref, Item]:
    """Return the items with these refs, leaving out any that do not exist."""
    rows: defaultdict[ItemKind, list[int]] = defaultdict(list)
    for ref in refs:
        rows[kind_of(ref)].append(row_of(ref))
    loaded = dict(_load_turns(namespace, rows["turn"]))
    loaded.update(_load_code(namespace, rows["code"]))
    loaded.update(_load_notes(namespace, rows["note"]))
    loaded.update(_load_facts(namespace, rows["fact"]))
    return loaded


def load_other_than_turns(namespace: OpenNamespace, refs: Sequence[Ref]) -> dict[Ref, Item]:
    """Return the code, notes and facts among these refs. Unlike turns, they have no metadata apart from their text."""
    return load(namespace, [ref for ref in refs if kind_of(ref) != "turn"])


def _load_turns(namespace: OpenNamespace, rows: Sequence[int]) -> Iterator[tuple[Ref, Item]]:
    for row, namespace_row, turn in turns.stream_with_namespace(namespace, rows):
        item = Item(
            kind="turn",
            namespace=namespace_row,
            id=turn.id,
            text=searchable_text(turn),
            at=turn.at,
            title=turn.speaker,
            session=turn.session,
            role=turn.role,
            speaker=turn.speaker,
        )
        yield ref_of("turn", row), item


def _load_code(namespace: OpenNamespace, rows: Sequence[int]) -> Iterator[tuple[Ref, Item]]:
    for row, namespace_row, path, modified, chunk in code.load(namespace, rows):
        chunk_id = f"{path}:{chunk.first}-{chunk.last}"
        item = Item("code", namespace_row, chunk_id, chunk.text, modified, title=path, defines=chunk.symbols)
        yield ref_of("code", row), item


def _load_notes(namespace: OpenNamespace, rows: Sequence[int]) -> Iterator[tuple[Ref, Item]]:
    for row, namespace_row, note in notes.load(namespace, rows):
        text = "" if note.text == ERASED else note.text
        yield ref_of("note", row), Item("note", namespace_row, note.id, text, note.at)


def _load_facts(namespace: OpenNamespace, rows: Sequence[int]) -> Iterator[tuple[Ref, Item]]:
    for row, namespace_row, fact in records.load_facts(namespace, rows):
        text = "" if fact.kind == "skill" else str(fact)  # A skill is recalled by its keywords, not by search.
        item = Item("fact", namespace_row, fact.id, text, fact.at, title=fact.key, expires=fact.expires)
        yield ref_of("fact", row), item
