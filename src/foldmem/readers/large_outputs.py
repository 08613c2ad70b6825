"""Reading a tool's output that its host found too large for the transcript, and put in a file of its own."""

import os
import re
from stat import S_ISREG

from foldmem.core.limits import MB, TURN_BYTES

# How the hosts' notices start. Each names the file, and may go on with a part of the output.
_NOTICE = (
    r"\s*(?:<persisted-output>\s*Output too large [^\n]*?saved to: "
    r"|Error: result \([^\n]*?\) exceeds maximum allowed tokens\. Output has been saved to "
    r"|(?:<tool_output_masked>\s*)?Output too large\. Showing first [^\n]*?\sFor full output see: )"
    r"(?P<path>[^\n]+)"
)
_NOTICE_CHARS = 2_000
_MAX_BYTES = TURN_BYTES - MB  # The rest of a turn needs room too.


def is_preview(text: str) -> bool:
    """Return whether a result is only a host's notice of where it put the output."""
    return _named_path(text) is not None


def whole_output(preview: str, folder: str) -> str | None:
    """Return the output that a notice stands for, or None if `folder` does not have it.

    A tool can print any notice that it likes, so only the file's name is believed, and no link is followed out.
    """
    name = re.split(r"[/\\]", _named_path(preview) or "")[-1]
    try:
        path = os.path.realpath(os.path.join(folder, name))
        status = os.stat(path)
        if os.path.dirname(path) != folder or not S_ISREG(status.st_mode) or status.st_size > _MAX_BYTES:
            return None
        with open(path, "rb") as file:
            return file.read(_MAX_BYTES).decode("utf-8", "replace")
    except (OSError, ValueError):
        return None


def _named_path(text: str) -> str | None:
    start = text[:_NOTICE_CHARS]
    if "too large" not in start and "exceeds maximum" not in start:  # This saves most hooks compiling the pattern.
        return None
    notice = re.match(_NOTICE, start)
    return notice["path"].rstrip(". \r") if notice else None
