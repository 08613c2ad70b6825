"""Items: whatever can be found, in one shape whichever table it lives in."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from foldmem.core.records import Kind
from foldmem.core.text import ERASED
from foldmem.recall.passages import kind_of, ref_of, row_of, searchable
from foldmem.store import code, notes, records, turns
from foldmem.store.open_namespace import Scope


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


def _turns(scope: Scope, rows: Sequence[int]) -> Loaded:
    for n, namespace, turn in turns.stream_with_namespace(scope, rows):
        text, speaker = searchable(turn), turn.speaker
        yield n, Item("turn", namespace, turn.id, text, turn.at, speaker, turn.session, turn.role, speaker)


def _code(scope: Scope, rows: Sequence[int]) -> Loaded:
    for n, namespace, path, at, (first, last, symbols, text) in code.load(scope, rows):
        yield n, Item("code", namespace, f"{path}:{first}-{last}", text, at, path, defines=symbols)


def _notes(scope: Scope, rows: Sequence[int]) -> Loaded:
    for n, namespace, note in notes.load(scope, rows):
        yield n, Item("note", namespace, note.id, "" if note.text == ERASED else note.text, note.at)


def _facts(scope: Scope, rows: Sequence[int]) -> Loaded:
    for n, namespace, fact in records.load_facts(scope, rows):
        text = "" if fact.kind == "skill" else str(fact)  # Skills are matched by their cues.
        yield n, Item("fact", namespace, fact.id, text, fact.at, fact.key, expires=fact.expires)


class _Table(NamedTuple):
    rows: Callable[[Scope], list[int]]
    load: Callable[[Scope, Sequence[int]], Loaded]


_TABLES: dict[Kind, _Table] = {
    "turn": _Table(turns.rows_of, _turns),
    "code": _Table(code.rows_of, _code),
    "note": _Table(notes.rows_of, _notes),
    "fact": _Table(records.fact_rows, _facts),
}


def every(scope: Scope) -> list[int]:
    """The refs of all that belongs in the namespace's index."""
    return [ref_of(kind, n) for kind, table in _TABLES.items() for n in table.rows(scope)]


def load(scope: Scope, refs: Sequence[int]) -> dict[int, Item]:
    found: dict[int, Item] = {}
    for kind, table in _TABLES.items():
        rows = [row_of(ref) for ref in refs if kind_of(ref) == kind]
        found |= {ref_of(kind, n): item for n, item in table.load(scope, rows)}
    return found
