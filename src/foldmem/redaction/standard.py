"""The standard level of redaction, which everything passes before the log stores it.

Hooks run it, so it loads only the standard library, compiles nothing on import, and takes linear time.
"""

from typing import Any

from foldmem.core.skeleton import Block, has_skeleton, is_opaque, joined_text, skeleton_of, usual_blocks, with_blocks
from foldmem.core.text import decode, encode
from foldmem.core.turns import Message
from foldmem.redaction import assignments, commands, connections, known_formats
from foldmem.redaction.rules import RuleSet, replace

_SHORTEST_TEXT_WITH_SECRET = len("a://b:c@d")

# In a provider's object, what a model or a tool wrote is under these keys. No field there passes for a signature.
_CONTENT_KEYS = ("input", "args", "arguments", "response", "output")
_PROVIDERS_KEYS = ("citations", "extra_content", "thinking", "calls")  # The keys of `meta` that hold such objects.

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
    """Return the message with its text, tool calls, thinking, attachment URLs, speaker and metadata redacted.

    A provider's signatures and encrypted content stay as they are, though parts of them may look like keys.
    """
    if message.speaker:
        message = message._replace(speaker=redact(message.speaker))
    if not has_skeleton(message) or not skeleton_of(message).shape:
        content = with_blocks(message._replace(meta=None), "", _redact_blocks(usual_blocks(message)))
        return content._replace(meta=_redact_meta(message.meta))

    shape, blocks = skeleton_of(message)
    bare = with_blocks(message, "", [])
    return with_blocks(bare._replace(meta=_redact_meta(bare.meta)), shape, _redact_blocks(_rejoined(blocks)))


def _redact_blocks(blocks: list[Block]) -> list[Block]:
    """Redact each block. A signature goes if its block has changed, and Claude's also if an earlier block has."""
    redacted = []
    any_changed = False
    for block in blocks:
        new = block._replace(
            value=_redact_value(block),
            fields=_redact_providers_json(block.fields),
            citations=tuple(map(_redact_providers_json, block.citations)),
        )
        any_changed = any_changed or new != block
        is_after_change = any_changed and block.kind == "thinking" and block.value.signature
        redacted.append(new.unsigned() if new.value != block.value or is_after_change else new)
    return redacted


def _redact_value(block: Block) -> Any:
    value = block.value
    match block.kind:
        case "text" | "detail":
            return value and redact(value)
        case "thinking":
            return value._replace(text=redact(value.text))
        case "call":
            return value._replace(input=_redact_json(value.input))
        case "attachment":
            return value._replace(url=redact(value.url))
    return _redact_providers_json(value)


def _rejoined(blocks: list[Block]) -> list[Block]:
    """Return the blocks with no secret split between two of them, as a stream or a citation may leave one."""
    texts = [block for block in blocks if block.kind == "text"]
    if len(texts) > 1 and _has_split_secret(texts):
        whole = texts[0]._replace(value=joined_text(texts)).unsigned()
        blocks = [whole if block is texts[0] else block for block in blocks]
        blocks = [block for block in blocks if block is whole or block.kind != "text"]
    details = [Block("text", block.value, gap="") for block in blocks if block.kind == "detail" and block.value]
    if len(details) > 1 and _has_split_secret(details):
        blocks = [block for block in blocks if not (block.kind == "detail" and block.value)]
    return blocks


def _has_split_secret(texts: list[Block]) -> bool:
    one_by_one = [block._replace(value=redact(block.value)) for block in texts]
    return redact(joined_text(texts)) != joined_text(one_by_one)


def _redact_meta(meta: dict[str, Any] | None) -> dict[str, Any] | None:
    if not meta:
        return meta
    redacted = {}
    for key, value in meta.items():
        redact_value = _redact_providers_json if key in _PROVIDERS_KEYS else _redact_json
        redacted[redact(key)] = redact_value(value, key)
    return redacted


def _redact_providers_json(value: Any, key: str = "") -> Any:
    """Redact a JSON value that a provider wants back, except its signatures and encrypted fields."""
    if isinstance(value, list):
        return [_redact_providers_json(item, key) for item in value]
    if not isinstance(value, dict) or key in _CONTENT_KEYS:
        return _redact_json(value, key)
    redacted = {}
    for name, item in value.items():
        redacted[redact(name)] = item if is_opaque(value, name) else _redact_providers_json(item, name)
    return redacted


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
