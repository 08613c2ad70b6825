"""Describing an earlier session, or a reply in it, in a line."""

import re
from collections.abc import Sequence

from foldmem.briefing.withheld import Withheld
from foldmem.core.frames import without_frames
from foldmem.core.text import one_line
from foldmem.core.times import format_day
from foldmem.core.titles import says_enough
from foldmem.core.turns import Turn
from foldmem.store import work_sessions
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.work_sessions import SessionWork

TITLE_BYTES = 70
NAME_BYTES = 60  # Of a branch or a session.

_ENDINGS = {
    "committed": "committed",
    "answered": "finished",
    "asked": "ended on a question",
    "failing": "ended with a check failing",
    "interrupted": "interrupted",
    "unanswered": "stopped midway",
}

_READ_CHARS = 4_000  # A reply's conclusion is looked for only this far.
_CODE_TABLE_OR_HEADING = r"(?ms)^ *```.*?(?:^ *```|\Z)|^ *[|#][^\n]*|^ *-{3,}$"
_EMPTY_OPENING = (
    r"(?i)\A(?:\s*(?:perfect|great|excellent|good|sure|done|fixed|ok|okay|got it|all|everything|[\w ]{0,25} complete)"
    r"\b[^.!:\n]{0,30}[.!](?=\s))+"
)
_ANNOUNCEMENT = r"\b(?:Here's|Here is|Here are|Let me|To summari[sz]e|Summary|(?:Files|Changes)\b)[^.:\n]{0,60}:(?=\s)"


def session_heading(namespace: OpenNamespace, session: SessionWork, branch: str | None) -> str:
    """Return a session's handle, when and where it ran, and how it ended. `branch` is the current one."""
    heading = f"{session.handle} {place(namespace, session, branch)}"
    return f"{heading}, {_ENDINGS[session.ending]}" if session.ending in _ENDINGS else heading


def place(namespace: OpenNamespace, session: SessionWork, branch: str | None) -> str:
    """Return a session's last day and its branch. `branch` is the current one."""
    details = [day(namespace, session)]
    if not session.host:  # A person chose this name. A host's is a long number.
        details.append(f"session {one_line(session.name, NAME_BYTES)}")
    if session.branch:
        details.append("this branch" if session.branch == branch else f"on {one_line(session.branch, NAME_BYTES)}")
    return " ".join(details)


def day(namespace: OpenNamespace, session: SessionWork) -> str:
    """Return the date on which a session was last active."""
    return format_day(session.last_active, namespace.settings.zone)


def is_telling(session: SessionWork) -> bool:
    """Return whether a session was about something, as one that a person named or began with a sentence is."""
    return not session.host or says_enough(session.title)


def title(withheld: Withheld, session: SessionWork) -> str | None:
    """Return what a session was about, or None if all that would say so is withheld."""
    if not withheld.ids and not withheld.repeats_blocked(session.title):
        return one_line(without_memory_blocks(session.title), TITLE_BYTES)
    requests = work_sessions.requests(withheld.namespace, session_rows=[session.row])
    # A host's session has its first request as its goal, and the goal may be the title.
    is_goal_withheld = bool(requests) and requests[0].id in withheld.ids
    if not is_goal_withheld and withheld.allows(session.title_id, session.title):
        return one_line(without_memory_blocks(session.title), TITLE_BYTES)
    for request in requests:
        if request.gist and withheld.allows(request.id, request.text):
            return one_line(request.gist, TITLE_BYTES)
    return None


def conclusion(withheld: Withheld, reply: Turn, max_bytes: int) -> str:
    """Return the start of what a reply says in prose, past openings such as "Done!". Return "" if it is withheld."""
    text = without_memory_blocks(without_frames(reply.text))
    if reply.removal or not withheld.allows(reply.id, text):
        return ""
    prose = re.sub(_CODE_TABLE_OR_HEADING, "", text[:_READ_CHARS]).replace("**", "").replace("`", "")
    substance = re.sub(_EMPTY_OPENING, "", re.sub(_ANNOUNCEMENT, "", prose).rstrip())
    return one_line(substance.lstrip("-* \n") or prose, max_bytes)


def changed_files(shown: Sequence[str], count: int) -> str:
    """Return the line under a session that names some of the `count` files that it changed, or "" for none."""
    if not shown:
        return ""
    others = f" (+{count - len(shown)})" if count > len(shown) else ""
    paths = ", ".join(" ".join(path.split()) for path in shown)
    return f"\n changed {paths}{others}"


def without_memory_blocks(text: str) -> str:
    """Return the text without the memories that it proposes, which are the curator's to judge."""
    if "memory" not in text.lower():
        return text
    from foldmem.formats.memory_blocks import without_blocks  # Its pattern is slow to compile.

    return without_blocks(text)
