"""The format that `export` writes: a header line, then every record of a namespace, one a line.

A turn's line is in the plain transcript format, with its `parent` added. Any other line has a `type`, and the
fields of that type's class.
"""

import re
from collections.abc import Iterable
from datetime import datetime
from functools import cache
from typing import Any, Literal, get_args, get_origin, get_type_hints

from foldmem.core.errors import BadInput
from foldmem.core.facts import Entry, Fact, Proposal, Ticket
from foldmem.core.fields import Fields, optional, required
from foldmem.core.ids import ID_DIGITS
from foldmem.core.limits import MIN_BUDGET, NAME_CHARS
from foldmem.core.notes import Note, Summary
from foldmem.core.records import Checkpoint, Operation, Pin, SessionInfo, Skipped
from foldmem.core.text import quoted, to_json
from foldmem.core.times import format_iso, parse_time
from foldmem.core.turns import Removal, Turn
from foldmem.formats.plain import read_turn, write_turn

Record = Turn | SessionInfo | Pin | Checkpoint | Operation | Note | Summary | Ticket | Fact | Entry | Proposal | Skipped

VERSION = 2  # The newest that can be read, in an export or in a bundle.

_CLASSES: dict[str, Any] = {
    "session": SessionInfo,
    "pin": Pin,
    "checkpoint": Checkpoint,
    "operation": Operation,
    "note": Note,
    "summary": Summary,
    "ticket": Ticket,
    "fact": Fact,
    "entry": Entry,
}
_TYPE_NAMES = {record_class: name for name, record_class in _CLASSES.items()}

_UNSTORED_FIELDS = ("extract",)
_FREE_TEXT_FIELDS = ("text", "goal", "reason", "why", "key", "agent")  # Any other string is a name or an id.
_INTEGER_LIMIT = 1 << 53  # JavaScript, and so many JSON tools, round integers from here on.

# What an operation's detail must hold, by the operation's kind.
_REQUIRED_DETAILS: dict[str, dict[str, type]] = {
    "skill-use": {"session": str, "after": int},
    "skill-outcome": {"use": str, "outcome": str},
}


def version_for(records: Iterable[object]) -> int:
    """Return the oldest version that can hold these records, so that an older foldmem reads whatever it can."""
    has_metadata = any(isinstance(record, Entry) and record.kind == "metadata" for record in records)
    return 2 if has_metadata else 1


def write_header(version: int) -> str:
    """Return the first line of an export."""
    return to_json({"type": "foldmem", "version": version})


def write_record(record: Record) -> str:
    """Return the record as one line of JSON."""
    if isinstance(record, Turn):
        return to_json(_turn_fields(record))
    fields: dict[str, object] = {"type": _TYPE_NAMES[type(record)]}
    for key, value in record._asdict().items():
        if key not in _UNSTORED_FIELDS:
            fields[key] = format_iso(value) if isinstance(value, datetime) else value
    return to_json(fields)


def _turn_fields(turn: Turn) -> dict[str, object]:
    if not turn.removal:
        return write_turn(turn) | {"parent": turn.parent}
    stub = turn._replace(message=turn.message.stub(turn.removal))
    return write_turn(stub) | {"parent": turn.parent, "removal": turn.removal}


def is_header(fields: Fields) -> bool:
    """Return whether this line starts an export. Raise `BadInput` if the export's version is too new."""
    if fields.get("type") != "foldmem":
        return False
    if required(fields, "version", int) > VERSION:
        raise BadInput("this export was written by a newer foldmem. Upgrade foldmem.")
    return True


def read_record(fields: Fields) -> Record:
    """Parse and check any line of an export but the header."""
    if "type" not in fields:
        return _read_turn(fields)
    record_class = _CLASSES.get(required(fields, "type", str))
    if not record_class:
        raise BadInput(f'"type" is {quoted(fields["type"])}. Use one of: {", ".join(_CLASSES)}.')
    record: Record = record_class(*(_read_field(fields, key, hint) for key, hint in _stored_fields(record_class)))
    check(record)
    return record


def check(record: Any) -> None:
    """Refuse a record that, once it was stored, could not be read, exported or synced."""
    record_class: type = type(record)
    for key, hint in _stored_fields(record_class):
        _check_field(key, hint, getattr(record, key))
    if isinstance(record, Operation):
        _check_detail(record)
    elif isinstance(record, Entry):
        _checked_id(record.id, record.kind)
    elif not isinstance(record, SessionInfo | Summary):
        _checked_id(record.id, _TYPE_NAMES[record_class])


def _check_field(key: str, hint: Any, value: object) -> None:
    if value is None:
        return
    if hint in (str, str | None) and key not in _FREE_TEXT_FIELDS and not _is_name(value):
        raise BadInput(f'"{key}" is {quoted(value)}. Use a short name of printable characters.')
    minimum = MIN_BUDGET if key == "context_size" else 0
    if type(value) is int and not minimum <= value < _INTEGER_LIMIT:
        raise BadInput(f'"{key}" is {quoted(value)}, which is out of range.')


def _check_detail(operation: Operation) -> None:
    ids = operation.detail.get("ids", [])
    if not (isinstance(ids, list) and all(map(_is_name, ids))):
        raise BadInput(f'"ids" is {quoted(ids)}. Use a list of names.')
    for key, wanted in _REQUIRED_DETAILS.get(operation.kind, {}).items():
        required(operation.detail, key, wanted)


def _is_name(value: object) -> bool:
    return isinstance(value, str) and value.isprintable() and len(value) <= 2 * NAME_CHARS


def _checked_id(value: str, kind: str) -> str:
    if not re.fullmatch(f"{kind}_[0-9a-f]{{{ID_DIGITS}}}", value):
        raise BadInput(
            f"{quoted(value)} is not the id of a {kind}. Import what foldmem did not write from another file."
        )
    return value


@cache
def _stored_fields(record_class: type) -> list[tuple[str, Any]]:
    """Return the name and the type hint of each field that an export holds."""
    return [(key, hint) for key, hint in get_type_hints(record_class).items() if key not in _UNSTORED_FIELDS]


def _read_field(fields: Fields, key: str, hint: Any) -> object:
    """Return one field's value as its type hint describes it.

    pydantic could do this, but importing it takes longer than a whole `sync` or a small `import` does.
    """
    if type(None) in get_args(hint):
        if fields.get(key) is None:
            return None
        hint = get_args(hint)[0]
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


def _read_turn(fields: Fields) -> Turn:
    turn_id = _checked_id(required(fields, "id", str), "turn")
    session = required(fields, "session", str)
    parent = optional(fields, "parent", str)
    if parent:
        _checked_id(parent, "turn")
    removal = optional(fields, "removal", str)
    plain = read_turn({key: value for key, value in fields.items() if key not in ("parent", "removal")}, "")
    return Turn(
        turn_id,
        session,
        parse_time(required(fields, "at", str)),
        plain.message,
        parent,
        priority=plain.priority,
        removal=_one_of(removal, "removal", Removal) if removal else None,
    )
