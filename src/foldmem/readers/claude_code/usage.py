"""Reading the token counts of one of Claude Code's replies."""

from foldmem.core.fields import Fields
from foldmem.readers.content import token_counts, with_other_request
from foldmem.readers.lenient import mapping, mappings, number


def usage_of(body: Fields) -> Fields:
    """Return the counts in a row's message. The provider reports a compaction that it made itself beside them."""
    reported = mapping(body.get("usage"))
    usage = _counts(reported)
    for step in mappings(reported.get("iterations")):
        if step.get("type") == "compaction":
            usage = with_other_request(usage, _counts(step))
    return usage


def _counts(usage: Fields) -> Fields:
    cached = number(usage.get("cache_read_input_tokens"))
    written = number(usage.get("cache_creation_input_tokens"))
    return token_counts(
        number(usage.get("input_tokens")) + written + cached,
        cached,
        number(usage.get("output_tokens")),
        cache_write=written,
        cache_write_1h=number(mapping(usage.get("cache_creation")).get("ephemeral_1h_input_tokens")),
        thinking=number(mapping(usage.get("output_tokens_details")).get("thinking_tokens")),
    )
