"""Build the user's message from a prompt and the files that come with it."""

import mimetypes
from collections.abc import Sequence
from pathlib import Path

from foldmem.core.errors import BadInput
from foldmem.core.limits import MB, TURN_BYTES
from foldmem.core.text import one_line
from foldmem.core.turns import Attachment, Message
from foldmem.messages.text import fenced

ATTACHED_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf")
MAX_PATH_CHARS = 300


def user_message(prompt: str, files: Sequence[str | Path], *, is_generated: bool) -> Message:
    """Return the prompt as a message. `is_generated` marks it as written by another agent, and not by a person.

    Images and PDFs are attached. Other files follow the prompt in code blocks, so that their words never count as the
    user's own.
    """
    mimetypes.add_type("image/webp", ".webp")  # Python 3.11 knows it only from a system's own list.
    paragraphs = [prompt] if prompt else []
    attachments = []
    for path in map(Path, files):
        data = _read(path)
        media_type, _ = mimetypes.guess_type(path)
        if media_type in ATTACHED_TYPES:
            attachments.append(Attachment(media_type, data))
        else:
            paragraphs.append(_as_code_block(path, data))
    meta = {"generated": True} if is_generated else None
    return Message("user", "\n\n".join(paragraphs), attachments=tuple(attachments), meta=meta)


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(TURN_BYTES + 1)  # Reading is the only way to learn the size of a pipe.
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}.") from None
    if len(data) > TURN_BYTES:
        raise BadInput(f"{path} is over the limit of {TURN_BYTES // MB} MB for a turn.")
    return data


def _as_code_block(path: Path, data: bytes) -> str:
    try:
        text = data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8 text, an image or a PDF.") from None
    return f"The file {one_line(str(path), MAX_PATH_CHARS)}:\n{fenced(text)}"
