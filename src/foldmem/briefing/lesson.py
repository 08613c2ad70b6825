"""One piece of advice about a tool call."""

from collections.abc import Iterable
from typing import NamedTuple

from foldmem.store.work_calls import Call

LAPSES_AFTER_SESSIONS = 5  # Once a command has been let run in so many sessions since, its refusal no longer holds.


class Lesson(NamedTuple):
    """What happened to an earlier call that was like this one."""

    handle: str  # The turn that answered the earlier call.
    heading: str
    text: str
    reason: str  # For `foldmem why`.
    sources: set[str]  # The turns that the text draws on.
    examples: set[str]  # The turns of all calls that teach the same. To tell or mute one is to tell or mute them all.


def turn_ids(calls: Iterable[Call]) -> set[str]:
    """Return the ids of the turns that made and answered these calls."""
    ids = set()
    for call in calls:
        ids.update([call.asked_id, call.answer_id or call.asked_id])
    return ids
