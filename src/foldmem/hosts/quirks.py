"""How the hosts' hooks differ. Every hook loads this table, so it must not import the installers."""

import os
from collections.abc import Callable
from typing import NamedTuple

from foldmem.machine.settings import opencode_database


class Quirks(NamedTuple):
    """The ways in which a host's hooks can behave. The defaults are those of Claude Code and Codex."""

    # The brief, and the recovery after a compaction, are given with the next prompt.
    briefs_at_prompt: bool = False
    # What a hook injects between two prompts stays in the conversation. If not, the next prompt gets it again.
    keeps_text_between_prompts: bool = True
    # An event follows each compaction. If not, the transcript is read before each prompt, to find out about them.
    reports_compactions: bool = True
    # An event at a session's end means that its transcript is complete.
    reports_session_end: bool = True
    # A reply is in the transcript by the time of its event. If not, a later hook reads the transcript once more.
    writes_before_events: bool = True
    # A hook can add text before a tool runs. If not, advice about a command comes with its result.
    advises_before_calls: bool = True
    # Returns the path of the one file that holds all of the host's sessions, if it has such a file.
    shared_transcript: Callable[[], str] | None = None
    # Returns the path of a session's transcript, if not all events name it.
    transcript_of: Callable[[str], str] | None = None
    # The event for a prompt is also sent, with no text, after each round of tool calls.
    prompts_after_calls: bool = False
    # The text to inject stands under `hookSpecificOutput` in the answer. If not, it stands at the top.
    nests_answers: bool = True


def _copilot_transcript(session: str) -> str:
    from foldmem.readers.copilot import home

    return os.path.join(home(), "session-state", session, "events.jsonl")


QUIRKS = {
    "claude-code": Quirks(),
    "codex": Quirks(),
    "gemini": Quirks(
        briefs_at_prompt=True,  # It loses the user's first words if the hook at a session's start injects text.
        reports_compactions=False,
        advises_before_calls=False,
    ),
    "opencode": Quirks(
        briefs_at_prompt=True,  # It has no event for resuming a session.
        keeps_text_between_prompts=False,
        reports_session_end=False,
        advises_before_calls=False,
        shared_transcript=opencode_database,
    ),
    "qwen": Quirks(
        briefs_at_prompt=True,  # What is injected at a start goes into the system prompt, which a resume makes anew.
        keeps_text_between_prompts=False,
        advises_before_calls=False,
        prompts_after_calls=True,
    ),
    "copilot": Quirks(
        briefs_at_prompt=True,
        reports_compactions=False,
        reports_session_end=False,
        writes_before_events=False,
        transcript_of=_copilot_transcript,
        nests_answers=False,
    ),
    "pi": Quirks(advises_before_calls=False),
}
