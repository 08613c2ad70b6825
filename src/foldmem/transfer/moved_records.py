"""Recognising the turns and entries that another tool has moved, so that importing it again stores none twice.

agres numbers its rows anew when it is upgraded, and orager repeats its last turns after each summary.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator

from foldmem.core.facts import Entry
from foldmem.core.turns import Turn
from foldmem.formats.bundles import Block
from foldmem.readers.foreign import FollowedSession, MovedEntry, MovedTurn
from foldmem.store import records, sessions, turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.transfer.merge_order import Part
from foldmem.transfer.validation import Checked


def with_stored_ids(namespace: OpenNamespace, part: Part) -> Iterator[Checked | Block]:
    """Yield the records, with the id that a moved one has here wherever it is named."""
    stored_ids = part.order.stored_ids
    for record in part.records:
        if isinstance(record, Turn | Entry):
            stored_ids[record.id] = record.id
    moved = [record for record in part.records if isinstance(record, MovedTurn | MovedEntry)]
    if moved:
        with namespace.read():
            _match(namespace, moved, stored_ids)

    for record in part.records:
        if isinstance(record, Turn):
            parent = record.parent and stored_ids[record.parent]
            yield Turn(*record._replace(id=stored_ids[record.id], parent=parent))
        elif isinstance(record, Entry):
            yield Entry(*record._replace(id=stored_ids[record.id]))
        elif isinstance(record, FollowedSession):
            yield record._replace(head=record.head and stored_ids[record.head])
        else:
            yield record


def _match(namespace: OpenNamespace, moved: list[MovedTurn | MovedEntry], stored_ids: dict[str, str]) -> None:
    """Pair each moved record that is not here with a stored one that says the same, and that nothing else names."""
    stored: list[Turn | Entry] = list(records.listing(namespace, Entry))
    for name in {record.session for record in moved if isinstance(record, Turn)}:
        session = sessions.find(namespace, name)
        if session:
            stored += [turn for _, turn in turns.stream(namespace, turns.path(namespace, session.position))]

    named = set(stored_ids.values())
    spare_ids: defaultdict[Hashable, list[str]] = defaultdict(list)
    for candidate in stored:
        if candidate.id not in named:
            is_removed = isinstance(candidate, Turn) and candidate.removal
            spare_ids[_place(candidate), None if is_removed else candidate.text.strip()].append(candidate.id)

    known = {candidate.id for candidate in stored} | turns.known_ids(namespace, [record.id for record in moved])
    for record in moved:
        if spare_ids and record.id not in known:
            text = namespace.redacted(record.text).strip()
            # A turn that was erased has no text to compare, and must not come back under a new id.
            same = spare_ids.get((_place(record), text)) or spare_ids.get((_place(record), None))
            if same:
                stored_ids[record.id] = same.pop(0)


def _place(record: Turn | Entry) -> Hashable:
    """Return what stays the same when a record is moved, apart from its text."""
    second = record.at.replace(microsecond=0)
    if isinstance(record, Entry):
        return record.session, second, record.kind
    return record.session, second, record.role, record.tool_call_id, *(call.id for call in record.tool_calls)
