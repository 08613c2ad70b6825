"""A message as the blocks in which it came, so that it can go back to its provider unchanged.

A `Message` holds each kind of content once: one text, its thinking, its calls and its attachments. Where that is not
the whole story, `meta["skeleton"]` has the rest: the order of the blocks, the length of each one's piece of the text,
and the provider's own fields. It repeats no content, and a reader that does not know it still has a whole message.

    {"shape": "anthropic", "blocks": [{"kind": "thinking"}, {"kind": "call", "fields": {"toolset_name": "browser"}}]}
"""

import json
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from foldmem.core.text import to_json
from foldmem.core.turns import Message

KEY = "skeleton"

# Whose fields the blocks have. "agent" is pydantic-ai's, and "" is for a message that has none.
Shape = Literal["", "chat", "responses", "anthropic", "gemini", "agent"]
Kind = Literal["text", "thinking", "call", "attachment", "unknown", "item", "envelope", "detail"]

IN_TEXT = ("text", "unknown", "item")  # The kinds of block that the message's text is made of.
_SHAPES = ("chat", "responses", "anthropic", "gemini", "agent")
_OLDER_KEYS = ("extra_content", "thinking", "calls")  # Where the first release kept providers' fields in `meta`.

_SIGNATURE_KEYS = ("signature", "thought_signature")
_ENCRYPTED_KEYS = ("encrypted_content", "encrypted_index", "encrypted_stdout")
_NO_FIELDS: dict[str, Any] = {}  # Blocks share it, so their fields are never changed in place.


class Block(NamedTuple):
    """One piece of a message.

    Attributes:
        kind: Beside the four kinds of content, there are four more. An `unknown` block, such as a server tool's, and
            an unknown `item` of OpenAI's Responses, are each a line of JSON in the text. An `envelope` has the fields
            of what encloses the blocks after it. A `detail` is one of OpenRouter's `reasoning_details`.
        value: A text, a `Thinking`, a `ToolCall`, an `Attachment`, the JSON of what is unknown, or a detail's text.
        fields: What else the provider gave with it, such as an id or a signature.
        gap: What separates it in the message's text from the block before.
    """

    kind: Kind
    value: Any = None
    fields: dict[str, Any] = _NO_FIELDS
    gap: str = "\n"
    citations: tuple[Any, ...] = ()

    @property
    def text(self) -> str:
        """The block's piece of the message's text, if it is of a kind that has one."""
        return str(self.value) if self.kind == "text" else to_json(self.value)

    def unsigned(self) -> "Block":
        """Return the block without its signatures, which no longer hold once its content has changed."""
        value = self.value
        if self.kind == "thinking":
            value = value._replace(signature="", encrypted=False)
        return self._replace(value=value, fields=without_keys(self.fields, _SIGNATURE_KEYS))


class Skeleton(NamedTuple):
    """A message's blocks in order, and whose fields they have."""

    shape: Shape
    blocks: list[Block]


def has_skeleton(message: Message) -> bool:
    """Say whether a skeleton is stored with the message. Most messages need none."""
    return message.meta is not None and KEY in message.meta


def skeleton_of(message: Message) -> Skeleton:
    """Return the message's blocks. With no skeleton, or one that does not fit, they are in the usual order."""
    meta = message.meta or {}
    if KEY not in meta:
        return _from_older_keys(message, meta)
    try:
        if meta[KEY]["shape"] in _SHAPES:
            return Skeleton(meta[KEY]["shape"], _filled(meta[KEY]["blocks"], message))
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError):
        pass  # A file can bring any `meta`, and other code can change a message's content.
    return Skeleton("", usual_blocks(message))


def usual_blocks(message: Message) -> list[Block]:
    """Return the message's content in the order that most replies have, with no provider's fields."""
    blocks = [Block("thinking", thought) for thought in message.thinking]
    if message.text:
        blocks.append(Block("text", message.text))
    blocks += [Block("attachment", attachment) for attachment in message.attachments]
    blocks += [Block("call", call) for call in message.tool_calls]
    return blocks


def with_blocks(message: Message, shape: Shape, blocks: Sequence[Block]) -> Message:
    """Return the message with these blocks as its content, and with a skeleton only if they need one."""
    meta = _meta_apart_from_blocks(message)
    for block in blocks:
        if block.citations:
            meta["citations"] = [*meta.get("citations", ()), *block.citations]
    message = message._replace(
        text=joined_text(blocks),
        thinking=_values(blocks, "thinking"),
        tool_calls=_values(blocks, "call"),
        attachments=_values(blocks, "attachment"),
    )
    if shape and not _is_usual(blocks, message):
        meta[KEY] = {"shape": shape, "blocks": _slots(blocks, message)}
    return message._replace(meta=meta or None)


def joined_text(blocks: Sequence[Block]) -> str:
    """Return the text that these blocks make."""
    pieces: list[str] = []
    for block in blocks:
        if block.kind in IN_TEXT:
            pieces += [block.gap, block.text]
    return "".join(pieces[1:])


def hidden_texts(message: Message) -> list[str]:
    """Return the signatures and encrypted reasoning that go back with the message, other than in its `thinking`."""
    if not has_skeleton(message):
        return []
    texts: list[str] = []
    for block in skeleton_of(message).blocks:
        texts += _opaque_values(block.fields)
    return texts


def is_opaque(holder: dict[str, Any], key: str) -> bool:
    """Say whether this field of a provider's object is a signature or is encrypted, so that no edit may touch it."""
    if not isinstance(holder[key], str):
        return False
    if key == "data":
        return holder.get("type") == "reasoning.encrypted"
    return key in _SIGNATURE_KEYS or key in _ENCRYPTED_KEYS


def without_opaque(value: Any) -> Any:
    """Return a JSON value without its signatures and encrypted fields."""
    return without_keys(value, _SIGNATURE_KEYS + _ENCRYPTED_KEYS)


def without_keys(value: Any, keys: Sequence[str]) -> Any:
    """Return a JSON value without these keys, at any depth."""
    if isinstance(value, dict):
        return {key: without_keys(item, keys) for key, item in value.items() if key not in keys}
    if isinstance(value, list):
        return [without_keys(item, keys) for item in value]
    return value


def _opaque_values(fields: dict[str, Any]) -> Iterator[str]:
    for key, value in fields.items():
        if isinstance(value, dict):
            yield from _opaque_values(value)
        elif is_opaque(fields, key):
            yield value


def _values(blocks: Sequence[Block], kind: Kind) -> tuple[Any, ...]:
    return tuple(block.value for block in blocks if block.kind == kind)


def _is_usual(blocks: Sequence[Block], message: Message) -> bool:
    comparable = [block._replace(gap="\n") for block in blocks]  # With one text, no gap is used.
    return [block for block in comparable if block != Block("text", "")] == usual_blocks(message)


def _meta_apart_from_blocks(message: Message) -> dict[str, Any]:
    """Return the message's `meta` without what its blocks hold. Their citations come after the message's own."""
    if not message.meta:
        return {}
    shape, blocks = skeleton_of(message)
    dropped = (KEY, *_OLDER_KEYS) if shape else (KEY,)
    meta = {key: value for key, value in message.meta.items() if key not in dropped}
    if cited := sum(len(block.citations) for block in blocks):
        own = meta.pop("citations")[:-cited]
        if own:
            meta["citations"] = own
    return meta


def _slots(blocks: Sequence[Block], message: Message) -> list[dict[str, Any]]:
    """Return the stored form of the blocks, which refers to the message for their content."""
    has_one_text = sum(block.kind in IN_TEXT for block in blocks) == 1
    slots = []
    for block in blocks:
        slot: dict[str, Any] = {"kind": block.kind}
        if block.kind in IN_TEXT and not has_one_text:
            slot["size"] = len(block.text)
            if block.gap != "\n":
                slot["gap"] = block.gap
        if block.kind == "detail" and block.value is not None:
            start = _first_thought(message).find(block.value)
            slot["text"] = [start, start + len(block.value)] if start >= 0 else block.value
        if block.citations:
            slot["citations"] = len(block.citations)
        if block.fields:
            slot["fields"] = block.fields
        slots.append(slot)
    return slots


def _filled(slots: list[dict[str, Any]], message: Message) -> list[Block]:
    """Return the blocks that these slots describe. Raise an error unless they use all of the message's content."""
    unused: dict[str, list[Any]] = {
        "thinking": list(message.thinking),
        "call": list(message.tool_calls),
        "attachment": list(message.attachments),
    }
    pieces = _pieces_of_text(slots, message.text)
    cited = sum(slot.get("citations", 0) for slot in slots)
    citations = (message.meta or {})["citations"][-cited:] if cited else []

    blocks = []
    for slot in slots:
        kind = slot["kind"]
        value: Any
        if kind == "text":
            value = pieces.pop(0)
        elif kind in IN_TEXT:
            value = {**json.loads(pieces.pop(0))}
        elif kind == "detail":
            value = _detail_text(slot.get("text"), message)
        elif kind == "envelope":
            value = None
        else:
            value = unused[kind].pop(0)
        own_citations = tuple(citations.pop(0) for _ in range(slot.get("citations", 0)))
        blocks.append(Block(kind, value, {**slot.get("fields", {})}, str(slot.get("gap", "\n")), own_citations))
    if any(unused.values()):
        raise ValueError("the skeleton leaves some content out")
    return blocks


def _pieces_of_text(slots: list[dict[str, Any]], text: str) -> list[str]:
    pieces: list[str] = []
    position = 0
    for slot in slots:
        if slot["kind"] not in IN_TEXT:
            continue
        if pieces:
            position += len(slot.get("gap", "\n"))
        end = position + slot.get("size", len(text))
        pieces.append(text[position:end])
        position = end
    if position != len(text):
        raise ValueError("the skeleton is of another text")
    return pieces


def _detail_text(stored: Any, message: Message) -> str | None:
    """Return a detail's text, which is stored as its place in the message's thinking if it is part of that."""
    if stored is None or isinstance(stored, str):
        return stored
    start, end = stored
    return _first_thought(message)[start:end]


def _first_thought(message: Message) -> str:
    return message.thinking[0].text if message.thinking else ""


def _from_older_keys(message: Message, meta: dict[str, Any]) -> Skeleton:
    """Return the blocks of a message with no skeleton, with any fields that the first release kept for them."""
    blocks = usual_blocks(message)
    if isinstance(meta.get("extra_content"), dict):  # Gemini's signatures in OpenAI's shape, by the id of the call.
        for index, block in enumerate(blocks):
            if block.kind == "call" and block.value.id in meta["extra_content"]:
                blocks[index] = block._replace(fields={"extra_content": meta["extra_content"][block.value.id]})
        return Skeleton("chat", blocks)
    if not meta.get("provider"):
        return Skeleton("", blocks)

    for kind, key in (("thinking", "thinking"), ("call", "calls")):  # The agent's: an id and details for each part.
        indexes = [index for index, block in enumerate(blocks) if block.kind == kind]
        pairs = meta[key] if isinstance(meta.get(key), list) else []
        for index, pair in zip(indexes, pairs, strict=False):
            match pair:
                case [part_id, details]:
                    blocks[index] = blocks[index]._replace(fields={"id": part_id, "provider_details": details})
    return Skeleton("agent", blocks)
