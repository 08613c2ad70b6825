"""Putting a conversation together from values in any provider's shape, where one reply may take several values."""

from collections.abc import Callable

from foldmem.core.errors import BadInput
from foldmem.core.fields import Fields, as_fields, as_role, list_of_objects, optional
from foldmem.core.frames import without_frames
from foldmem.core.skeleton import Block, Shape, skeleton_of, with_blocks
from foldmem.core.text import quoted
from foldmem.core.turns import Attachment, Message, Thinking, ToolCall
from foldmem.messages import parse_gemini, parse_responses
from foldmem.messages.parts import as_json
from foldmem.messages.portable import split_system
from foldmem.messages.stand_ins import NO_RESULT, START
from foldmem.messages.usage import usage_meta

# How the labels of a window's own frames start. Another frame, such as a pack of recalled text, may be the caller's.
MAP_LABEL = "folded turns"
_WINDOW_LABELS = (MAP_LABEL, "pinned:", "tool output ")


class Conversation:
    """Collects messages. `read_message` parses a value that has a role and content."""

    def __init__(self, read_message: Callable[[object], list[Message]]) -> None:
        self._read_message = read_message
        self._messages: list[Message] = []
        self._open_shape: Shape = ""  # The shape of the last message, if it is a reply that later values may add to.

    def add(self, value: object) -> None:
        """Take in a message, an item, a content, or a provider's whole response. A `Message` is taken as it is."""
        if isinstance(value, Message):
            self._extend([_checked(value)], "")
            return
        fields = as_fields(value, "a message")
        count = len(self._messages)
        pieces = _reply_in_response(value, fields)
        if pieces is None:
            self._add_one(value)
        else:
            self._add_response(pieces)

        is_new_reply = len(self._messages) > count and self._messages[-1].role == "assistant"
        if is_new_reply and (usage := usage_meta(fields)):
            reply = self._messages[-1]
            self._messages[-1] = reply._replace(meta=(reply.meta or {}) | usage)

    def messages(self) -> list[Message]:
        """Return the messages so far, without what a window added to them."""
        own = [_without_window_frames(message) for message in self._messages if not _is_from_a_window(message)]
        system, rest = split_system(own)
        if len(rest) > 1 and rest[0] == Message("user", START) and rest[1].role == "assistant":
            return system + rest[1:]
        return own

    def _add_response(self, pieces: list[object]) -> None:
        """Add the reply in a whole response, which is joined to no other."""
        response = Conversation(self._read_message)
        for piece in pieces:
            response._add_one(piece)
        self._messages += response._messages
        self._open_shape = ""

    def _add_one(self, value: object) -> None:
        fields = as_fields(value, "a message")
        if parse_gemini.is_content(fields):
            self._extend(parse_gemini.read_content(as_fields(as_json(value), "a message")), "gemini")
        elif parse_responses.is_item(fields):
            self._extend([parse_responses.read_item(as_fields(as_json(value), "an item"))], "responses")
        else:
            messages = self._read_message(value)
            continues = self._open_shape == "responses" and _may_be_responses_text(messages[0])
            self._extend(messages, "responses" if continues else "")

    def _extend(self, messages: list[Message], shape: Shape) -> None:
        """Append the messages, or add them to the reply before them if they are more of it."""
        for message in messages:
            if message.role == "assistant" and self._is_open_to(shape):
                self._messages[-1] = _joined(self._messages[-1], message, shape)
            else:
                self._messages.append(message)
            self._open_shape = shape if message.role == "assistant" else ""

    def _is_open_to(self, shape: Shape) -> bool:
        if not shape or not self._messages:
            return False
        return shape == self._open_shape or (shape == "responses" and _may_be_responses_text(self._messages[-1]))


def _checked(message: Message) -> Message:
    """Return a message that the caller has made. Raise `BadInput` if a field is not of its type."""
    parts = [(message.tool_calls, ToolCall), (message.thinking, Thinking), (message.attachments, Attachment)]
    for values, kind in parts:
        if not all(isinstance(value, kind) for value in values):
            raise BadInput(f"{quoted(values)} must hold only values of foldmem.{kind.__name__}.")
    if not isinstance(message.text, str):
        raise BadInput(f"a turn's text must be a string, not {quoted(message.text)}.")
    return message._replace(role=as_role(message.role))


def _reply_in_response(value: object, fields: Fields) -> list[object] | None:
    """Return the values that make up the reply in a whole response, or None if this is no such response."""
    if "role" in fields:
        return None
    if "choices" in fields:
        return [choice.get("message") for choice in list_of_objects(fields, "choices")[:1]]
    if "candidates" in fields:
        candidates = list_of_objects(fields, "candidates")[:1]
        return [candidate["content"] for candidate in candidates if candidate.get("content")]
    if "output" in fields and "type" not in fields:
        return optional(as_fields(as_json(value), "a response"), "output", list) or []
    return None


def _may_be_responses_text(message: Message) -> bool:
    is_only_text = message.role == "assistant" and not (message.tool_calls or message.thinking)
    return is_only_text and skeleton_of(message).shape in ("", "responses")


def _joined(first: Message, second: Message, shape: Shape) -> Message:
    blocks = skeleton_of(first).blocks
    later = skeleton_of(second).blocks
    if shape == "gemini" and blocks and later and blocks[-1].kind == later[0].kind == "text":
        later[0] = later[0]._replace(gap="")  # These are the chunks of a stream.
    return with_blocks(first, shape, blocks + later)


def _is_from_a_window(message: Message) -> bool:
    """Say whether the message is a stand-in for a result, or holds nothing but frames that foldmem itself wrote."""
    if message.role == "tool":
        return message.text == NO_RESULT
    if message.role == "assistant" or "</foldmem-" not in message.text:
        return False
    return not without_frames(message.text).strip()


def _without_window_frames(message: Message) -> Message:
    """Return the message without a window's frames, which some shapes join to the user's or the system's words."""
    if message.role not in ("system", "user") or "</foldmem-" not in message.text:
        return message
    shape, blocks = skeleton_of(message)
    has_map = _is_frame(blocks[0], MAP_LABEL)  # The frames that follow it are the window's too.
    own = [block for block in blocks if not _is_frame(block, "" if has_map else _WINDOW_LABELS)]
    return with_blocks(message, shape, [_without_pins(block) for block in own])


def _is_frame(block: Block, label_starts: str | tuple[str, ...]) -> bool:
    if block.kind != "text" or not block.value.startswith("<foldmem-"):
        return False
    label = block.value.partition(" ")[2]
    return label.startswith(label_starts) and not without_frames(block.value)


def _without_pins(block: Block) -> Block:
    """Return a system prompt without the pins that follow it."""
    if block.kind != "text":
        return block
    prompt, separator, rest = block.value.partition("\n\n<foldmem-")
    if separator and _is_frame(Block("text", f"<foldmem-{rest}"), _WINDOW_LABELS):
        return block._replace(value=prompt)
    return block
