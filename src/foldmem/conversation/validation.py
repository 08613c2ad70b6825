"""The checks and the redaction that every message and label passes on its way into the log."""

from foldmem.core.errors import BadInput
from foldmem.core.limits import JSON_DEPTH, LABEL_BYTES, MB, TURN_BYTES
from foldmem.core.text import quoted, utf8_size
from foldmem.core.turns import Message
from foldmem.redaction.standard import redact_message
from foldmem.store.open_namespace import OpenNamespace

MAX_PRIORITY = 1_000
_SCALAR_BYTES = 8  # What a number, a boolean or a null counts for.


def check(message: Message, priority: int) -> int:
    """Return the message's size in bytes. Raise `BadInput` if it is malformed or past a limit."""
    if not isinstance(message.text, str):
        raise BadInput(f"a turn's text must be a string, not {quoted(message.text)}.")
    if type(priority) is not int or not 0 <= priority <= MAX_PRIORITY:
        raise BadInput(f"the priority is {quoted(priority)}. Use 0 (folds first) to 3 (never folds).")
    if message.tool_calls and message.role != "assistant":
        raise BadInput(f'a turn with tool calls must have the role "assistant", not "{message.role}".')
    total = utf8_size(message.text)
    for attachment in message.attachments:
        total += len(attachment.data) + len(attachment.url)
    for part in (*message.tool_calls, *message.thinking, message.meta, message.speaker, message.tool_call_id):
        if part:
            total += _json_size(part, JSON_DEPTH)
    if total > TURN_BYTES:
        raise BadInput(f"this turn is over the limit of {TURN_BYTES // MB} MB. Split it.")
    return total


def redacted_message(namespace: OpenNamespace, message: Message) -> Message:
    """Return the message with its secrets replaced, unless the settings switch redaction off."""
    return redact_message(message) if namespace.settings.redact else message


def checked_label(namespace: OpenNamespace, text: str, what: str) -> str:
    """Check and redact a short text, such as a goal, a reason or a pin. `what` names it in an error."""
    check_label(text, what)
    return namespace.redacted(text)


def check_label(text: str, what: str) -> None:
    """Raise `BadInput` if a goal, a reason, a pin or the like is too long. `what` names it in the error."""
    if utf8_size(text) > LABEL_BYTES:
        raise BadInput(f"the {what} is {utf8_size(text):,} bytes, over the limit of {LABEL_BYTES:,}. Shorten it.")


def _json_size(value: object, depth_left: int) -> int:
    """Return about how many bytes the value holds. Raise `BadInput` if it is not JSON, or is nested too deeply."""
    if isinstance(value, str):
        return utf8_size(value)
    if value is None or isinstance(value, int | float):
        return _SCALAR_BYTES
    if not depth_left:
        raise BadInput(f"this turn holds JSON nested more than {JSON_DEPTH} deep. Flatten it.")
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        value = [*value, *value.values()]
    if not isinstance(value, list | tuple):
        raise BadInput(f"this turn holds {quoted(value)}, which is not JSON. Convert it to text.")
    total = 0
    for item in value:
        total += _json_size(item, depth_left - 1)
    return total
