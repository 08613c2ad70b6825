"""Reading standard input: a person's answer to a question, or text from a pipe."""

import sys

from foldmem.cli.command import Call, UsageError
from foldmem.cli.output import write
from foldmem.core.errors import BadInput
from foldmem.core.limits import MB, TURN_BYTES


def agrees(question: str) -> bool:
    """Ask the question, and return whether the answer is yes. Without a terminal, return False."""
    if not sys.stdin.isatty():
        return False
    write(f"{question} [y/N] ", sys.stderr, end="")
    answer = sys.stdin.readline()
    return answer.strip().lower() in ("y", "yes")


def confirm(call: Call, question: str) -> None:
    """Raise BadInput, unless --yes was given or a person at a terminal agrees."""
    if call.yes:
        return
    if not sys.stdin.isatty():
        raise BadInput(f"{question} Nothing was changed. Add --yes to go ahead, or --dry-run for details.")
    if not agrees(question):
        raise BadInput("nothing was changed.")


def read_piped_text(allow_empty: bool) -> str:
    """Return the text on standard input, which must fit in one turn. A terminal counts as empty."""
    data = b"" if sys.stdin.isatty() else sys.stdin.buffer.read(TURN_BYTES + 1)
    if not data and not allow_empty:
        raise UsageError("there is no text to capture. Give it with --text, or on standard input.")
    if len(data) > TURN_BYTES:
        raise BadInput(f"standard input is over the limit of {TURN_BYTES // MB} MB for a turn. Split it.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise BadInput(f"standard input is not UTF-8 (at byte {error.start}). Convert it, as with iconv.") from None
