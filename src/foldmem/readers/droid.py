"""The reader of Factory Droid's sessions: a header, and then messages in Anthropic's shape."""

from typing import TYPE_CHECKING

from foldmem.core.fields import Fields, as_role
from foldmem.core.turns import Message
from foldmem.readers import blocks, places
from foldmem.readers.base import AgentReader
from foldmem.readers.chat_parser import ChatParser
from foldmem.readers.content import as_summary
from foldmem.readers.lenient import mapping, short_name, string

if TYPE_CHECKING:
    from foldmem.readers.opening import Opening

_BOOKKEEPING = ("todo_state", "agent_turn_outcome", "session_end")


class DroidParser(ChatParser):
    """Parses a session."""

    host = "droid"

    def parse(self, row: Fields) -> None:
        """Take in a row of any type."""
        kind = row.get("type")
        self.remember_time(row.get("timestamp"))
        if kind == "session_start":
            self.remember(session=short_name(row.get("id")), folder=string(row.get("cwd")))
            self.title = string(row.get("sessionTitle")) or None
        elif kind == "message":
            body = mapping(row.get("message")) or row
            role = as_role(body.get("role"))
            messages = blocks.messages_in(role, body.get("content"), ("system-reminder",) if role == "user" else ())
            self.add(self.source_id(row.get("id"), body), messages)
        elif kind == "compaction_state":
            summary = Message("user", string(row.get("summaryText")))
            self.add(self.source_id(row.get("id"), summary.text), [as_summary(summary)])
        elif kind not in _BOOKKEEPING:
            self.count_unknown(kind)


def claims(opening: "Opening") -> bool:
    """Return whether the file starts with the header of a session."""
    match next(opening.agent_rows, None):
        case {"type": "session_start", "id": str()}:
            return True
    return False


def history() -> list[str]:
    """Return the path of each session."""
    return places.files_in(places.folder_from("FACTORY_HOME_OVERRIDE", "~"), ".factory/sessions/**/*.jsonl")


READER = AgentReader("droid", claims, DroidParser.read, history, rarely_names_folder=True)
