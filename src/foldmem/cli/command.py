"""What a command is: a function from a parsed command line to a reply, with its flags and an example."""

import argparse
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple, NoReturn

import foldmem
from foldmem.cli.flags import Flag, MainText
from foldmem.cli.output import Reply, as_json, page_of, write
from foldmem.machine import settings

if TYPE_CHECKING:
    from foldmem.core.models import Model
    from foldmem.store.open_namespace import OpenNamespace

_LISTING_WORDS = ("list", "ls", "show")

# The width is fixed because asking the terminal for it would import shutil, on every run.
_HELP_FORMATTER = partial(argparse.RawDescriptionHelpFormatter, width=100, max_help_position=28)


class UsageError(Exception):
    """The command line itself is wrong. The process exits with status 2."""


class Call(argparse.Namespace):
    """One run of a command: its arguments, as attributes, and the memory that they name."""

    stack: ExitStack  # What is entered here is closed when the command returns.

    @cached_property
    def memory(self) -> foldmem.Memory:
        """The memory that --namespace names. It is opened on first use."""
        return self.stack.enter_context(foldmem.open(namespace=self.namespace))

    @property
    def open_namespace(self) -> "OpenNamespace":
        """The database, namespace and settings behind `memory`, for commands that the public API cannot serve."""
        from foldmem.api.base import namespace_of

        return namespace_of(self.memory)

    @property
    def current_session(self) -> "foldmem.Session":
        """The session that --session names, or else the calling host's, or else the open one last active."""
        return self.memory.session(self.whole_session_name)

    @property
    def whole_session_name(self) -> str | None:
        """The name that --session gives, completed if it is the start of only one session's."""
        if self.session is None:
            return None
        from foldmem.conversation.prefixes import whole_name

        with self.open_namespace.read():
            return whole_name(self.open_namespace, self.session)

    @property
    def session_to_change(self) -> "foldmem.Session":
        """The session to write to. A host's session is never chosen just because it was the last active."""
        return self.memory.session(self.session, hosted=False)

    def report(self, data: object, lines: Sequence[str]) -> None:
        """Print `data` under --json, or else the lines. This is for a command that has results but must then fail."""
        if self.json:
            write(as_json(data))
            return
        for line in lines:
            write(line)


class _Parser(argparse.ArgumentParser):
    """An argument parser that raises UsageError where argparse would exit."""

    def error(self, message: str) -> NoReturn:
        """Raise UsageError, with a pointer to the help."""
        raise UsageError(f"{message}. See: {self.prog} --help")

    def parse_call(self, words: list[str]) -> Call:
        """Parse the words, among which flags may stand anywhere."""
        call, left_over = self.parse_known_args(words, Call())
        if not left_over:
            return call
        return self.parse_intermixed_args(words, Call())  # It is slower, so it comes second.


CommandFunction = Callable[[Call], Reply | None]


class Command(NamedTuple):
    """A command's function, whose docstring is its help, with an example and the arguments that it takes."""

    run: CommandFunction
    example: str
    arguments: tuple[Flag | MainText, ...]

    @property
    def description(self) -> str:
        """The help text, without its indentation."""
        lines = (self.run.__doc__ or "").splitlines()
        return "\n".join(line.strip() for line in lines)

    @property
    def summary(self) -> str:
        """The first line of the help text."""
        return self.description.partition("\n")[0]

    def invoke(self, name: str, words: list[str]) -> None:
        """Parse the words that follow the command's name, run the command, and print its reply."""
        call = self.parse(name, words)
        call.stack = ExitStack()
        with call.stack:
            reply = self.run(call)
        if reply is None:
            return
        if call.json:
            write(as_json(reply.data))
        else:
            command_line = ["foldmem", *name.split(), *words]
            write(page_of(reply, getattr(call, "page", 1), command_line))

    def parse(self, name: str, words: list[str]) -> Call:
        """Parse the words that follow the command's name. Raise UsageError if they are wrong."""
        parser = self.parser(name)
        for argument in self.arguments:
            if isinstance(argument, MainText):
                return _parse_with_text(parser, words, argument)
        return parser.parse_call(words)

    def parser(self, name: str) -> _Parser:
        """Return a parser for this command's arguments, and for the flags that every command takes."""
        parser = _Parser(
            f"foldmem {name}",
            description=self.description,
            epilog=f"example:\n  {self.example}",
            formatter_class=_HELP_FORMATTER,
            allow_abbrev=False,
        )
        for argument in self.arguments:
            if isinstance(argument, MainText):
                parser.add_argument("words", nargs="*", metavar=argument.name.upper(), help=argument.help)
                parser.add_argument(f"--{argument.name}", help="the same, as a flag")
            else:
                parser.add_argument(*argument.names, **argument.options)
        parser.add_argument("--namespace", metavar="NAME", help="whose memory (default: this repository's)")
        parser.add_argument("--json", action="store_true", help="print one JSON document")
        return parser


def command(example: str, *arguments: Flag | MainText) -> Callable[[CommandFunction], Command]:
    """Return a decorator that makes a function a command, with this example and these arguments."""
    return lambda run: Command(run, example, arguments)


def model_named(name: str | None) -> "Model | None":
    """Return a function that asks the model of this name, which needs the agent extra. With no name, return None."""
    if not name:
        return None
    from foldmem.agent.side_tasks import as_function

    return as_function(name, settings.load())


def _parse_with_text(parser: _Parser, words: list[str], text: MainText) -> Call:
    """Parse the words, and set the main text as an attribute of the call, whichever way it was given."""
    given = []
    text_flag = f"--{text.name}"
    if text_flag in words[:-1]:  # It is taken out first, or argparse would read text such as "-v" as a flag.
        index = words.index(text_flag)
        given.append(words[index + 1])
        words = words[:index] + words[index + 2 :]

    call = parser.parse_call(words)
    if getattr(call, text.name) is not None:  # It was written as --name=TEXT, or the flag came twice.
        given.append(getattr(call, text.name))
    bare_text = " ".join(call.words)
    if call.words:
        given.append(bare_text)

    if len(given) > 1 or (text.required and not given):
        parser.error(f"give the {text.name} once, in quotes")
    if text.listed_by and bare_text in _LISTING_WORDS:
        raise UsageError(
            f'to see what there is, run: foldmem {text.listed_by}. To store "{bare_text}": {text_flag} {bare_text}'
        )
    setattr(call, text.name, given[0] if given else None)
    return call
