"""Counting tokens.

The plain estimate is UTF-8 bytes divided by 4 and rounded up, plus 4 for each message. It is the same on every
machine, so packs and the totals that are stored with turns use it. A window has a `TokenCounter`, which may know more.
"""

from collections.abc import Callable
from math import ceil
from typing import NamedTuple

from foldmem.core.text import to_json, utf8_size
from foldmem.core.turns import Attachment, Message, Thinking

BYTES_PER_TOKEN = 4
TOKENS_PER_MESSAGE = 4
TOKENS_PER_ATTACHMENT = 1_600  # About what providers charge for a full-size image, however long its base64 is.

# A signature is the model's whole thinking, encrypted and in base64, plus about this much whatever its length.
_SIGNATURE_ENVELOPE_CHARS = 240
_BYTES_PER_BASE64_CHAR = 3 / 4

# The most images in a request. These are Anthropic's limits, which are the strictest of the large providers'.
_MAX_IMAGES = 100
_MAX_LARGE_IMAGES = 20


def _plain_measure(text: str) -> float:
    return utf8_size(text) / BYTES_PER_TOKEN


class Tokenizer(NamedTuple):
    """How a family of models counts a request, and how much its provider accepts in one.

    The defaults give the plain estimate, and the strictest limit among the large providers.
    """

    measure: Callable[[str], float] = _plain_measure
    prose_bytes_per_token: float = BYTES_PER_TOKEN  # For text that cannot be seen, or is not written yet.
    margin: float = 1  # `measure` errs both ways, and too low is the worse, so a window's counts are raised by this.
    tokens_per_message: int = TOKENS_PER_MESSAGE
    tokens_per_call: int = 0  # The markup around a tool call and its result.
    max_image_tokens: int = TOKENS_PER_ATTACHMENT
    max_request_bytes: int = 20_000_000


class TokenCounter(NamedTuple):
    """Counts tokens for one window. With its defaults, text counts as in the plain estimate.

    Hidden thinking and a PDF's pages always count. So do a provider's limits on a request's bytes and images: an
    attachment takes at least the share of the `budget` that it takes of either limit.
    """

    tokenizer: Tokenizer = Tokenizer()
    scale: float = 1  # Text counts this many times what the tokenizer says: its margin, and what usage has shown.
    budget: int = 0

    def text(self, text: str) -> int:
        """Return the tokens of a text."""
        return ceil(self.scale * self.tokenizer.measure(text))

    def message(self, message: Message) -> int:
        """Return the tokens that a message takes in a request."""
        measure = self.tokenizer.measure
        text, encrypted_chars = _readable_and_encrypted(message)
        tokens = measure(text) + encrypted_chars / self.tokenizer.prose_bytes_per_token
        tokens += self.tokenizer.tokens_per_message
        for call in message.tool_calls:
            tokens += measure(call.name) + measure(to_json(call.input)) + self.tokenizer.tokens_per_call
        for thought in message.thinking:
            tokens += self._thinking(thought)
        return ceil(self.scale * tokens) + sum(map(self._attachment, message.attachments))

    def _thinking(self, thought: Thinking) -> float:
        """Return the tokens of the whole thinking, which a provider counts even if it showed only a summary or none."""
        hidden_bytes: float = len(thought.signature)
        if not thought.encrypted:
            hidden_bytes = (hidden_bytes - _SIGNATURE_ENVELOPE_CHARS) * _BYTES_PER_BASE64_CHAR
        return max(self.tokenizer.measure(thought.text), hidden_bytes / self.tokenizer.prose_bytes_per_token)

    def _attachment(self, attachment: Attachment) -> int:
        from foldmem.core import media  # Few turns have attachments, and every hook loads this module.

        tokenizer = self.tokenizer
        tokens = max(TOKENS_PER_ATTACHMENT, media.tokens_of(attachment, tokenizer.measure, tokenizer.max_image_tokens))
        max_count = _MAX_LARGE_IMAGES if media.is_large_image(attachment) else _MAX_IMAGES
        base64_chars = len(attachment.data) / _BYTES_PER_BASE64_CHAR
        share_of_request = max(1 / max_count, base64_chars / tokenizer.max_request_bytes)
        return ceil(max(tokens, share_of_request * self.budget))


def _readable_and_encrypted(message: Message) -> tuple[str, int]:
    """Return a message's text without any encrypted fields, and the length of all that is encrypted, bar its thinking.

    A provider counts what it decrypts, such as reasoning or a search's results, in far fewer tokens than base64 takes.
    """
    if not message.meta:
        return message.text, 0
    from foldmem.core import skeleton  # Every hook loads this module.

    if not skeleton.has_skeleton(message):
        return message.text, 0
    blocks = skeleton.skeleton_of(message).blocks
    text = skeleton.joined_text([block._replace(value=skeleton.without_opaque(block.value)) for block in blocks])
    return text, len(message.text) - len(text) + sum(map(len, skeleton.hidden_texts(message)))


def text_tokens(text: str) -> int:
    """Return the plain estimate of the tokens in a text."""
    return ceil(utf8_size(text) / BYTES_PER_TOKEN)


def message_tokens(message: Message) -> int:
    """Return the plain estimate of the tokens in a message, with its tool calls, reasoning and attachments."""
    total_bytes = utf8_size(message.text)
    for call in message.tool_calls:
        total_bytes += utf8_size(call.name) + utf8_size(to_json(call.input))
    for thought in message.thinking:
        total_bytes += utf8_size(thought.signature if thought.encrypted else thought.text)
    return ceil(total_bytes / BYTES_PER_TOKEN) + TOKENS_PER_MESSAGE + TOKENS_PER_ATTACHMENT * len(message.attachments)
