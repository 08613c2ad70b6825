"""The ways to declare a command's arguments, and the flags that many commands share."""

import argparse
from collections.abc import Callable
from typing import Any, NamedTuple

from foldmem.core.errors import BadInput
from foldmem.core.limits import MAX_BUDGET, MIN_BUDGET
from foldmem.core.text import quoted

_MAX_DIGITS = 19  # Enough for any 64-bit number. Python refuses to convert thousands of digits.


class Flag(NamedTuple):
    """The arguments of one call to argparse's `add_argument`."""

    names: tuple[str, ...]
    options: dict[str, Any]


class MainText(NamedTuple):
    """A command's main text, which may follow its flag or stand alone: `search --query auth` or `search auth`."""

    name: str
    help: str
    required: bool = True
    # For a command that stores its text: the command that lists what it stored. Whoever types `note list` wants that.
    listed_by: str = ""


def flag(names: str, help: str, **options: Any) -> Flag:
    """Declare a flag that takes a value. `names` holds its spellings, as in "--output -o"."""
    return Flag(tuple(names.split()), {"help": help, **options})


def switch(names: str, help: str) -> Flag:
    """Declare a flag that takes no value."""
    return flag(names, help, action="store_true")


def positional(name: str, help: str, **options: Any) -> Flag:
    """Declare an argument that is given by its position. The help shows its name in capitals."""
    options.setdefault("metavar", name.upper())
    return flag(name, help, **options)


def checked(names: str, help: str, check: Callable[[str], object], **options: Any) -> Flag:
    """Declare a flag whose value is a usage error if `check` raises BadInput. The value stays as it was typed."""

    def parse(text: str) -> str:
        try:
            check(text)
        except BadInput as error:
            raise argparse.ArgumentTypeError(str(error).removesuffix(".")) from None
        return text

    return flag(names, help, type=parse, **options)


def number(names: str, help: str, minimum: int = 0, maximum: int = MAX_BUDGET, **options: Any) -> Flag:
    """Declare a flag that takes a whole number, which may be written 32000, 32,000, 32_000 or 32k."""

    def parse(text: str) -> int:
        digits = text.lower().replace(",", "").replace("_", "").replace("k", "000")
        is_number = digits.isdecimal() and len(digits) <= _MAX_DIGITS
        if is_number and minimum <= int(digits) <= maximum:
            return int(digits)
        raise argparse.ArgumentTypeError(f"{quoted(text)} is not a whole number from {minimum:,} to {maximum:,}")

    return flag(names, help, type=parse, metavar="N", **options)


def split_list(value: str) -> list[str]:
    """Return the items of a flag's value, which commas or spaces separate."""
    return value.replace(",", " ").split()


SESSION = flag("--session", "the session (default: the open one last active)", metavar="NAME")
SESSION_AS_TEXT = MainText("session", "the session (default: the open one last active)", required=False)
BUDGET = number("--budget", "tokens in the window (default: the budget setting)", minimum=MIN_BUDGET)
PAGE = number("--page", "which page of long output", minimum=1, default=1)
DRY_RUN = switch("--dry-run", "say what would happen, and change nothing")
YES = switch("--yes -y", "do not ask first")
