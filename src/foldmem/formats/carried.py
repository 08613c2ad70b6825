"""Records as they are carried over from another tool's store."""

from datetime import datetime

from foldmem.core.errors import BadInput
from foldmem.core.facts import Proposal, Ticket
from foldmem.core.ids import make_id
from foldmem.core.times import EPOCH, parse_time
from foldmem.formats.fields import Fields
from foldmem.formats.memory_blocks import checked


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
