"""Results as an agent or a person reads them, the same from a command and from an MCP tool."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from foldmem.core.limits import NOTE_BYTES
from foldmem.core.records import Hit
from foldmem.core.reports import Unfolded
from foldmem.core.times import minute
from foldmem.display.pages import Framed, Part, framed

if TYPE_CHECKING:
    from foldmem.core.facts import Ticket
    from foldmem.core.notes import Line, Merge, SavedNote


def of_hits(hits: Sequence[Hit], with_namespace: bool) -> list[Part]:
    def origin(hit: Hit) -> str:
        source = f"{hit.speaker or hit.role} in {hit.session}" if hit.kind == "turn" else hit.kind
        return f"{hit.id} {minute(hit.at)} {source}" + f" of {hit.namespace}" * with_namespace

    return [Framed(origin(hit), hit.text) for hit in hits]


def of_unfolded(found: Unfolded) -> list[Part]:
    return [found.map] if found.map else [framed(turn) for turn in found.turns]


def of_notes(lines: "Sequence[Line]") -> list[Part]:
    return [Framed("notes, oldest first", "\n".join(map(str, lines)))] if lines else []


def of_note(note: "SavedNote") -> str:
    return (
        f"Not saved: #{note.number} of {note.at.date()} says the same." if note.repeat else f"Saved as #{note.number}."
    )


def of_merge(merge: "Merge | None", how: str) -> list[Part]:
    return (
        [*of_notes(merge.halves), f"Merge these two into one line of at most {NOTE_BYTES} bytes, and {how}"]
        if merge
        else []
    )


def of_ticket(ticket: "Ticket") -> str:
    if ticket.live:
        return f"Held for review: {ticket.reason}.\nA person can run: foldmem tickets accept {ticket.id}"
    outcome = (
        f"Remembered as {ticket.fact} ({ticket.trust})" if ticket.status == "accepted" else f"Rejected {ticket.id}"
    )
    return f"{outcome}: {ticket.reason}."
