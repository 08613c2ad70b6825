"""Writing an attachment for any provider: as base64, or as a line of text where it cannot be sent."""

from binascii import b2a_base64

from foldmem.core.turns import Attachment, Message

MEDIA_TYPE_CHARS = 80  # A media type comes from the caller, and may be of any length.


def base64_of(attachment: Attachment) -> str:
    """Return the attachment's bytes in base64."""
    return b2a_base64(attachment.data, newline=False).decode()


def placeholder(attachment: Attachment) -> str:
    """Return the line that stands for an attachment which the provider would not accept."""
    return f"[an attachment of type {attachment.media_type[:MEDIA_TYPE_CHARS]} cannot be shown here]"


def text_with_placeholders(message: Message) -> str:
    """Return the message's text, followed by a placeholder line for each of its attachments."""
    return "\n".join([message.text, *map(placeholder, message.attachments)])
