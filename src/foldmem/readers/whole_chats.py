"""Reading the sessions of an agent that rewrites them, so that they cannot be followed as they grow.

Such a session is read whole whenever it has changed. Its messages keep their ids, so only the new ones are stored.
"""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from foldmem.core.errors import BadInput
from foldmem.core.fields import Fields, IncomingMessage, errors_located_at, parse_json
from foldmem.core.turns import Message
from foldmem.formats.text_files import open_text, whole_text
from foldmem.readers.base import AgentReader, Batch, Rewinds, SessionDetails
from foldmem.readers.content import has_content
from foldmem.readers.lenient import mapping, parse_object, short_name, string, timestamp
from foldmem.readers.opening import Opening
from foldmem.readers.source_ids import checksum

Parse = Callable[[str, str | None, bool], Iterable["Chat"]]  # From a path, a session in it, and whether it has ended.


class Chat:
    """One session, as its messages are added. Until a time is given, they have the time of the file's last change."""

    def __init__(self, host: str, path: str, session: object, folder: object = None, title: object = None) -> None:
        name = short_name(session) or short_name(os.path.splitext(os.path.basename(path))[0])
        self.details = SessionDetails(host, name, folder=string(folder) or None, title=string(title) or None)
        self.messages: list[IncomingMessage] = []
        self.rewound: list[str] = []
        self._at = datetime.fromtimestamp(os.path.getmtime(path), UTC)
        self._unknown: Counter[str] = Counter()
        self._repeats: Counter[str] = Counter()
        self._last_checksum = ""

    def work_for(self, parent: object) -> None:
        """Make this the session of a sub-agent of that one, if one is named."""
        self.details = self.details._replace(parent=short_name(parent) or None)

    def remember_time(self, value: object) -> None:
        """Give this time to the messages that follow, if it is one."""
        self._at = timestamp(value) or self._at

    def count_unknown(self, kind: object) -> None:
        """Count a row of this kind as one that could not be read."""
        self._unknown[short_name(kind) or "malformed row"] += 1

    def add(self, written: object, messages: Iterable[Message]) -> None:
        """Add the messages that were made of `written`: an id of the agent's, or else the content as it wrote it.

        Their ids come from that, from what came just before, and from how often both have been seen. So they hold
        when the agent deletes other messages, and a person who says "yes" twice has said it twice.
        """
        own_checksum = checksum(written)
        key = self._last_checksum + own_checksum
        self._last_checksum = own_checksum
        self._repeats[key] += 1
        for message in messages:
            if message.role == "tool" or has_content(message):
                self._add(f"{self.details.session}:{key}:{self._repeats[key]}", message)

    def _add(self, row_id: str, message: Message) -> None:
        source_id = f"{row_id}/{message.role}/{message.tool_call_id or ''}"
        self.messages.append(IncomingMessage(self.details.session, message, self._at, source_id))
        meta = mapping(message.meta)
        if meta.get("model"):
            self.details = self.details._replace(model=meta["model"])
        if meta.get("usage"):
            self.details = self.details._replace(used_tokens=meta["usage"]["input"] + meta["usage"]["output"])

    def batch(self, cursor: str) -> Batch:
        """Return all of the session as one batch."""
        rewinds = Rewinds(self.rewound, []) if self.rewound else None
        return Batch(self.details, self.messages, cursor, dict(self._unknown), rewinds)


def whole_reader(
    name: str,
    claims: Callable[[Opening], bool],
    parse: Parse,
    history: Callable[[], Iterable[str]],
    list_sessions: Callable[[str], dict[str, float] | None] | None = None,
    session_version: Callable[[str, str], object] | None = None,
) -> AgentReader:
    """Return the reader of an agent whose sessions `parse` gives.

    For a database of many sessions, `session_version` gives a value that changes whenever one of them does.
    """

    def read(path: str, cursor: str | None, session: str | None, ended: bool) -> Iterator[Batch]:
        version = session_version(path, session) if session and session_version else _version(path)
        new_cursor = checksum([version, ended])
        if new_cursor == cursor:
            return
        batch = None
        for chat in parse(path, session, ended):
            if batch:
                yield batch
            batch = chat.batch(cursor or "")
        if batch:
            yield batch._replace(cursor=new_cursor)  # Only the last of a file's sessions moves the cursor.

    # Most of these agents record the folder outside the session's file, so a copy of it names none.
    return AgentReader(
        name, claims, read, history, list_sessions=list_sessions, undo_deletes_messages=True, rarely_names_folder=True
    )


def document_at(path: str) -> Any:
    """Return the JSON value that is the whole file. Raise BadInput if there is none."""
    with open_text(path) as file:
        text = whole_text(file, path)
    with errors_located_at(path):
        return parse_json(text)


def side_document(path: str, *steps: str) -> Any:
    """Return the JSON in the file that these steps lead to from a transcript's folder, or None if there is none."""
    try:
        return document_at(os.path.join(os.path.dirname(os.path.abspath(path)), *steps))
    except (OSError, BadInput):
        return None


def rows_at(path: str) -> Iterator[Fields]:
    """Yield the object on each line that is not blank, or an empty one for a whole line that holds anything else."""
    with open(path, encoding="utf-8", errors="replace") as file:
        for line in file:
            row = parse_object(line)
            if row is not None or (line.strip("\ufeff \t\n") and line.endswith("\n")):
                yield row or {}


def seconds(value: object) -> float:
    """Return the seconds since 1970 of the time that a text or a number gives, or 0 if it gives none."""
    at = timestamp(value)
    return at.timestamp() if at else 0


def _version(path: str) -> tuple[int, int]:
    """Return what changes whenever a file does."""
    status = os.stat(path)
    return status.st_mtime_ns, status.st_size
