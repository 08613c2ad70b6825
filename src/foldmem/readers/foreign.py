"""What the readers of other memory tools' stores share: ids, times, and checks on the records that they make."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from foldmem.core.errors import BadInput
from foldmem.core.facts import Entry, Proposal, Ticket
from foldmem.core.fields import Fields, IncomingMessage
from foldmem.core.ids import make_id
from foldmem.core.records import SessionInfo, Skipped
from foldmem.core.times import EPOCH, parse_time
from foldmem.core.turns import Turn
from foldmem.formats import archive, memory_blocks
from foldmem.formats.archive import Record
from foldmem.readers.records import LocatedRecord

_CANNOT_IMPORT = "This version of the format cannot be imported."


class FollowedSession(SessionInfo):
    """A session whose head moves to wherever the other tool has put it, unless the session was continued here."""


class MovedTurn(Turn):
    """A turn that the other tool has given a new place, so that an earlier import may hold it under another id."""


class MovedEntry(Entry):
    """A task or an error that an earlier import may hold under another id."""


class Division(Skipped):
    """A notice that the other tool divides its store, as by repository. `what` reads like "agres's repos: shop"."""


def first_time(row: Fields, *keys: str) -> datetime:
    """Return the time under the first of these keys that the row has, or else the start of 1970."""
    for key in keys:
        if row.get(key):
            return parse_time(row[key])
    return EPOCH


def record_id(kind: str, tool: str, row: Fields, text: object) -> str:
    """Return the id for a record made from a row. Two stores of one tool reuse row numbers, so the text counts too."""
    return make_id(kind, tool, str(row.get("id")), str(row.get("session_id")), str(text))


def proposal(ticket: Ticket) -> Proposal:
    """Return the ticket as a proposal for the curator. One that cannot be a fact is kept, as a rejected ticket."""
    try:
        return Proposal(memory_blocks.checked(ticket))
    except BadInput as error:
        return Proposal(ticket._replace(status="rejected", action="discard", reason=str(error)))


def checked(records: Iterable[IncomingMessage | Record], shown_as: str) -> Iterator[LocatedRecord]:
    """Yield each record once it is known to be storable, and turn any failure to make one into a BadInput.

    This lets a reader index and convert the other tool's fields without checking each of them.
    """
    try:
        for record in records:
            if isinstance(record, Proposal):
                archive.check(record.ticket)
            elif not isinstance(record, IncomingMessage | Turn | Skipped):
                archive.check(record)
            yield shown_as, record
    except BadInput as error:
        if str(error).startswith(shown_as):
            raise
        raise BadInput(f"{shown_as}, {error}") from None
    except KeyError as error:
        raise BadInput(f"{shown_as}: a record has no field {error}. {_CANNOT_IMPORT}") from None
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise BadInput(f"{shown_as}: a record has a value of the wrong kind ({error}). {_CANNOT_IMPORT}") from None
