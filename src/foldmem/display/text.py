"""Results as an agent or a person reads them, worded the same by a command and by an MCP tool."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from foldmem.core.frames import marks_suffix
from foldmem.core.limits import NOTE_BYTES
from foldmem.core.records import Hit
from foldmem.core.times import format_day
from foldmem.display.pages import Framed, Part, framed_record
from foldmem.machine import settings

if TYPE_CHECKING:  # Loading these would slow `search` or `note`.
    from foldmem.core.facts import Fact, Ticket
    from foldmem.core.notes import Merge, NoteLine, SavedNote


def format_hits(hits: Sequence[Hit], with_namespace: bool) -> list[Part]:
    """Return the text of each search hit, labelled with where it was found."""
    parts: list[Part] = []
    for hit in hits:
        source: str = hit.kind
        if hit.kind == "turn":
            source = f"{hit.speaker or hit.role} in {hit.session}"
        if with_namespace:
            source += f" of {hit.namespace}"
        parts.append(framed_record(hit, hit.text, source + marks_suffix(hit.marks)))
    return parts


def format_notes(lines: "Sequence[NoteLine]") -> list[Part]:
    """Return notes and summaries in one frame, a line each. With none, return an empty list."""
    if not lines:
        return []
    return [Framed("notes, oldest first", "\n".join(map(str, lines)))]


def format_saved_note(note: "SavedNote") -> str:
    """Say under which number a note was saved, or which earlier note it repeats."""
    if note.repeat:
        return f"Not saved: #{note.number} of {format_day(note.at, settings.load().zone)} says the same."
    return f"Saved as #{note.number}."


def format_summary_request(merge: "Merge | None", how_to_answer: str) -> list[Part]:
    """Return a request to summarise two notes or summaries in one line. If none is due, return an empty list."""
    if merge is None:
        return []
    request = f"Merge these two into one line of at most {NOTE_BYTES} bytes, and {how_to_answer}"
    return [*format_notes(merge.halves), request]


def format_nearest(facts: "Sequence[Fact]", how_to_replace: str) -> list[Part]:
    """Return the facts that are near a new one, for its writer to judge. With none, return an empty list."""
    if not facts:
        return []
    parts: list[Part] = ["These current facts are near it:"]
    for fact in facts:
        parts.append(framed_record(fact, str(fact), f"key {fact.key}" if fact.key else "fact"))
    return [*parts, f"If it makes one of them untrue, {how_to_replace}"]


def format_verdict(ticket: "Ticket") -> str:
    """Say whether a proposed fact was accepted, was rejected or waits for review, and why."""
    if ticket.live:
        return f"Held for review: {ticket.reason}.\nA person can run: foldmem tickets accept {ticket.id}"
    if ticket.status == "accepted":
        return f"Remembered as {ticket.fact} ({ticket.trust}): {ticket.reason}."
    return f"Rejected {ticket.id}: {ticket.reason}."
