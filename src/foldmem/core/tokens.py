"""The token estimate: UTF-8 bytes / 4, rounded up, plus 4 per message. Deterministic, and fair to CJK."""

from foldmem.core.text import size, to_json
from foldmem.core.turns import Message

BYTES_PER_TOKEN = 4
PER_MESSAGE = 4
PER_ATTACHMENT = 1_600  # About what providers charge for a full-size image, however long its base64 is.


def text_tokens(text: str) -> int:
    return -(-size(text) // BYTES_PER_TOKEN)


def message_tokens(message: Message) -> int:
    length = size(message.text)
    for call in message.tool_calls:
        length += size(call.name) + size(to_json(call.input))
    for thought in message.thinking:
        length += size(thought.signature if thought.encrypted else thought.text)
    return -(-length // BYTES_PER_TOKEN) + PER_MESSAGE + PER_ATTACHMENT * len(message.attachments)
