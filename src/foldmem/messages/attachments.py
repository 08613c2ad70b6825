"""Writing an attachment for any provider: as base64, or as a line of text where it cannot be sent."""

from binascii import b2a_base64
from collections.abc import Iterable
from contextlib import suppress

from foldmem.core.errors import BadInput
from foldmem.core.fields import from_base64
from foldmem.core.skeleton import Block, has_skeleton, skeleton_of, with_blocks
from foldmem.core.turns import Attachment, Message
from foldmem.messages.parts import read_file

MEDIA_TYPE_CHARS = 80  # A media type comes from the caller, and may be of any length.
# What both OpenAI and Anthropic accept. The type of an image at a URL is not known.
IMAGE_TYPES = ("image/jpeg", "image/png", "image/gif", "image/webp", "image/*")


def base64_of(attachment: Attachment) -> str:
    """Return the attachment's bytes in base64."""
    return b2a_base64(attachment.data, newline=False).decode()


def url_of(attachment: Attachment) -> str:
    """Return the attachment's URL, or a `data:` URL with its bytes."""
    return attachment.url or f"data:{attachment.media_type};base64,{base64_of(attachment)}"


def placeholder(attachment: Attachment) -> str:
    """Return the line that stands for an attachment which the provider would not accept."""
    return f"[an attachment of type {attachment.media_type[:MEDIA_TYPE_CHARS]} cannot be shown here]"


def text_with_placeholders(text: str, attachments: Iterable[Attachment]) -> str:
    """Return the text, followed by a placeholder line for each attachment."""
    return "\n".join(filter(None, [text, *map(placeholder, attachments)]))


def with_files_decoded(message: Message) -> Message:
    """Return the message with OpenAI's inline files as attachments that hold their bytes.

    The log has a file in bare base64 as a URL, and an `input_file` as an unknown block. Turns' ids depend on that.
    """
    if message.role != "user" or not (message.attachments or has_skeleton(message)):
        return message
    shape, blocks = skeleton_of(message)
    decoded = [_decoded(block) for block in blocks]
    return message if decoded == blocks else with_blocks(message, shape, decoded)


def _decoded(block: Block) -> Block:
    with suppress(BadInput):
        if block.kind == "unknown":
            block = read_file(block.value) or block
        if block.kind == "attachment" and block.value.url and ":" not in block.value.url:
            return block._replace(value=Attachment(block.value.media_type, from_base64(block.value.url)))
    return block
