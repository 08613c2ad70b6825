"""What everything passes through on its way into the log: the limits, then redaction."""

from foldmem.core.errors import BadInput
from foldmem.core.limits import JSON_DEPTH, LABEL_BYTES, MB, TURN_BYTES
from foldmem.core.text import quoted, size
from foldmem.core.turns import Message
from foldmem.redaction.standard import redact_message
from foldmem.store.open_namespace import OpenNamespace

MOST_PRIORITY = 1_000


def check(message: Message, priority: int) -> int:
    """Refuse a message that is malformed or past a limit, or else return its size in bytes."""
    if not isinstance(message.text, str):
        raise BadInput(f"a turn's text must be a string, not {quoted(message.text)}.")
    if type(priority) is not int or not 0 <= priority <= MOST_PRIORITY:
        raise BadInput(f"the priority is {quoted(priority)}. Use 0 (folds first) to 3 (never folds).")
    if message.tool_calls and message.role != "assistant":
        raise BadInput(f'a turn with tool calls must have the role "assistant", not "{message.role}".')
    length = size(message.text) + sum(len(item.data) + len(item.url) for item in message.attachments)
    for part in (*message.tool_calls, *message.thinking, message.meta, message.speaker, message.tool_call_id):
        length += _json_size(part, JSON_DEPTH) if part else 0
    if length > TURN_BYTES:
        raise BadInput(f"this turn is over the limit of {TURN_BYTES // MB} MB. Split it.")
    return length


def cleaned(namespace: OpenNamespace, message: Message) -> Message:
    return redact_message(message) if namespace.settings.redact else message


def label(namespace: OpenNamespace, text: str, what: str) -> str:
    """A goal, a reason or a pin, fit to store."""
    check_label(text, what)
    return namespace.redacted(text)


def check_label(text: str, what: str) -> None:
    if size(text) > LABEL_BYTES:
        raise BadInput(f"the {what} is {size(text):,} bytes, over the limit of {LABEL_BYTES:,}. Shorten it.")


def _json_size(value: object, depth: int) -> int:
    if isinstance(value, str):
        return size(value)
    if value is None or isinstance(value, int | float):
        return 8
    if not depth:
        raise BadInput(f"this turn holds JSON nested more than {JSON_DEPTH} deep. Flatten it.")
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        value = [*value, *value.values()]
    if not isinstance(value, list | tuple):
        raise BadInput(f"this turn holds {quoted(value)}, which is not JSON. Convert it to text.")
    return sum([_json_size(item, depth - 1) for item in value])
