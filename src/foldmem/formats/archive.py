"""What `export` writes: a header, then every record of a namespace, one a line.

A turn's line is in the plain format, with its `parent` added. Other lines have a `type`.
"""

import re
from datetime import datetime
from functools import cache
from typing import Any, Literal, get_args, get_origin, get_type_hints

from foldmem.core.errors import BadInput
from foldmem.core.facts import Entry, Fact, Proposal, Ticket
from foldmem.core.fields import Fields, optional, required
from foldmem.core.ids import DIGITS
from foldmem.core.limits import LEAST_BUDGET, NAME_CHARS
from foldmem.core.notes import Note, Summary
from foldmem.core.records import Checkpoint, Operation, Pin, SessionInfo, Skipped
from foldmem.core.text import quoted, to_json
from foldmem.core.times import iso, parse_time
from foldmem.core.turns import Removal, Turn
from foldmem.formats.plain import read_turn, write_turn

Record = Turn | SessionInfo | Pin | Checkpoint | Operation | Note | Summary | Ticket | Fact | Entry | Proposal | Skipped

VERSION = 1
HEADER = to_json({"type": "foldmem", "version": VERSION})

_TYPES: dict[str, Any] = {"session": SessionInfo, "pin": Pin, "checkpoint": Checkpoint, "operation": Operation}
_TYPES |= {"note": Note, "summary": Summary, "ticket": Ticket, "fact": Fact, "entry": Entry}
_TRANSIENT = ("extract",)
_PROSE = ("text", "goal", "reason", "why", "key", "agent")
_DETAILS: dict[str, dict[str, type]] = {
    "skill-use": {"session": str, "after": int},
    "skill-outcome": {"use": str, "outcome": str},
}
_NAMES = {kind: name for name, kind in _TYPES.items()}


def write_record(record: Record) -> str:
    if isinstance(record, Turn):
        removal = {"removal": record.removal} if record.removal else {}
        record = record._replace(message=record.message.stub(record.removal)) if record.removal else record
        return to_json(write_turn(record) | {"parent": record.parent} | removal)
    kept = ((key, value) for key, value in record._asdict().items() if key not in _TRANSIENT)
    fields = {key: iso(value) if isinstance(value, datetime) else value for key, value in kept}
    return to_json({"type": _NAMES[type(record)]} | fields)


def is_header(fields: Fields) -> bool:
    if fields.get("type") != "foldmem":
        return False
    if required(fields, "version", int) > VERSION:
        raise BadInput("this export was written by a newer foldmem. Upgrade foldmem.")
    return True


def read_record(fields: Fields) -> Record:
    if "type" not in fields:
        return _turn(fields)
    if not (kind := _TYPES.get(required(fields, "type", str))):
        raise BadInput(f'"type" is {quoted(fields["type"])}. Use one of: {", ".join(_TYPES)}.')
    record: Record = kind(*(_field(fields, key, hint) for key, hint in _hints(kind)))
    check(record)
    return record


def check(record: Any) -> None:
    """Refuse a record that, once it was stored, could not be read, exported or synced."""
    kind: type = type(record)
    for key, hint in _hints(kind):
        value = getattr(record, key)
        if hint in (str, str | None) and value is not None and key not in _PROSE and not _is_name(value):
            raise BadInput(f'"{key}" is {quoted(value)}. Use a short name of printable characters.')
        if type(value) is int and not (LEAST_BUDGET if key == "context_size" else 0) <= value < 1 << 53:
            raise BadInput(f'"{key}" is {quoted(value)}, which is out of range.')
    if isinstance(record, Operation):
        if not (isinstance(ids := record.detail.get("ids", []), list) and all(map(_is_name, ids))):
            raise BadInput(f'"ids" is {quoted(ids)}. Use a list of names.')
        for key, wanted in _DETAILS.get(record.kind, {}).items():
            required(record.detail, key, wanted)
    elif not isinstance(record, SessionInfo | Summary):
        _checked_id(record.id, record.kind if isinstance(record, Entry) else _NAMES[kind])


def _is_name(value: object) -> bool:
    return isinstance(value, str) and value.isprintable() and len(value) <= 2 * NAME_CHARS


def _checked_id(value: str, kind: str) -> str:
    if not re.fullmatch(f"{kind}_[0-9a-f]{{{DIGITS}}}", value):
        raise BadInput(
            f"{quoted(value)} is not the id of a {kind}. Import what foldmem did not write from another file."
        )
    return value


@cache
def _hints(kind: type) -> list[tuple[str, Any]]:
    return [(key, hint) for key, hint in get_type_hints(kind).items() if key not in _TRANSIENT]


def _field(fields: Fields, key: str, hint: Any) -> object:
    if type(None) in get_args(hint):
        return None if fields.get(key) is None else _field(fields, key, get_args(hint)[0])
    if hint is datetime:
        return parse_time(required(fields, key, str))
    if get_origin(hint) is Literal:
        return _one_of(required(fields, key, str), key, hint)
    if get_origin(hint) is tuple:
        return tuple(map(str, required(fields, key, list)))
    return required(fields, key, get_origin(hint) or hint)


def _one_of(value: str, key: str, literal: object) -> Any:
    if value not in get_args(literal):
        raise BadInput(f'"{key}" is {quoted(value)}. Use one of: {", ".join(get_args(literal))}.')
    return value


def _turn(fields: Fields) -> Turn:
    turn_id, session = _checked_id(required(fields, "id", str), "turn"), required(fields, "session", str)
    parent, removal = optional(fields, "parent", str), optional(fields, "removal", str)
    said = read_turn({key: value for key, value in fields.items() if key not in ("parent", "removal")}, "")
    at = parse_time(required(fields, "at", str))
    gone = _one_of(removal, "removal", Removal) if removal else None
    return Turn(
        turn_id, session, at, said.message, parent and _checked_id(parent, "turn"), priority=said.priority, removal=gone
    )
