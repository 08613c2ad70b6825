"""Putting messages together from what agents write, and marking those that no person typed."""

import re
from collections.abc import Iterable, Iterator

from foldmem.activity.person import typed_words
from foldmem.core.fields import Fields, IncomingMessage
from foldmem.core.frames import ADVICE_LABEL
from foldmem.core.limits import HOOK_TEXT_BYTES
from foldmem.core.turns import Message, ToolCall

# Copilot CLI introduces the frame with a line of its own, and Qwen Code escapes its brackets.
_ADVICE = (
    r'(?s)(?:\n\nTool "\w+" \w+\. Additional guidance[^\n]*\n<|\n<|\n\n&lt;)'
    rf"(foldmem-\w+) {ADVICE_LABEL}.*/\1(?:>|&gt;)\s*\Z"
)


def has_content(message: Message) -> bool:
    """Return whether a message has any text, tool call, thinking or attachment."""
    return bool(message.text.strip() or message.tool_calls or message.thinking or message.attachments)


def joined(first: Message, second: Message) -> Message:
    """Return the first message with the content of the second added after its own."""
    meta = (first.meta or {}) | (second.meta or {})
    return first._replace(
        text=join_lines((first.text, second.text)),
        tool_calls=first.tool_calls + second.tool_calls,
        thinking=first.thinking + second.thinking,
        attachments=first.attachments + second.attachments,
        meta=meta or None,
    )


def join_lines(texts: Iterable[str]) -> str:
    """Return the texts that are not empty, each on a new line."""
    return "\n".join(filter(None, texts))


def without_advice(text: str) -> str:
    """Return a command's output without the advice that foldmem's hook had the host add after it."""
    if ADVICE_LABEL not in text[-HOOK_TEXT_BYTES:]:
        return text
    return text[:-HOOK_TEXT_BYTES] + re.sub(_ADVICE, "", text[-HOOK_TEXT_BYTES:])


def as_task(message: Message) -> Message:
    """Mark a message in the user's name as a request that a program made, such as a sub-agent's task."""
    return message._replace(meta={"generated": True})


def as_report(message: Message) -> Message:
    """Mark a message in the user's name as the host's own report, which asks for nothing."""
    return message._replace(role="system", meta={"generated": True})


def as_summary(message: Message) -> Message:
    """Mark a message as the summary that a host made when it compacted its context."""
    return message._replace(role="assistant", meta={"compaction": True})


def with_quotations_marked(messages: Iterable[IncomingMessage]) -> Iterator[IncomingMessage]:
    """Yield the messages. Mark each result that looks like a person's answer, although its call asked them nothing."""
    calls: dict[str | None, ToolCall] = {}
    for incoming in messages:
        message = incoming.message
        calls.update({call.id: call for call in message.tool_calls})
        call = calls.get(message.tool_call_id)
        if call and typed_words(message) and not typed_words(message, call):
            incoming = incoming._replace(message=message._replace(meta={"generated": True}))
        yield incoming


def reply_meta(model: str | None, sent: int = 0, cached: int = 0, output: int = 0, **parts: int) -> Fields:
    """Return a reply's model and token counts, where known. The counts are those of `token_counts`."""
    meta: Fields = {}
    if model:
        meta["model"] = model
    if usage := token_counts(sent, cached, output, **parts):
        meta["usage"] = usage
    return meta


def token_counts(
    sent: int, cached: int, output: int, *, cache_write: int = 0, cache_write_1h: int = 0, thinking: int = 0
) -> Fields:
    """Return a request's `usage`, which is empty if nothing was counted.

    `sent` is the whole request. Of that, `cached` was read from a cache, and `cache_write` was written to one, of which
    `cache_write_1h` for an hour. `output` is the whole reply, and `thinking` a part of it.
    """
    if not (sent or cached or output):
        return {}
    parts = {"cache_write": cache_write, "cache_write_1h": cache_write_1h, "thinking": thinking}
    return {"input": sent, "cached": cached, "output": output} | {name: count for name, count in parts.items() if count}


def with_other_request(usage: Fields, other: Fields) -> Fields:
    """Return a reply's usage, with that of a request which left no turn of its own listed under `other_requests`."""
    return usage | {"other_requests": [*usage.get("other_requests", ()), other]}


def with_usage(message: Message, usage: Fields | None) -> Message:
    """Return the message with these token counts in place of its own, if there are any."""
    if not usage:
        return message
    return message._replace(meta=(message.meta or {}) | {"usage": usage})
