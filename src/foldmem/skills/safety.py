"""Deciding whether a person must review a skill before it is used.

A skill is read as advice. So text that only came from a tool, which anyone may have planted, must not get into one.
"""

import re

from foldmem.activity.person import typed_words
from foldmem.core.facts import Ticket
from foldmem.core.frames import without_frames
from foldmem.core.turns import Role
from foldmem.messages.text import as_text
from foldmem.skills.episodes import Episode

COPIED_WORDS = 7  # So many words in a row that match a tool's output were copied from it.

_REMOTE_HOST = r"(?i)\b(?:https?|ftp|ssh|git)://(?:[^\s/@]*@)?(?!localhost\b|127\.0\.0\.1\b)([\w.-]+\w)"
_DOWNLOAD_AND_RUN = r"\b(?:curl|wget)\b[^\n]*\|\s*(?:sudo )?(?:\w*sh|python\d?)\b"
_IN_BACKTICKS = r"`([^`]+)`"


def reason_for_review(ticket: Ticket, episode: Episode) -> str | None:
    """Return why the skill in this ticket must wait for a person, or None if it need not."""
    steps = _steps_of(ticket.text)
    hosts_and_downloads = re.findall(_REMOTE_HOST, steps) + re.findall(_DOWNLOAD_AND_RUN, steps)
    if ticket.trust != "inferred" and not hosts_and_downloads:
        return None
    user_text = _single_spaced(" ".join(typed_words(turn.message) for turn in episode.turns))
    if any(risky not in user_text for risky in hosts_and_downloads):
        return "it has an address or a download that no person gave"

    if ticket.trust != "inferred":
        return None  # No model wrote it, so its steps are what the agent did.
    if _has_unknown_command(steps, known=f"{user_text} {_text_from(episode, 'assistant')}"):
        return "it has a command that was not run"
    if _copies_tool_output(steps, _text_from(episode, "tool"), user_text):
        return "its steps repeat tool output, which no person gave"
    return None


def _steps_of(skill_text: str) -> str:
    """Return a skill without its first and last lines, which are not advice and which say that they quote an error."""
    _, _, after_when = skill_text.partition("\n")
    steps, _, _ = after_when.partition("\nTrap: ")
    return steps


def _has_unknown_command(steps: str, known: str) -> bool:
    for code in re.findall(_IN_BACKTICKS, steps):
        is_command = " " in code  # A single word is more likely the name of a file or a function.
        if is_command and _single_spaced(code) not in known:
            return True
    return False


def _copies_tool_output(steps: str, tool_text: str, user_text: str) -> bool:
    """Say whether the prose of the steps has a run of words that a tool returned and that the user did not write."""
    words = re.sub(_IN_BACKTICKS, " ", steps).lower().split()
    tool_text = tool_text.lower()
    user_text = user_text.lower()
    for start in range(len(words) - COPIED_WORDS + 1):
        phrase = " ".join(words[start : start + COPIED_WORDS])
        if phrase in tool_text and phrase not in user_text:
            return True
    return False


def _text_from(episode: Episode, role: Role) -> str:
    """Return everything that one role said in the episode. Of the assistant, only its tool calls count."""
    texts = []
    for turn in episode.turns:
        message = turn.message
        is_from_a_program = (message.meta or {}).get("generated")  # Such as a task that another agent set.
        if message.role != role or is_from_a_program:
            continue
        if role == "assistant":
            message = message._replace(text="", thinking=())
        texts.append(without_frames(as_text(message)))
    return _single_spaced(" ".join(texts))


def _single_spaced(text: str) -> str:
    return " ".join(text.split())
