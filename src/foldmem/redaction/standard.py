"""The standard level of redaction, which everything passes before the log stores it: a text, or a whole message."""

import codecs
from functools import lru_cache
from typing import Any

from foldmem.core.skeleton import Block, has_skeleton, is_opaque, joined_text, skeleton_of, usual_blocks, with_blocks
from foldmem.core.turns import Message
from foldmem.redaction.rules import replace
from foldmem.redaction.search import find_secrets

# In a provider's object, what a model or a tool wrote is under these keys. No field there passes for a signature.
_CONTENT_KEYS = ("input", "args", "arguments", "response", "output")
_PROVIDERS_KEYS = ("citations", "extra_content", "thinking", "calls", "original")  # Those of `meta` with such objects.
_MAX_CACHED = 200  # Characters.


def redact(text: str, keep_lines: bool = False) -> str:
    """Return the text with `[redacted:KIND]` in place of all that is surely a secret.

    With `keep_lines`, every line keeps its number, even after a secret of several lines.
    """
    spans = find_secrets(text)
    return replace(text, spans, keep_lines) if spans else text


def redact_message(message: Message) -> Message:
    """Return the message with its text, tool calls, thinking, attachments, speaker and metadata redacted.

    A provider's signatures and encrypted content stay as they are, though parts of them may look like keys.
    """
    if message.speaker:
        message = message._replace(speaker=redact(message.speaker))
    if not (has_skeleton(message) or message.thinking or message.attachments):  # Most messages, and nothing is signed.
        calls = tuple(call._replace(input=_redact_json(call.input)) for call in message.tool_calls)
        return message._replace(text=redact(message.text), tool_calls=calls, meta=_redact_meta(message.meta))
    if not has_skeleton(message) or not skeleton_of(message).shape:
        content = with_blocks(message._replace(meta=None), "", _redact_blocks(usual_blocks(message)))
        return content._replace(meta=_redact_meta(message.meta))

    shape, blocks = skeleton_of(message)
    if message.role == "tool":
        blocks = [_without_secrets_in_any_field(block) for block in blocks]
    bare = with_blocks(message, "", [])
    return with_blocks(bare._replace(meta=_redact_meta(bare.meta)), shape, _redact_blocks(_rejoined(blocks)))


def _without_secrets_in_any_field(block: Block) -> Block:
    """Redact a tool's own object. It may give its fields any names, and none of them is a provider's signature."""
    if block.kind != "unknown":
        return block
    return block._replace(value=_redact_json(block.value))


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
            return value._replace(url=redact(value.url), data=_redact_file(value.data))
    return _redact_providers_json(value)


def _redact_file(data: bytes) -> bytes:
    """Redact an attachment that is text, whatever its media type says. An image or a PDF stays as it is."""
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if not is_wide and (b"\0" in data or data.startswith(b"%PDF-")):
        return data
    encoding, errors = ("utf-16", "replace") if is_wide else ("utf-8", "surrogateescape")
    text = data.decode(encoding, errors)
    redacted = redact(text)
    return data if redacted == text else redacted.encode(encoding, errors)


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
        return _redact_list(value, key)
    if not isinstance(value, str):
        return value
    if len(value) <= _MAX_CACHED and len(key) <= _MAX_CACHED:
        return _redact_short_string(value, key)
    return _redact_string(value, key)


def _redact_list(items: list[Any], key: str) -> list[Any]:
    """Redact a list that may be a command's arguments, where a flag names the item after it."""
    redacted = []
    name = key
    for item in items:
        redacted.append(_redact_json(item, name))
        is_flag = isinstance(item, str) and item.startswith("--") and "=" not in item
        name = item if is_flag else key
    return redacted


def _redact_string(value: str, key: str) -> str:
    """Redact a string as if it were written after its key, since the key may say that it is a secret."""
    opening = f'{key}: "'
    redacted = redact(f'{opening}{value}"')
    if redacted.startswith(opening) and redacted.endswith('"'):
        return redacted[len(opening) : -1]
    return redact(value)


# The same paths, commands and models' names come up again and again.
_redact_short_string = lru_cache(maxsize=2_048)(_redact_string)
