"""Estimating tokens: UTF-8 bytes divided by 4 and rounded up, plus 4 for each message.

The estimate is the same on every machine and needs no tokeniser. Counting bytes, not characters, is fair to CJK text.
"""

from math import ceil

from foldmem.core.text import to_json, utf8_size
from foldmem.core.turns import Message

BYTES_PER_TOKEN = 4
TOKENS_PER_MESSAGE = 4
TOKENS_PER_ATTACHMENT = 1_600  # About what providers charge for a full-size image, however long its base64 is.


class TokenCounter:
    """Counts tokens for one window. This one gives the plain estimate, for when nothing is known of the model."""

    def text(self, text: str) -> int:
        """Return the tokens of a text."""
        return text_tokens(text)

    def message(self, message: Message) -> int:
        """Return the tokens that a message takes in a request."""
        return message_tokens(message)


def text_tokens(text: str) -> int:
    """Return the estimated number of tokens in a text."""
    return ceil(utf8_size(text) / BYTES_PER_TOKEN)


def message_tokens(message: Message) -> int:
    """Return the estimated number of tokens in a message, with its tool calls, reasoning and attachments."""
    total_bytes = utf8_size(message.text)
    for call in message.tool_calls:
        total_bytes += utf8_size(call.name) + utf8_size(to_json(call.input))
    for thought in message.thinking:
        total_bytes += utf8_size(thought.signature if thought.encrypted else thought.text)
    return ceil(total_bytes / BYTES_PER_TOKEN) + TOKENS_PER_MESSAGE + TOKENS_PER_ATTACHMENT * len(message.attachments)
