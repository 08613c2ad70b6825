"""The reader of Pi's sessions: how to recognise one, and where they are kept."""

from typing import TYPE_CHECKING

from foldmem.readers import places
from foldmem.readers.base import AgentReader
from foldmem.readers.pi.session import PiParser, is_openclaws, is_session

if TYPE_CHECKING:
    from foldmem.readers.opening import Opening


def claims(opening: "Opening") -> bool:
    """Return whether the file is a session that Pi itself wrote."""
    return is_session(opening) and not is_openclaws(opening)


def home() -> str:
    """Return the folder in which Pi keeps its settings and history."""
    return places.folder_from("PI_CODING_AGENT_DIR", "~/.pi/agent")


def history() -> list[str]:
    """Return the path of each session."""
    return places.files_in(places.folder_from("PI_CODING_AGENT_SESSION_DIR", f"{home()}/sessions"), "**/*.jsonl")


READER = AgentReader("pi", claims, PiParser.read, history)
