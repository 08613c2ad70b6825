"""Finding and erasing the notes, summaries, tickets, facts and entries that hold a text or were derived from it.

Nothing here erases at once. The functions return *steps*: the name of each thing found, with a function that erases it.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple, assert_never

from foldmem.core.errors import FoldmemError
from foldmem.core.facts import Entry, Fact, Ticket
from foldmem.core.ids import kind_of, make_id, parse_handle
from foldmem.core.notes import Note, block_name
from foldmem.core.text import ERASED
from foldmem.core.times import now
from foldmem.facts import queries, verdicts
from foldmem.maintenance.text_match import Matcher
from foldmem.notes import write
from foldmem.recall import indexing
from foldmem.recall.passages import ref_of
from foldmem.store import notes, operations, records, turns
from foldmem.store.namespaces import USER
from foldmem.store.open_namespace import OpenNamespace

ErasureStep = tuple[
    str, Callable[[], object]
]  # One step of an erasure: a name to report, and a function that erases it.
Record = Ticket | Fact | Entry


class _Stored(NamedTuple):
    """A record, and the namespace that it is in."""

    namespace: OpenNamespace
    record: Record


def steps_for_turns(
    namespace: OpenNamespace, rows: Collection[int], sessions: Collection[str] = ()
) -> list[ErasureStep]:
    """Return the steps for the records that cite or were proposed in these turns, or were made in these sessions."""
    row_set = set(rows)

    def is_derived(record: Record) -> bool:
        return record.session in sessions or not row_set.isdisjoint(_cited_rows(namespace, record))

    return _record_steps(namespace, is_derived)


def steps_for_text(namespace: OpenNamespace, matches: Matcher) -> list[ErasureStep]:
    """Return the steps for the notes, summaries and records in which some text matches."""
    steps = []
    for note in notes.stream(namespace):
        if note.text != ERASED and matches(note.text):
            steps.append(_note_step(namespace, note))
    for summary in notes.summaries(namespace):
        if matches(summary.text):
            name = f"summary #{block_name(summary.block)}"
            steps.append((name, partial(write.drop_summaries, namespace, summary.block)))
    return steps + _record_steps(namespace, lambda record: any(map(matches, _texts_of(record))))


def steps_for_ids(namespace: OpenNamespace, ids: Collection[str]) -> list[ErasureStep]:
    """Return the steps for the notes and records that have these ids and are not erased yet."""
    if not ids:
        return []
    steps = []
    for item_id in sorted(ids):
        if kind_of(item_id) == "note" and item_id.isascii():  # The database may refuse other text.
            note = notes.with_id(namespace, item_id)
            if note and note.text != ERASED:
                steps.append(_note_step(namespace, note))
    return steps + _record_steps(namespace, lambda record: record.id in ids)


def steps_for_erased(namespace: OpenNamespace) -> list[ErasureStep]:
    """Return the steps for what another store derived from an erased ticket or fact before it heard of the erasure."""
    return _record_steps(namespace, lambda record: record.text == ERASED)


def cited_turns(namespace: OpenNamespace) -> set[int]:
    """Return the row ids of the turns that a fact, even an ended one, or a waiting ticket cites."""
    citing: list[Record] = []
    for home in queries.with_user(namespace):
        citing += records.listing(home, Fact)
    citing += records.listing(namespace, Ticket, live=True)
    rows = set()
    for record in citing:
        rows.update(_cited_rows(namespace, record))
    return rows


def erase_note(namespace: OpenNamespace, note: Note) -> None:
    """Erase a note's text and the summaries over it, and record an operation so that other stores do the same.

    The note keeps its number, so that blocks stay where they are, and its id, so that no import brings it back.
    """
    indexing.remove(namespace, [ref_of("note", row) for row in notes.rows_of(namespace, note.number)])
    notes.overwrite(namespace, note.number, ERASED)
    notes.drop_summaries_containing(namespace, range(note.number, note.number + 1))
    operations.record(namespace, "erase", "notes", ids=[note.id])


def erase_record(namespace: OpenNamespace, record: Record) -> None:
    """Erase a record's text and end it, and record an operation so that other stores do the same."""
    namespace.lock_for_writing()  # This may not be the namespace that the erasure began in, which is locked already.
    match record:
        case Entry():
            records.put(namespace, record._replace(text=ERASED, ended=record.ended or now()))
        case Fact():
            blank = record._replace(text=ERASED, why="", key=None, tags=(), evidence=(), files=())
            queries.put(namespace, blank._replace(ended=record.ended or now()))
        case Ticket():
            records.put(namespace, _blank_ticket(record))
        case _:
            assert_never(record)
    operations.record(namespace, "erase", "records", ids=[record.id])


def _blank_ticket(ticket: Ticket) -> Ticket:
    """Return the ticket with only the fields that hold no text. One that was waiting is now rejected."""
    return Ticket(
        id=ticket.id,
        text=ERASED,
        at=ticket.at,
        kind=ticket.kind,
        scope=ticket.scope,
        action=ticket.action,
        status="rejected" if ticket.live else ticket.status,
        reason="erased",
        fact=ticket.fact,
    )


def _note_step(namespace: OpenNamespace, note: Note) -> ErasureStep:
    return f"note #{note.number}", partial(erase_note, namespace, note)


def _record_steps(namespace: OpenNamespace, is_chosen: Callable[[Record], bool]) -> list[ErasureStep]:
    """Return the steps for the namespace's records that `is_chosen` picks, and for those that repeat their words."""
    reachable = _reachable_records(namespace)

    # A fact about the user counts as the namespace's own if one of the namespace's tickets led to it.
    facts_from_own_tickets = set()
    for home, record in reachable:
        if home is namespace and isinstance(record, Ticket):
            facts_from_own_tickets.add(record.fact)

    chosen_ids = set()
    for home, record in reachable:
        is_own = home is namespace or record.id in facts_from_own_tickets
        if is_own and is_chosen(record):
            chosen_ids.add(record.id)

    links = list(_links([stored.record for stored in reachable]))
    ids_to_erase = _with_linked(chosen_ids, links)
    steps: list[ErasureStep] = []
    for home, record in reachable:
        if record.id in ids_to_erase and record.text != ERASED:
            steps.append((record.id, partial(erase_record, home, record)))
    return steps


def _reachable_records(namespace: OpenNamespace) -> list[_Stored]:
    """Return every record that an erasure in this namespace may have to change.

    A fact about the user is in the namespace `user`, while its tickets are in the projects where it was said. So an
    erasure in a project reaches the facts of `user`, and one in `user` reaches the tickets of every project.
    """
    ticket_homes = [namespace]
    if namespace.name == USER:
        ticket_homes += [
            namespace.other(name) for row, name in namespace.visible_namespaces().items() if row != namespace.row
        ]
    found = []
    for home in queries.with_user(namespace):
        found += [_Stored(home, fact) for fact in records.listing(home, Fact)]
    for home in ticket_homes:
        found += [_Stored(home, ticket) for ticket in records.listing(home, Ticket)]
    found += [_Stored(namespace, entry) for entry in records.listing(namespace, Entry)]
    return found


def _links(all_records: list[Record]) -> Iterator[tuple[str, str]]:
    """Yield pairs of ids of records with the same words: if the first is erased, the second must be too."""
    for record in all_records:
        if isinstance(record, Ticket) and record.fact:
            yield record.fact, record.id
    facts = {record.id: record for record in all_records if isinstance(record, Fact)}
    for fact in facts.values():
        yield fact.ticket, fact.id
        conflict_ticket = make_id("ticket", fact.id)  # What the fact became, if it lost to another store's fact.
        yield conflict_ticket, fact.id
        yield fact.id, conflict_ticket
        replacement = facts.get(fact.replaced_by or "")
        if replacement and (fact.kind == "skill" or verdicts.repeats(fact, replacement)):
            yield replacement.id, fact.id


def _with_linked(ids: Iterable[str], links: list[tuple[str, str]]) -> set[str]:
    """Return these ids, and all that can be reached from them by following links from first to second."""
    reached = set(ids)
    while True:
        linked = {second for first, second in links if first in reached}
        if linked <= reached:
            return reached
        reached |= linked


def _texts_of(record: Record) -> list[str]:
    """Return every field of a record that may hold someone's words."""
    texts = [record.text]
    if isinstance(record, Ticket | Fact):
        texts += [record.why, record.key or "", *record.tags, *record.evidence]
    if isinstance(record, Ticket):
        texts.append(record.reason)
    return texts


def _cited_rows(namespace: OpenNamespace, record: Record) -> list[int]:
    """Return the row ids of the turns that a record cites as evidence or was proposed in."""
    if isinstance(record, Entry):
        return []
    citations = list(record.evidence)
    if isinstance(record, Ticket) and record.source:
        citations.append(record.source)
    rows = []
    for citation in citations:
        if parse_handle(citation):
            with suppress(FoldmemError):  # The turn may be in another namespace, or in none.
                rows += turns.rows_of_handle(namespace, citation)
    return rows
