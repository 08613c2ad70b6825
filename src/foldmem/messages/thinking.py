"""Leaving a reply's reasoning out, without making the rest of it invalid.

Claude's thinking is bound to its prefix: its signature covers the system prompt, the tools and all earlier messages.
Once any of those has changed, it must be left out. Other providers' reasoning is not bound, and stays while it fits.
"""

from collections.abc import Sequence

from foldmem.core.skeleton import Block, has_skeleton, hidden_texts, skeleton_of, with_blocks, without_opaque
from foldmem.core.turns import Message, Thinking


def has_bound_thinking(message: Message) -> bool:
    """Say whether the message has thinking that is valid only while all before it stays the same."""
    if not has_skeleton(message) and not any(thought.signature for thought in message.thinking):
        return False
    if is_from_anthropic(message):
        return any(thought.signature for thought in message.thinking)
    return any(map(_is_claudes_through_openrouter, skeleton_of(message).blocks))


def without_bound_thinking(message: Message) -> Message:
    """Return the message without the thinking that is bound to its prefix."""
    if not has_bound_thinking(message):
        return message
    shape, blocks = skeleton_of(message)
    return with_blocks(message, shape, [block for block in blocks if block.kind not in ("thinking", "detail")])


def must_go_back_whole(message: Message) -> bool:
    """Say whether a clip would cost the reply more than text: it has bound thinking, or a server tool's blocks."""
    if has_bound_thinking(message):
        return True
    if message.role != "assistant" or not has_skeleton(message):
        return False
    return any(block.kind in ("unknown", "item") for block in skeleton_of(message).blocks)


def is_from_anthropic(message: Message) -> bool:
    """Say whether any signature in the message's `thinking` is one for Anthropic's own API."""
    shape = skeleton_of(message).shape
    if shape == "agent":
        return (message.meta or {}).get("provider") == "anthropic"
    return shape in ("", "anthropic")


def without_gaps_in_thinking(messages: Sequence[Message]) -> list[Message]:
    """Leave out bound thinking up to the last reply in which some has lost its signature, as to redaction.

    Claude accepts thinking that is missing from the start of a conversation, but not from the middle.
    """
    for end in range(len(messages), 0, -1):
        last = messages[end - 1]
        if any(not thought.signature for thought in last.thinking) and is_from_anthropic(last):
            return [*map(without_bound_thinking, messages[:end]), *messages[end:]]
    return list(messages)


def unbound_reasoning_chars(message: Message) -> int:
    """Return the size of what `without_unbound_reasoning` would take out."""
    if has_bound_thinking(message):
        return 0
    chars = sum(max(len(thought.text), len(thought.signature)) for thought in message.thinking)
    if has_skeleton(message):
        chars += sum(map(len, hidden_texts(message)))
    return chars


def without_unbound_reasoning(message: Message) -> Message:
    """Return the message without other providers' reasoning. Bound thinking stays, since a gap in it is an error."""
    if has_bound_thinking(message):
        return message
    shape, blocks = skeleton_of(message)
    kept = []
    for block in blocks:
        if block.kind == "thinking" and block.fields.get("key") == "reasoning_content":
            kept.append(block._replace(value=Thinking("")))  # DeepSeek wants the field, and accepts it empty.
        elif block.kind not in ("thinking", "detail") and block.fields.get("type") != "reasoning":
            fields = without_opaque(block.fields)
            fields.pop("id", None)  # OpenAI refuses an item that has its id and lacks the reasoning before it.
            kept.append(block._replace(fields=fields))
    return with_blocks(message, shape, kept)


def _is_claudes_through_openrouter(block: Block) -> bool:
    details = block.fields if block.kind == "detail" else block.fields.get("provider_details")
    return isinstance(details, dict) and str(details.get("format")).startswith("anthropic")
