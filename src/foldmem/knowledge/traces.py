"""What lasting memory holds of a text, a session or some turns, and how that is erased."""

from collections.abc import Callable, Collection, Iterator
from functools import partial

from foldmem.core.errors import FoldmemError
from foldmem.core.facts import Entry, Fact, Ticket
from foldmem.core.ids import span_of
from foldmem.core.notes import Note
from foldmem.core.text import ERASED
from foldmem.core.times import now
from foldmem.knowledge import beliefs, notebook
from foldmem.recall import indexing
from foldmem.recall.passages import ref_of
from foldmem.store import notes, operations, records, turns
from foldmem.store.scope import Scope

Trace = tuple[str, Callable[[], object]]  # A name, and the way to remove it.
Record = Ticket | Fact | Entry


def of_turns(scope: Scope, rows: Collection[int], session: str | None = None) -> list[Trace]:
    """Whatever cites them or was proposed in them, and whatever was recorded in the session."""
    doomed = set(rows)

    def derives(record: Record) -> bool:
        return bool(session and record.session == session) or not doomed.isdisjoint(_cited_by(scope, record))

    return _traces(scope, derives)


def of_text(scope: Scope, wanted: str) -> list[Trace]:
    """`wanted` is casefolded."""

    def holds(record: Record) -> bool:
        more = () if isinstance(record, Entry) else (record.why, record.key or "", *record.tags, *record.evidence)
        return any(wanted in text.casefold() for text in (record.text, *more, getattr(record, "reason", "")))

    found = [_of_note(scope, note) for note in notes.stream(scope) if wanted in note.text.casefold() != ERASED]
    summaries = (each.block for each in notes.summaries(scope) if wanted in each.text.casefold())
    found += [(f"summary #{b[0]}-{b[-1]}", partial(notebook.drop_summaries, scope, b)) for b in summaries]
    return found + _traces(scope, holds)


def of_id(scope: Scope, record_id: str) -> list[Trace]:
    if note := notes.with_id(scope, record_id):
        return [_of_note(scope, note)]
    return _traces(scope, lambda record: record.id == record_id)


def of_erased(scope: Scope) -> list[Trace]:
    """What another store made of a ticket or fact before it heard of the erasure."""
    return _traces(scope, lambda record: record.text == ERASED)


def cited_turns(scope: Scope) -> set[int]:
    """The rows that facts cite, past ones too, and tickets that wait."""
    citing: list[Record] = [fact for place in beliefs.with_user(scope) for fact in records.listing(place, Fact)]
    return {row for each in (*citing, *records.listing(scope, Ticket, live=True)) for row in _cited_by(scope, each)}


def erase_note(scope: Scope, note: Note) -> None:
    """It keeps its number and its id, so blocks stay where they are and an import cannot bring it back."""
    indexing.remove(scope, [ref_of("note", row) for row in notes.rows_of(scope, note.number)])
    notes.overwrite(scope, note.number, ERASED)
    notes.drop_summaries_over(scope, range(note.number, note.number + 1))
    operations.record(scope, "erase", "notes", ids=[note.id])


def erase_record(scope: Scope, record: Record) -> None:
    if isinstance(record, Entry):
        records.put(scope, record._replace(text=ERASED, ended=record.ended or now()))
    elif isinstance(record, Fact):
        blank = record._replace(text=ERASED, why="", key=None, tags=(), evidence=(), files=())
        beliefs.put(scope, blank._replace(ended=record.ended or now()))
    else:
        status = "rejected" if record.live else record.status
        kept = Ticket(record.id, ERASED, record.at, record.kind, record.scope, status=status, action=record.action)
        records.put(scope, kept._replace(reason="erased", fact=record.fact))
    operations.record(scope, "erase", "records", ids=[record.id])


def _of_note(scope: Scope, note: Note) -> Trace:
    return f"note #{note.number}", partial(erase_note, scope, note)


def _traces(scope: Scope, is_doomed: Callable[[Record], bool]) -> list[Trace]:
    """A fact and its tickets say the same, so they go together."""
    tickets = records.listing(scope, Ticket)
    own = {ticket.fact for ticket in tickets}
    facts = [(place, f) for place in beliefs.with_user(scope) for f in records.listing(place, Fact)]
    doomed = {ticket.id for ticket in tickets if is_doomed(ticket)}
    doomed |= {fact.id for place, fact in facts if (place is scope or fact.id in own) and is_doomed(fact)}
    doomed |= {fact.id for _, fact in facts if fact.ticket in doomed}
    doomed |= {ticket.id for ticket in tickets if ticket.fact in doomed}
    chosen: list[tuple[Scope, Record]] = [(place, fact) for place, fact in facts if fact.id in doomed]
    chosen += [(scope, ticket) for ticket in tickets if ticket.id in doomed]
    chosen += [(scope, entry) for entry in records.listing(scope, Entry) if is_doomed(entry)]
    return [(each.id, partial(erase_record, place, each)) for place, each in chosen if each.text != ERASED]


def _cited_by(scope: Scope, record: Record) -> Iterator[int]:
    for handle in (*getattr(record, "evidence", ()), getattr(record, "source", None) or ""):
        try:
            yield from turns.span(scope, handle) if span_of(handle) else ()
        except FoldmemError:
            continue  # A turn of another namespace, or of none.
