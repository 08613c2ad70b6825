"""What lasting memory holds of a text, a session or some turns, and how that is erased."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import partial

from foldmem.core.errors import FoldmemError
from foldmem.core.facts import Entry, Fact, Ticket
from foldmem.core.ids import make_id, span_of
from foldmem.core.notes import Note
from foldmem.core.text import ERASED
from foldmem.core.times import now
from foldmem.facts import queries, verdicts
from foldmem.notes import write
from foldmem.recall import indexing
from foldmem.recall.passages import ref_of
from foldmem.store import notes, operations, records, turns
from foldmem.store.namespaces import USER
from foldmem.store.open_namespace import OpenNamespace

Trace = tuple[str, Callable[[], object]]  # A name, and the way to remove it.
Record = Ticket | Fact | Entry


def of_turns(namespace: OpenNamespace, rows: Collection[int], sessions: Collection[str] = ()) -> list[Trace]:
    """Whatever cites them or was proposed in them, and whatever was recorded in those sessions."""
    doomed = set(rows)

    def derives(record: Record) -> bool:
        return record.session in sessions or not doomed.isdisjoint(_cited_by(namespace, record))

    return _traces(namespace, derives)


def of_text(namespace: OpenNamespace, holds: Callable[[str], bool]) -> list[Trace]:
    def has_it(record: Record) -> bool:
        more = () if isinstance(record, Entry) else (record.why, record.key or "", *record.tags, *record.evidence)
        return any(map(holds, (record.text, *more, getattr(record, "reason", ""))))

    found = [_of_note(namespace, note) for note in notes.stream(namespace) if note.text != ERASED and holds(note.text)]
    summaries = (each.block for each in notes.summaries(namespace) if holds(each.text))
    found += [(f"summary #{b[0]}-{b[-1]}", partial(write.drop_summaries, namespace, b)) for b in summaries]
    return found + _traces(namespace, has_it)


def of_ids(namespace: OpenNamespace, ids: Collection[str]) -> list[Trace]:
    noted = (notes.with_id(namespace, each) for each in sorted(ids) if each.startswith("note_") and each.isascii())
    found = [_of_note(namespace, note) for note in noted if note and note.text != ERASED]
    return found + _traces(namespace, lambda record: record.id in ids) if ids else []


def of_erased(namespace: OpenNamespace) -> list[Trace]:
    """What another store made of a ticket or fact before it heard of the erasure."""
    return _traces(namespace, lambda record: record.text == ERASED)


def cited_turns(namespace: OpenNamespace) -> set[int]:
    """The rows that facts cite, past ones too, and tickets that wait."""
    citing: list[Record] = [fact for place in queries.with_user(namespace) for fact in records.listing(place, Fact)]
    return {
        row for each in (*citing, *records.listing(namespace, Ticket, live=True)) for row in _cited_by(namespace, each)
    }


def erase_note(namespace: OpenNamespace, note: Note) -> None:
    """It keeps its number and its id, so blocks stay where they are and an import cannot bring it back."""
    indexing.remove(namespace, [ref_of("note", row) for row in notes.rows_of(namespace, note.number)])
    notes.overwrite(namespace, note.number, ERASED)
    notes.drop_summaries_over(namespace, range(note.number, note.number + 1))
    operations.record(namespace, "erase", "notes", ids=[note.id])


def erase_record(namespace: OpenNamespace, record: Record) -> None:
    namespace.hold()  # It may be another namespace than the one that the erasure began in.
    if isinstance(record, Entry):
        records.put(namespace, record._replace(text=ERASED, ended=record.ended or now()))
    elif isinstance(record, Fact):
        blank = record._replace(text=ERASED, why="", key=None, tags=(), evidence=(), files=())
        queries.put(namespace, blank._replace(ended=record.ended or now()))
    else:
        status = "rejected" if record.live else record.status
        kept = Ticket(record.id, ERASED, record.at, record.kind, record.scope, status=status, action=record.action)
        records.put(namespace, kept._replace(reason="erased", fact=record.fact))
    operations.record(namespace, "erase", "records", ids=[record.id])


def _of_note(namespace: OpenNamespace, note: Note) -> Trace:
    return f"note #{note.number}", partial(erase_note, namespace, note)


def _traces(namespace: OpenNamespace, is_doomed: Callable[[Record], bool]) -> list[Trace]:
    """A fact about the user is in `user`, and its tickets are in the projects where it was said."""
    projects = [
        namespace.other(name)
        for n, name in namespace.visible().items()
        if n != namespace.row and namespace.name == USER
    ]
    tickets = [(place, ticket) for place in (namespace, *projects) for ticket in records.listing(place, Ticket)]
    facts = [(place, fact) for place in queries.with_user(namespace) for fact in records.listing(place, Fact)]
    entries = [(namespace, entry) for entry in records.listing(namespace, Entry)]
    known: list[tuple[OpenNamespace, Record]] = [*facts, *tickets, *entries]
    own = {ticket.fact for place, ticket in tickets if place is namespace}
    doomed = {each.id for place, each in known if (place is namespace or each.id in own) and is_doomed(each)}
    links = list(_same_words([ticket for _, ticket in tickets], {fact.id: fact for _, fact in facts}))
    while more := {follower for leader, follower in links if leader in doomed} - doomed:
        doomed |= more
    chosen = ((place, each) for place, each in known if each.id in doomed and each.text != ERASED)
    return [(each.id, partial(erase_record, place, each)) for place, each in chosen]


def _same_words(tickets: Iterable[Ticket], facts: Mapping[str, Fact]) -> Iterator[tuple[str, str]]:
    """Pairs of ids in which the second must go with the first."""
    yield from ((ticket.fact, ticket.id) for ticket in tickets if ticket.fact)
    for fact in facts.values():
        conflict = make_id("ticket", fact.id)  # What it became, if it lost to another store's fact.
        yield from ((fact.ticket, fact.id), (conflict, fact.id), (fact.id, conflict))
        heir = facts.get(fact.replaced_by or "")
        if heir and (fact.kind == "skill" or verdicts.repeats(fact, heir)):
            yield heir.id, fact.id


def _cited_by(namespace: OpenNamespace, record: Record) -> Iterator[int]:
    for handle in (*getattr(record, "evidence", ()), getattr(record, "source", None) or ""):
        try:
            yield from turns.span(namespace, handle) if span_of(handle) else ()
        except FoldmemError:
            continue  # A turn of another namespace, or of none.
