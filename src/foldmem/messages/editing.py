"""Changing a message's text or calls for a window, so that what is left of its skeleton is still valid."""

from collections.abc import Sequence

from foldmem.core.skeleton import IN_TEXT, Block, has_skeleton, skeleton_of, with_blocks
from foldmem.core.turns import Message, ToolCall
from foldmem.messages.parse_responses import BUILT_IN_CALLS
from foldmem.messages.thinking import without_unbound_reasoning


def with_text(message: Message, text: str) -> Message:
    """Return the message with this one text in place of all its texts and unknown blocks."""
    if not has_skeleton(message):
        return message._replace(text=text)
    kinds = [block.kind for block in skeleton_of(message).blocks if block.kind in IN_TEXT]
    if kinds not in ([], ["text"]):
        message = without_unbound_reasoning(message)  # It may be tied to a block that goes.

    shape, blocks = skeleton_of(message)
    place = _place_for_text(blocks)
    new = Block("text", text)
    if place < len(blocks) and _is_plain_text(blocks[place]):
        new = new._replace(fields=blocks[place].unsigned().fields)
    before = [block for block in blocks[:place] if block.kind not in IN_TEXT]
    after = [block for block in blocks[place:] if block.kind not in IN_TEXT]
    return with_blocks(message, shape, [*before, new, *after])


def with_text_before(message: Message, text: str) -> Message:
    """Return the message with this text at the start of its own."""
    if not has_skeleton(message):
        return message._replace(text=text + message.text)
    shape, blocks = skeleton_of(message)
    place = _place_for_text(blocks)
    if place < len(blocks) and _is_plain_text(blocks[place]):
        blocks[place] = blocks[place]._replace(value=text + blocks[place].value)
    else:
        blocks.insert(place, Block("text", text))
    return with_blocks(message, shape, blocks)


def with_calls(message: Message, calls: Sequence[ToolCall]) -> Message:
    """Return the message with these calls in place of its own, one for one. A changed call loses its signature."""
    if not has_skeleton(message):
        return message._replace(tool_calls=tuple(calls))
    shape, blocks = skeleton_of(message)
    places = [place for place, block in enumerate(blocks) if block.kind == "call"]
    loses_item = False
    for place, call in zip(places, calls, strict=True):
        block = blocks[place]
        if call == block.value:
            continue
        if str(block.fields.get("type")) in BUILT_IN_CALLS:  # Its input has a fixed form, and a function's has not.
            block = block._replace(fields={})
            loses_item = True
        blocks[place] = block._replace(value=call).unsigned()
    message = with_blocks(message, shape, blocks)
    return without_unbound_reasoning(message) if loses_item else message


def without_attachments(message: Message) -> Message:
    """Return the message without its attachments."""
    shape, blocks = skeleton_of(message)
    return with_blocks(message, shape, [block for block in blocks if block.kind != "attachment"])


def _place_for_text(blocks: list[Block]) -> int:
    """Return the index of the first text, or else of the first call, or else of the end."""
    kinds = [block.kind for block in blocks]
    if "text" in kinds:
        return kinds.index("text")
    return kinds.index("call") if "call" in kinds else len(blocks)


def _is_plain_text(block: Block) -> bool:
    return block.kind == "text" and block.fields.get("type") != "document"
