"""The standard level of redaction, which everything passes before the log stores it.

Hooks run it, so it loads only the standard library, compiles nothing on import, and takes linear time.
"""

from typing import Any

from foldmem.core.text import decode, encode
from foldmem.core.turns import Message, Thinking
from foldmem.redaction import assignments, commands, connections, known_formats
from foldmem.redaction.rules import RuleSet, replace

_SHORTEST_TEXT_WITH_SECRET = len("a://b:c@d")

_RULES = RuleSet(known_formats.PRIVATE_KEY, *assignments.STANDARD, *connections.STANDARD)
_COMMAND_RULES = RuleSet(*commands.STANDARD)


def redact(text: str, keep_lines: bool = False) -> str:
    """Return the text with `[redacted:KIND]` in place of all that is surely a secret.

    With `keep_lines`, every line keeps its number, even after a secret of several lines.
    """
    if len(text) < _SHORTEST_TEXT_WITH_SECRET:
        return text
    original = encode(text)

    spans = known_formats.find_prefixed_keys(original) + _RULES.find(original)
    data = replace(original, spans, keep_lines)
    # Commands come last, so that a key in one is marked with its own kind.
    data = replace(data, _COMMAND_RULES.find(data))

    if data == original:
        return text
    return decode(data)


def redact_message(message: Message) -> Message:
    """Return the message with its text, tool calls, thinking, attachment URLs, speaker and metadata redacted."""
    speaker = message.speaker
    if speaker:
        speaker = redact(speaker)
    return message._replace(
        text=redact(message.text),
        tool_calls=tuple(call._replace(input=_redact_json(call.input)) for call in message.tool_calls),
        thinking=tuple(map(_redact_thinking, message.thinking)),
        attachments=tuple(item._replace(url=redact(item.url)) for item in message.attachments),
        speaker=speaker,
        meta=_redact_json(message.meta),
    )


def _redact_thinking(thinking: Thinking) -> Thinking:
    text = redact(thinking.text)
    if text == thinking.text:
        return thinking
    return Thinking(text)  # Without the signature: a provider rejects one over changed text.


def _redact_json(value: Any, key: str = "") -> Any:
    """Redact every key and string in a JSON value. `key` is the key that the value stands under."""
    if isinstance(value, dict):
        return {redact(name): _redact_json(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_redact_json(item, key) for item in value]
    if not isinstance(value, str):
        return value

    # {"api_key": "…"} says as much as the text "api_key: …".
    label = f"{key}: "
    redacted = redact(label + value)
    if redacted.startswith(label):
        return redacted.removeprefix(label)
    return redact(value)
