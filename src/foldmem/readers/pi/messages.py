"""Making messages of Pi's. OpenClaw and indusagi's coding agent keep theirs in the same shape."""

from foldmem.core.fields import Fields
from foldmem.core.turns import Message
from foldmem.readers import blocks
from foldmem.readers.content import as_report, as_summary, reply_meta, token_counts, with_usage, without_advice
from foldmem.readers.lenient import mapping, number, string

# The roles of the system prompt, and of what an extension puts before the model.
_ADDED_ROLES = ("system", "custom", "hookMessage")


def read(fields: Fields) -> list[Message] | None:
    """Return the messages that one of Pi's makes, or None if its role is not known."""
    role = fields.get("role")
    content = fields.get("content")
    if role == "user":
        return [blocks.message_of("user", content)]
    if role == "assistant":
        reply = blocks.message_of("assistant", content)._replace(meta=reply_meta(string(fields.get("model"))) or None)
        return [with_usage(reply, _counts(fields))]
    if role == "toolResult":
        result = blocks.result_of(string(fields.get("toolCallId")) or "call_0", content, bool(fields.get("isError")))
        return [result._replace(text=without_advice(result.text))]
    if role == "bashExecution":  # The person ran it themselves.
        return [as_report(Message("user", f"!{string(fields.get('command'))}\n{string(fields.get('output'))}"))]
    if role == "compactionSummary":
        return [with_usage(as_summary(Message("user", string(fields.get("summary")))), _counts(fields))]
    if role == "branchSummary":
        return [as_report(Message("user", string(fields.get("summary"))))]
    if role in _ADDED_ROLES:
        return []
    return None


def _counts(fields: Fields) -> Fields:
    usage = mapping(fields.get("usage"))
    cached = number(usage.get("cacheRead"))
    written = number(usage.get("cacheWrite"))
    return token_counts(
        number(usage.get("input")) + cached + written,
        cached,
        number(usage.get("output")),
        cache_write=written,
        cache_write_1h=number(usage.get("cacheWrite1h")),
        thinking=number(usage.get("reasoning")),
    )
