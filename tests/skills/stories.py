"""Short sessions for the tests of learning."""

from datetime import UTC, datetime, timedelta

from foldmem.core.turns import Message, ToolCall, Turn


def user(text, **meta):
    return [Message("user", text, meta=meta or None)]


def says(text):
    return [Message("assistant", text)]


def calls(name, arguments, output="", failed=False, saying=""):
    call = ToolCall("c", name, arguments)
    return [Message("assistant", saying, (call,)), Message("tool", output, tool_call_id="c", is_error=failed)]


def runs(command, output="", saying=""):
    return calls("bash", {"command": command}, output, saying=saying)


def fails(command, output="boom"):
    return calls("bash", {"command": command}, output, failed=True)


def edits(path, old="a", new="b", saying=""):
    return calls("Edit", {"file_path": path, "old_string": old, "new_string": new}, "Edited.", saying=saying)


def path_of(*pieces):
    start = datetime(2026, 3, 1, tzinfo=UTC)
    messages = [message for piece in pieces for message in piece]
    return [
        Turn(f"turn_{number:016x}", "s", start + timedelta(seconds=number), message, number=number)
        for number, message in enumerate(messages, 1)
    ]


def fumble(request="Build the invoice PDFs for March", fix="FONT_DIR=assets/fonts make invoices"):
    """A command that fails, and another way that passes."""
    failure = fails("make invoices", "Exit code 2\nrender: cannot find the font Inter")
    return [*user(request), *failure, *runs("ls assets", "fonts"), *runs(fix, "12 written"), *says("Done.")]
