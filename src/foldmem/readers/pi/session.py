"""Parsing one of Pi's sessions: a header, and then a tree of entries in the order of their writing."""

from typing import TYPE_CHECKING

from foldmem.core.fields import Fields
from foldmem.readers.chat_parser import ChatParser
from foldmem.readers.lenient import mapping, short_name, string
from foldmem.readers.pi import messages

if TYPE_CHECKING:
    from foldmem.readers.opening import Opening

# The role of the message that an entry of each type stands for.
_SUMMARY_ROLES = {"compaction": "compactionSummary", "branch_summary": "branchSummary"}
_BOOKKEEPING = ("model_change", "thinking_level_change", "usage", "context_edit", "custom", "custom_message", "label")


class PiParser(ChatParser):
    """Parses a session. What lies off the way to the latest entry is marked as rewound."""

    host = "pi"

    def parse(self, row: Fields) -> None:
        """Take in the header or an entry."""
        kind = string(row.get("type"))
        self.remember_time(row.get("timestamp"))
        if kind == "session":
            self.remember(session=short_name(row.get("id")), folder=string(row.get("cwd")))
            return
        body = mapping(row.get("message"))
        self.follow(row.get("id"), row.get("parentId"), is_request=body.get("role") == "user")
        if kind == "message":
            self._parse_message(row, body)
        elif kind in _SUMMARY_ROLES:
            self._parse_message(row, row | {"role": _SUMMARY_ROLES[kind]})
        elif kind == "session_info":
            self.title = string(row.get("name")) or self.title
        elif kind not in _BOOKKEEPING:
            self.count_unknown(kind)

    def _parse_message(self, row: Fields, body: Fields) -> None:
        read = messages.read(body)
        if read is None:
            self.count_unknown(body.get("role") or "malformed row")
        else:
            self.add(self.source_id(row.get("id"), body.get("content") or body.get("summary")), read)


def is_session(opening: "Opening") -> bool:
    """Return whether the file's first row is the header of a session."""
    match next(opening.agent_rows, None):
        case {"type": "session", "id": str(), **header}:
            return not header.keys().isdisjoint({"version", "timestamp", "cwd"})
    return False


def is_openclaws(opening: "Opening") -> bool:
    """Return whether a session is OpenClaw's, which only the file's place or an entry's name can tell."""
    if ".openclaw" in opening.path or ".clawdbot" in opening.path:
        return True
    names = [string(row.get("customType")) for row in opening.agent_rows]
    return any(name.startswith(("openclaw", "model-snapshot")) for name in names)
