"""Loading whatever can be found (turns, code, notes and facts) as items of one shape."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from foldmem.activity.person import typed_words
from foldmem.core.records import ItemKind
from foldmem.core.text import ERASED
from foldmem.core.turns import Message, Turn
from foldmem.recall.passages import KINDS, Ref, kind_of, ref_of, row_of, searchable_text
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
    role: str = ""  # Of whoever really spoke, which is not always the role that a turn was stored with.
    speaker: str | None = None
    defines: str = ""  # The names that a chunk of code defines, with spaces between.
    expires: datetime | None = None
    message: Message | None = None  # A turn's, as it is recalled.
    is_trimmed: bool = False  # Whether the text is less than what was indexed, so that its passages differ.

    @property
    def author(self) -> str:
        """The speaker, or else the role, or else the kind of item."""
        return self.speaker or self.role or self.kind


def in_namespaces(namespace: OpenNamespace, rows: Collection[int]) -> list[OpenNamespace]:
    """Return the namespaces with these row ids, open. Only this one and those visible from it may be among them."""
    if set(rows) <= {namespace.row}:
        return [namespace for _ in rows]
    names = namespace.visible_namespaces()
    return [namespace if row == namespace.row else namespace.other(names[row]) for row in rows]


def all_refs(namespace: OpenNamespace, kinds: Collection[ItemKind] = KINDS) -> list[Ref]:
    """Return the refs of all the items of these kinds that belong in the namespace's index."""
    rows_of_kind: dict[ItemKind, Callable[[OpenNamespace], Iterable[int]]] = {
        "turn": turns.rows_of,
        "code": code.rows_of,
        "note": notes.rows_of,
        "fact": records.fact_rows,
    }
    return [ref_of(kind, row) for kind in kinds for row in rows_of_kind[kind](namespace)]


def load(namespace: OpenNamespace, refs: Sequence[Ref], *, as_indexed: bool = False) -> dict[Ref, Item]:
    """Return the items with these refs, leaving out any that do not exist.

    A turn comes as it is recalled, or with `as_indexed` with all the text that the index has of it.
    """
    rows: defaultdict[ItemKind, list[int]] = defaultdict(list)
    for ref in refs:
        rows[kind_of(ref)].append(row_of(ref))
    loaded = dict(_load_turns(namespace, rows["turn"], as_indexed))
    loaded.update(_load_code(namespace, rows["code"]))
    loaded.update(_load_notes(namespace, rows["note"]))
    loaded.update(_load_facts(namespace, rows["fact"]))
    return loaded


def load_other_than_turns(namespace: OpenNamespace, refs: Sequence[Ref]) -> dict[Ref, Item]:
    """Return the code, notes and facts among these refs. Unlike turns, they have no metadata apart from their text."""
    return load(namespace, [ref for ref in refs if kind_of(ref) != "turn"])


def _load_turns(namespace: OpenNamespace, rows: Sequence[int], as_indexed: bool) -> Iterator[tuple[Ref, Item]]:
    for row, namespace_row, stored in turns.stream_with_namespace(namespace, rows):
        turn = stored if as_indexed else _as_recalled(stored)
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
            message=turn.message,
            is_trimmed=turn.text != stored.text,
        )
        yield ref_of("turn", row), item


def _as_recalled(turn: Turn) -> Turn:
    """Return the turn with the role of whoever spoke, and without what must not be passed off as theirs."""
    message = turn.message
    if message.may_propose:  # What a memory block proposes is recalled as a fact, if the curator accepts it.
        from foldmem.formats.memory_blocks import without_blocks

        return turn._replace(message=message._replace(text=without_blocks(message.text).strip()))
    words = typed_words(message)
    if not words:
        is_written_by_program = message.role == "user" and message.text.strip()
        return turn._replace(message=message._replace(role="system")) if is_written_by_program else turn
    if message.role == "tool" and not message.is_error:  # An answer would mean little without its question.
        return turn._replace(message=message._replace(role="user"))
    if words == message.text.strip():
        return turn
    return turn._replace(message=message._replace(role="user", text=words))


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
