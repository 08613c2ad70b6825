"""What a command is: a function from parsed arguments to a reply, with its flags and an example."""

import argparse
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property, partial
from typing import Any, NamedTuple, NoReturn

import foldmem
from foldmem.cli import output
from foldmem.cli.output import Reply
from foldmem.core.limits import LEAST_BUDGET, MB, MOST_BUDGET, TURN_BYTES
from foldmem.core.models import Model
from foldmem.core.text import quoted
from foldmem.machine.settings import load


class Usage(Exception):
    """The command line itself is wrong."""


class Flag(NamedTuple):
    names: tuple[str, ...]
    options: dict[str, Any]


class Text(NamedTuple):
    """A command's main text, which may follow its flag or stand alone."""

    name: str
    help: str
    required: bool = True
    shown_by: str = ""  # If the text is stored: the command that whoever adds "list" to this one is after.


def flag(names: str, help: str, **options: Any) -> Flag:
    return Flag(tuple(names.split()), {"help": help, **options})


def switch(names: str, help: str) -> Flag:
    return flag(names, help, action="store_true")


def vetted(names: str, help: str, check: Callable[[str], object], **options: Any) -> Flag:
    """A value that the library would refuse is bad usage."""

    def parse(text: str) -> str:
        try:
            check(text)
        except foldmem.BadInput as error:
            raise argparse.ArgumentTypeError(str(error).removesuffix(".")) from None
        return text

    return flag(names, help, type=parse, **options)


def number(names: str, help: str, least: int = 0, most: int = MOST_BUDGET, **options: Any) -> Flag:
    def parse(text: str) -> int:
        digits = text.lower().replace(",", "").replace("_", "").replace("k", "000")
        if not (digits.isdecimal() and len(digits) < 20 and least <= int(digits) <= most):
            raise argparse.ArgumentTypeError(f"{quoted(text)} is not a whole number from {least:,} to {most:,}")
        return int(digits)

    return flag(names, help, type=parse, metavar="N", **options)


SESSION = flag("--session", "the session (default: the open one last active)", metavar="NAME")
BUDGET = number("--budget", "tokens in the window (default: the budget setting)", LEAST_BUDGET)
PAGE = number("--page", "which page of long output", 1, default=1)
DELETING = switch("--dry-run", "say what would happen, and change nothing"), switch("--yes -y", "do not ask first")


class Call(argparse.Namespace):
    """The parsed arguments, and the memory that they name, opened on first use."""

    stack: ExitStack

    @cached_property
    def memory(self) -> foldmem.Memory:
        return self.stack.enter_context(foldmem.open(namespace=self.namespace))

    @property
    def current(self) -> "foldmem.Session":
        return self.memory.session(self.session)

    @property
    def to_change(self) -> "foldmem.Session":
        """A write never lands in a host's session by a guess."""
        return self.memory.session(self.session, hosted=False)

    def model_for(self, job: str) -> Model | None:
        """The model that the setting of that name gives, if it is set."""
        if not (name := getattr(settings := load(), job)):
            return None
        from foldmem.agent.side_tasks import as_function

        return as_function(name, settings)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Usage(f"{message}. See: {self.prog} --help")

    def call(self, words: list[str]) -> Call:
        """Flags may stand between the other words. Parsing for that is slower, so it waits until some are left over."""
        call, left_over = self.parse_known_args(words, Call())
        return self.parse_intermixed_args(words, Call()) if left_over else call


class Command(NamedTuple):
    run: Callable[[Call], Reply | None]
    example: str
    parts: tuple[Flag | Text, ...]

    @property
    def summary(self) -> str:
        return (self.run.__doc__ or "").partition("\n")[0]

    def parser(self, name: str) -> _Parser:
        parser = _Parser(
            f"foldmem {name}",
            description="\n".join(line.strip() for line in (self.run.__doc__ or "").splitlines()),
            epilog=f"example:\n  {self.example}",
            # Asking the terminal for its width would import shutil, on every run.
            formatter_class=partial(argparse.RawDescriptionHelpFormatter, width=100, max_help_position=28),
            allow_abbrev=False,
        )
        for part in self.parts:
            if isinstance(part, Text):
                parser.add_argument("words", nargs="*", metavar=part.name.upper(), help=part.help)
                parser.add_argument(f"--{part.name}", help="the same, as a flag")
            else:
                parser.add_argument(*part.names, **part.options)
        parser.add_argument("--namespace", metavar="NAME", help="whose memory (default: this repository's)")
        parser.add_argument("--json", action="store_true", help="print one JSON document")
        return parser

    def invoke(self, name: str, words: list[str]) -> None:
        call = self._parsed(self.parser(name), words)
        with ExitStack() as call.stack:
            reply = self.run(call)
        if reply and call.json:
            output.write(output.as_json(reply.data))
        elif reply:
            output.write(output.page(reply, getattr(call, "page", 1), ["foldmem", *name.split(), *words]))

    def _parsed(self, parser: _Parser, words: list[str]) -> Call:
        text = next((part for part in self.parts if isinstance(part, Text)), None)
        if text is None:
            return parser.call(words)
        flagged = None
        if f"--{text.name}" in words[:-1]:  # Taken out first, or argparse would read text such as "-v" as a flag.
            at = words.index(f"--{text.name}")
            flagged, words = words[at + 1], words[:at] + words[at + 2 :]
        call = parser.call(words)
        alone = " ".join(call.words) if call.words else None
        given = [value for value in (flagged, getattr(call, text.name), alone) if value is not None]
        if len(given) > 1 or (text.required and not given):
            parser.error(f"give the {text.name} once, in quotes")
        if text.shown_by and alone in ("list", "ls", "show"):
            raise Usage(
                f'to see what there is, run: foldmem {text.shown_by}. To store "{alone}": --{text.name} {alone}'
            )
        setattr(call, text.name, given[0] if given else None)
        return call


def command(example: str, *parts: Flag | Text) -> Callable[[Callable[[Call], Reply | None]], Command]:
    return lambda run: Command(run, example, parts)


def confirm(call: Call, question: str) -> None:
    if call.yes:
        return
    if not sys.stdin.isatty():
        raise foldmem.BadInput(f"{question} Nothing was changed. Add --yes to go ahead, or --dry-run for details.")
    if not agrees(question):
        raise foldmem.BadInput("nothing was changed.")


def agrees(question: str) -> bool:
    """No, unless a person at a terminal says yes."""
    if not sys.stdin.isatty():
        return False
    output.write(f"{question} [y/N] ", sys.stderr, end="")
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def standard_input(allow_empty: bool) -> str:
    data = b"" if sys.stdin.isatty() else sys.stdin.buffer.read(TURN_BYTES + 1)
    if not (data or allow_empty):
        raise Usage("there is no text to capture. Give it with --text, or on standard input.")
    if len(data) > TURN_BYTES:
        raise foldmem.BadInput(f"standard input is over the limit of {TURN_BYTES // MB} MB for a turn. Split it.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise foldmem.BadInput(
            f"standard input is not UTF-8 (at byte {error.start}). Convert it, as with iconv."
        ) from None
