"""The records of agres 1.x: its sessions and turns, and its items, which are pins, decisions, notes and so on."""

from collections import defaultdict
from collections.abc import Iterator

from foldmem.core.facts import FactKind, Proposal, Ticket
from foldmem.core.fields import Fields, as_role, parse_json
from foldmem.core.ids import make_id
from foldmem.core.records import Pin, SessionState, Skipped
from foldmem.core.text import quoted
from foldmem.core.turns import Message
from foldmem.formats.archive import Record
from foldmem.readers import databases
from foldmem.readers.content import as_report, as_summary, join_lines
from foldmem.readers.foreign import FollowedSession, MovedEntry, MovedTurn, first_time, proposal, record_id
from foldmem.readers.lenient import listed, string

_NO_SESSION = "agres"  # For what was recorded outside any session.
_FORGOTTEN = "[forgotten]"
_LIVE_STATUSES = ("active", "accepted", "rejected", "open")  # A rejected decision holds: it says what not to do.
_FACT_KINDS: dict[str, FactKind] = {"decision": "decision", "note": "insight", "pin": "fact"}


def records(tables: databases.Tables) -> Iterator[Record]:
    """Yield the records of every table but the index of the code, which holds nothing that was said."""
    items = [row for row in tables.rows("items") if row["text"] != _FORGOTTEN]
    said: defaultdict[str, list[tuple[Fields, Message]]] = defaultdict(list)
    for row, message in _messages(tables, items):
        said[str(row.get("session_id") or _NO_SESSION)].append((row, message))
    sessions = {str(row["id"]): row for row in tables.rows("sessions")}
    for name in sessions | said:
        yield from _session(name, sessions.get(name, {}), said[name])

    keys = _keys(items)
    for row in items:
        if row["kind"] in ("task", "error"):
            yield _entry(row)
        elif row["kind"] == "pin" and row["status"] in _LIVE_STATUSES:
            yield Pin(record_id("pin", "agres 1", row, row["text"]), str(row["text"]), first_time(row, "created_at"))
        elif row["kind"] in _FACT_KINDS:
            yield _ticket(row, keys[row["id"]])
        elif row["kind"] != "handoff":
            yield Skipped(f"agres's item {quoted(row['text'])}, of the unknown kind {quoted(row['kind'])}")


def _messages(tables: databases.Tables, items: list[Fields]) -> Iterator[tuple[Fields, Message]]:
    """Yield each turn, fold and handoff with its row. A fold may hold the only copy of a command's output."""
    for row in tables.rows("turns"):
        yield row, Message(as_role(row["role"]), str(row["text"]))
    for row in tables.rows("folds"):
        text = join_lines(string(row.get(key)) for key in ("title", "summary", "body"))
        yield row, as_summary(Message("user", text)) if row.get("kind") == "span" else as_report(Message("user", text))
    for row in items:
        if row["kind"] == "handoff":
            yield row, Message("assistant", str(row["text"]), speaker="handoff")


def _session(name: str, row: Fields, said: list[tuple[Fields, Message]]) -> Iterator[Record]:
    turns = []
    head = None
    for source, message in sorted(said, key=lambda each: first_time(each[0], "created_at")):
        turn_id = make_id("turn", "agres 1", name, str(source["id"]), message.role, message.text)
        turns.append(MovedTurn(turn_id, name, first_time(source, "created_at"), message, head))
        head = turn_id
    times = [first_time(row, key) for key in ("started_at", "last_seen_at") if row.get(key)]
    times += [turn.at for turn in turns]
    if times:
        state: SessionState = "open" if row and not row.get("ended_at") else "ended"
        yield FollowedSession(name, min(times), max(times), string(row.get("title")), state, head=head)
        yield from turns


def _entry(row: Fields) -> MovedEntry:
    ended = None
    if row["status"] not in _LIVE_STATUSES:
        ended = first_time(row, "closed_at", "updated_at", "created_at")
    text = join_lines(string(row.get(key)) for key in ("text", "why", "close_note"))
    entry_id = record_id(row["kind"], "agres 1", row, row["text"])
    return MovedEntry(entry_id, text, first_time(row, "created_at"), row["kind"], row.get("session_id") or None, ended)


def _ticket(row: Fields, key: str) -> Proposal:
    """Return an item as a proposed fact. One that agres no longer holds is kept, as a rejected ticket."""
    text = str(row["text"])
    title = string(row.get("title")).rstrip("….")
    files = listed(parse_json(row.get("files") or "[]"))
    ticket = Ticket(
        record_id("ticket", "agres 1", row, text),
        text,
        first_time(row, "created_at"),
        _FACT_KINDS[row["kind"]],
        key=key,
        tags=tuple(str(tag) for tag in (title, *files) if str(tag) not in text),
        rejected=row["status"] == "rejected",
        why=string(row.get("why")),
        agent="agres",
        session=row.get("session_id") or None,
    )
    if row["status"] in _LIVE_STATUSES:
        return proposal(ticket)
    reason = f"in agres it was {row['status']}. {string(row.get('close_note'))}".strip(". ")
    return Proposal(ticket._replace(status="rejected", action="discard", reason=reason))


def _keys(items: list[Fields]) -> dict[object, str]:
    """Return a key for each item, by its id. It is that of the item which it replaced, so it replaces that here too."""
    keys: dict[object, str] = {}
    for row in items:  # Oldest first.
        key = keys.setdefault(row["id"], f"agres/{row['id']}@{row.get('created_at')}")
        if row.get("superseded_by"):
            keys.setdefault(row["superseded_by"], key)
    return keys
