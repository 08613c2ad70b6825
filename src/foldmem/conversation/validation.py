"""The checks and the redaction that every message and label passes on its way into the log."""

from collections.abc import Callable

from foldmem.core.errors import BadInput
from foldmem.core.limits import JSON_DEPTH, LABEL_BYTES, MB, RECORD_BYTES, TURN_BYTES
from foldmem.core.text import quoted, to_json, utf8_size
from foldmem.core.turns import Message
from foldmem.redaction.standard import redact_message
from foldmem.store.open_namespace import OpenNamespace

MAX_PRIORITY = 1_000
_SCALAR_BYTES = 8  # What a number, a boolean or a null counts for at least.
_ITEM_BYTES = 4  # The quotation marks and the comma of an item in a list, however empty it is.
_MAX_NUMBER_BITS = 14_000  # Python neither writes nor reads a longer integer.
_MAX_ESCAPE_BYTES = 6  # In JSON, a control character takes so many.
_LINE_BYTES = RECORD_BYTES - TURN_BYTES // 2  # The rest is room for base64, which adds a third, and for names.


def check(message: Message, priority: int) -> int:
    """Return the message's size in bytes. Raise `BadInput` if it is malformed or past a limit."""
    if not isinstance(message.text, str):
        raise BadInput(f"a turn's text must be a string, not {quoted(message.text)}.")
    check_priority(priority)
    if message.tool_calls and message.role != "assistant":
        raise BadInput(f'a turn with tool calls must have the role "assistant", not "{message.role}".')
    total = _size(message, utf8_size)
    if total > TURN_BYTES:
        raise BadInput(f"this turn is over the limit of {TURN_BYTES // MB} MB. Split it.")
    if total * _MAX_ESCAPE_BYTES > _LINE_BYTES and _size(message, _escaped_size) > _LINE_BYTES:
        raise BadInput(
            f"written as JSON, this turn would be over the limit of {RECORD_BYTES // MB} MB, so it could not be "
            "exported or synced. Split it, or give binary data as an attachment."
        )
    return total


def check_priority(priority: int) -> None:
    """Raise `BadInput` unless this is a priority that a turn can have."""
    if type(priority) is not int or not 0 <= priority <= MAX_PRIORITY:
        raise BadInput(f"the priority is {quoted(priority)}. Use 0 (folds first) to 3 (never folds).")


def redacted_message(namespace: OpenNamespace, message: Message) -> Message:
    """Return the message with its secrets replaced, unless the settings switch redaction off."""
    return without_secrets(message) if namespace.settings.redact else message


def without_secrets(message: Message) -> Message:
    """Return the message with its secrets replaced.

    A secret's marker may be longer than the secret. Raise `BadInput` if that takes the message past a limit.
    """
    redacted = redact_message(message)
    if redacted == message:
        return message
    check(redacted, priority=0)
    return redacted


def checked_label(namespace: OpenNamespace, text: str, what: str) -> str:
    """Check and redact a short text, such as a goal, a reason or a pin. `what` names it in an error."""
    check_label(text, what)
    return namespace.redacted(text)


def check_label(text: str, what: str) -> None:
    """Raise `BadInput` if a goal, a reason, a pin or the like is too long. `what` names it in the error."""
    if utf8_size(text) > LABEL_BYTES:
        raise BadInput(f"the {what} is {utf8_size(text):,} bytes, over the limit of {LABEL_BYTES:,}. Shorten it.")


def _size(message: Message, size_of_text: Callable[[str], int]) -> int:
    total = size_of_text(message.text)
    for attachment in message.attachments:
        total += len(attachment.data) + size_of_text(attachment.url)
    for part in (*message.tool_calls, *message.thinking, message.meta, message.speaker, message.tool_call_id):
        if part:
            total += _json_size(part, JSON_DEPTH, size_of_text)
    return total


def _escaped_size(text: str) -> int:
    """Return how many bytes the text takes in JSON, without holding all of that at once."""
    pieces = (text[start : start + MB] for start in range(0, len(text), MB))
    return sum(len(to_json(piece).encode(errors="backslashreplace")) for piece in pieces)


def _json_size(value: object, depth_left: int, size_of_text: Callable[[str], int]) -> int:
    """Return about how many bytes the value holds. Raise `BadInput` if it is not JSON, or is nested too deeply."""
    if isinstance(value, str):
        return size_of_text(value)
    if isinstance(value, int) and value.bit_length() > _MAX_NUMBER_BITS:
        raise BadInput("this turn holds a number that is too long for JSON. Give it as text.")
    if value is None or isinstance(value, int | float):
        return max(_SCALAR_BYTES, len(repr(value)))
    if not depth_left:
        raise BadInput(f"this turn holds JSON nested more than {JSON_DEPTH} deep. Flatten it.")
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        value = [*value, *value.values()]
    if not isinstance(value, list | tuple):
        raise BadInput(f"this turn holds {quoted(value)}, which is not JSON. Convert it to text.")
    total = 0
    for item in value:
        total += _ITEM_BYTES + _json_size(item, depth_left - 1, size_of_text)
    return total
