"""Why a skill must wait for a person. It will be read as advice, so what a tool merely said must not get into it."""

import re

from foldmem.core.facts import Ticket
from foldmem.core.frames import without_frames
from foldmem.messages.text import as_text
from foldmem.skills.episodes import Episode

COPIED_WORDS = 7  # In a row.
_ADDRESS = r"(?i)\b(?:https?|ftp|ssh|git)://(?:[^\s/@]*@)?(?!localhost\b|127\.0\.0\.1\b)([\w.-]+\w)"
_DOWNLOAD_AND_RUN = r"\b(?:curl|wget)\b[^\n]*\|\s*(?:sudo )?(?:\w*sh|python\d?)\b"


def doubt(ticket: Ticket, episode: Episode) -> str | None:
    """Only its steps are looked at. The rest says that it quotes an error."""
    steps = ticket.text.partition("\n")[2].partition("\nTrap: ")[0]
    said = {role: _said(episode, role) for role in ("user", "assistant", "tool")}
    for risky in (*re.findall(_ADDRESS, steps), *re.findall(_DOWNLOAD_AND_RUN, steps)):
        if risky not in said["user"]:
            return "it has an address or a download that no person gave"
    if ticket.trust != "inferred":
        return None  # No model wrote it.
    own = f"{said['user']} {said['assistant']}"
    if any(" " in code and _spaced(code) not in own for code in re.findall(r"`([^`]+)`", steps)):
        return "it has a command that was not run"
    words = _spaced(re.sub(r"`[^`]+`", " ", steps)).lower().split()
    runs = (" ".join(words[at : at + COPIED_WORDS]) for at in range(len(words) - COPIED_WORDS + 1))
    output, asked = said["tool"].lower(), said["user"].lower()
    is_copied = any(run in output and run not in asked for run in runs)
    return "its steps repeat tool output, which no person gave" if is_copied else None


def _said(episode: Episode, role: str) -> str:
    """Of the agent, only its calls. A task that another agent set is nobody's word."""
    messages = (turn.message for turn in episode.turns if turn.role == role)
    if role == "assistant":
        messages = (message._replace(text="", thinking=()) for message in messages)
    return _spaced(" ".join(without_frames(as_text(m)) for m in messages if not (m.meta or {}).get("generated")))


def _spaced(text: str) -> str:
    return " ".join(text.split())
