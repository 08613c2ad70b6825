"""The reader of OpenClaw's sessions. They are Pi's, in files or, since version 2026.8, as rows of a database."""

from collections.abc import Iterator

from foldmem.core.fields import Fields
from foldmem.readers import databases, places
from foldmem.readers.base import AgentReader, Batch
from foldmem.readers.lenient import parse_object, short_name, string
from foldmem.readers.opening import Opening
from foldmem.readers.pi.session import PiParser, is_openclaws, is_session
from foldmem.readers.whole_chats import seconds

_REMEDY = "Give OpenClaw's openclaw-agent.sqlite."
# A reset or a deletion renames a session's file. A checkpoint or a trajectory only repeats one.
_PATTERNS = ("sessions/*.jsonl", "sessions/*.jsonl.reset.*Z", "agent/openclaw-agent.sqlite")
_COPIES = (".checkpoint.", ".trajectory.")


class OpenClawParser(PiParser):
    """Parses a session."""

    host = "openclaw"


def claims(opening: Opening) -> bool:
    """Return whether the file is OpenClaw's database or one of its sessions."""
    return opening.has_columns({"transcript_events": "event_json"}) or (is_session(opening) and is_openclaws(opening))


def read(path: str, cursor: str | None, session: str | None, ended: bool) -> Iterator[Batch]:
    """Yield what is new in a file, or the whole of a session of the database if it has changed."""
    if not databases.is_database(path):
        yield from OpenClawParser.read(path, cursor, session, ended)
        return
    for name in [session] if session else _list_sessions(path) or ():
        with databases.snapshot(path, path, _REMEDY) as database:
            query = "SELECT * FROM transcript_events WHERE session_id = ? ORDER BY seq"
            events = database.execute(query, (name,)).fetchall()
        new_cursor = f"{len(events)} events"
        parser = OpenClawParser(path, {"session": short_name(name)})
        for event in events if new_cursor != cursor else ():
            parser.feed(_row_of(dict(event)))
        rewinds = parser.trail.rewinds() if parser.trail.is_rewound else None
        yield from parser.batches(new_cursor, new_cursor, rewinds)


def _row_of(event: Fields) -> Fields:
    """Return the row that an event holds. One of over a thousand bytes is compressed."""
    from foldmem.readers.compressed import unpack

    text = string(event.get("event_json"))
    if isinstance(event.get("event_zstd"), bytes):
        text = unpack(event["event_zstd"]).decode("utf-8", "replace")
    return parse_object(text) or {"type": "damaged event"}


def history() -> list[str]:
    """Return the path of each agent's database and sessions."""
    folder = places.folder_from("OPENCLAW_STATE_DIR", "~/.openclaw")
    paths = places.files_in(folder, *(f"agents/*/{pattern}" for pattern in _PATTERNS))
    return [path for path in paths if not any(mark in path for mark in _COPIES)]


def _list_sessions(path: str) -> dict[str, float] | None:
    if not databases.is_database(path):
        return None
    with databases.snapshot(path, path, _REMEDY) as database:
        rows = database.execute("SELECT session_id, max(created_at) FROM transcript_events GROUP BY session_id")
        return {str(session): seconds(changed) for session, changed in rows}


READER = AgentReader("openclaw", claims, read, history, list_sessions=_list_sessions, rarely_names_folder=True)
