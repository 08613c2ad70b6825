"""Thinking that is bound to its prefix: a signature of Claude covers the system prompt, tools and earlier messages.

Once any of those has changed, the thinking must be left out. Other providers' reasoning is not bound, and must stay.
"""

from foldmem.core.turns import Message


def has_bound_thinking(message: Message) -> bool:
    """Say whether the message has thinking that is valid only while all before it stays the same."""
    provider = (message.meta or {}).get("provider") or "anthropic"  # Only the agent's replies name theirs.
    return provider == "anthropic" and any(thought.signature for thought in message.thinking)


def without_bound_thinking(message: Message) -> Message:
    """Return the message without the thinking that is bound to its prefix."""
    if not has_bound_thinking(message):
        return message
    return message._replace(thinking=())
