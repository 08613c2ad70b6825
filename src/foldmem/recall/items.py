"""Items: whatever can be found, in one shape whichever table it lives in."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from foldmem.core.records import Kind
from foldmem.core.text import ERASED
from foldmem.recall.passages import kind_of, ref_of, row_of, searchable
from foldmem.store import code, notes, records, turns
from foldmem.store.open_namespace import OpenNamespace


class Item(NamedTuple):
    kind: Kind
    namespace: int
    id: str
    text: str
    at: datetime
    title: str | None = None  # Indexed along with the text.
    session: str = ""
    role: str = ""
    speaker: str | None = None
    defines: str = ""  # Names in code, with spaces between.
    expires: datetime | None = None

    @property
    def author(self) -> str:
        return self.speaker or self.role or self.kind


Loaded = Iterator[tuple[int, Item]]


def _turns(namespace: OpenNamespace, rows: Sequence[int]) -> Loaded:
    for n, namespace_row, turn in turns.stream_with_namespace(namespace, rows):
        text, speaker = searchable(turn), turn.speaker
        yield n, Item("turn", namespace_row, turn.id, text, turn.at, speaker, turn.session, turn.role, speaker)


def _code(namespace: OpenNamespace, rows: Sequence[int]) -> Loaded:
    for n, namespace_row, path, at, (first, last, symbols, text) in code.load(namespace, rows):
        yield n, Item("code", namespace_row, f"{path}:{first}-{last}", text, at, path, defines=symbols)


def _notes(namespace: OpenNamespace, rows: Sequence[int]) -> Loaded:
    for n, namespace_row, note in notes.load(namespace, rows):
        yield n, Item("note", namespace_row, note.id, "" if note.text == ERASED else note.text, note.at)


def _facts(namespace: OpenNamespace, rows: Sequence[int]) -> Loaded:
    for n, namespace_row, fact in records.load_facts(namespace, rows):
        text = "" if fact.kind == "skill" else str(fact)  # Skills are matched by their cues.
        yield n, Item("fact", namespace_row, fact.id, text, fact.at, fact.key, expires=fact.expires)


class _Table(NamedTuple):
    rows: Callable[[OpenNamespace], list[int]]
    load: Callable[[OpenNamespace, Sequence[int]], Loaded]


_TABLES: dict[Kind, _Table] = {
    "turn": _Table(turns.rows_of, _turns),
    "code": _Table(code.rows_of, _code),
    "note": _Table(notes.rows_of, _notes),
    "fact": _Table(records.fact_rows, _facts),
}


def every(namespace: OpenNamespace) -> list[int]:
    """The refs of all that belongs in the namespace's index."""
    return [ref_of(kind, n) for kind, table in _TABLES.items() for n in table.rows(namespace)]


def load(namespace: OpenNamespace, refs: Sequence[int]) -> dict[int, Item]:
    found: dict[int, Item] = {}
    for kind, table in _TABLES.items():
        rows = [row_of(ref) for ref in refs if kind_of(ref) == kind]
        found |= {ref_of(kind, n): item for n, item in table.load(namespace, rows)}
    return found
