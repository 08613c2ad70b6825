"""Records as they are carried over from another tool's store."""

from datetime import datetime

from foldmem.core.errors import BadInput
from foldmem.core.facts import Proposal, Ticket
from foldmem.core.fields import Fields
from foldmem.core.ids import make_id
from foldmem.core.records import SessionInfo, Skipped
from foldmem.core.times import EPOCH, parse_time
from foldmem.formats.memory_blocks import checked


class Followed(SessionInfo):
    """A session whose head goes wherever its tool has put it, unless it went on here."""


class Division(Skipped):
    """One of the parts into which a tool divides its store. `what` is the parts' name, a colon and this one's."""


def when(fields: Fields, *keys: str) -> datetime:
    """The first of these times that the row has."""
    return next((parse_time(fields[key]) for key in keys if fields.get(key)), EPOCH)


def carried_id(kind: str, tool: str, fields: Fields, text: object) -> str:
    """Row numbers recur between two stores of one tool, so the text counts too."""
    return make_id(kind, tool, str(fields.get("id")), str(fields.get("session_id")), str(text))


def proposal(ticket: Ticket) -> Proposal:
    """One that cannot be a fact is kept all the same, as a rejected ticket."""
    try:
        return Proposal(checked(ticket))
    except BadInput as error:
        return Proposal(ticket._replace(status="rejected", action="discard", reason=str(error)))
