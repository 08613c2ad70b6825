"""The command line's entry point: find the command, import only its module, run it, and report failure in one line."""

import os
import sys
import warnings
from io import TextIOWrapper

import foldmem
from foldmem.cli.command import UsageError
from foldmem.cli.output import warn, write
from foldmem.cli.registry import MODULES, command
from foldmem.core.text import quoted

EXIT_FAILURE = 1
EXIT_USAGE = 2
EXIT_INTERRUPTED = 130  # As shells report SIGINT.

_HELP_FLAGS = ("-h", "--help")
_COMMON_FLAGS = ("--json", "--namespace", "--session")


def main(argv: list[str] | None = None) -> int:
    """Run the command that `argv` names, by default the process's own arguments, and return the exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    warnings.showwarning = lambda message, *_: warn(message)
    if argv is None:
        argv = sys.argv[1:]
    try:
        _dispatch(_command_first(argv))
        sys.stdout.flush()
    except UsageError as error:
        return _fail(error, EXIT_USAGE)
    except foldmem.FoldmemError as error:
        return _fail(error)
    except BrokenPipeError:
        # The reader has what it wanted, as with `| head`. Python flushes again at exit, which must not fail.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        if error.filename:
            return _fail(f"{error.filename}: {error.strerror}.")
        return _fail(f"{error.strerror}.")
    except MemoryError:
        return _fail("out of memory. Give less at a time.")
    except KeyboardInterrupt:
        return _fail("interrupted. Whatever was acknowledged is safe.", EXIT_INTERRUPTED)
    return 0


def _dispatch(words: list[str]) -> None:
    if not words or words[0].partition("=")[0] in _COMMON_FLAGS:
        from foldmem.cli.welcome import welcome

        welcome.invoke("", words)
        return
    first, *rest = words
    if first in ("-V", "--version"):
        write(f"foldmem {foldmem.__version__}")
    elif first == "help" and rest == ["all"]:
        _print_help(list(MODULES))
    elif first == "help" and rest:
        _dispatch([*rest, "--help"])
    elif first == "help" or first in _HELP_FLAGS:
        _print_help()
    elif first in MODULES:
        _invoke(first, rest)
    else:
        _dispatch_in_family(first, rest)


def _dispatch_in_family(first: str, rest: list[str]) -> None:
    """Run a command of two words, such as `sessions show`, or the family's default if no second word names one."""
    family = [name for name in MODULES if name.startswith(f"{first} ")]
    if not family:
        raise _unknown_command(first)
    default = family[0]
    if not rest:
        _invoke(default, rest)
        return

    second = rest[0]
    name = f"{first} {second}"
    if name in family:
        _invoke(name, rest[1:])
    elif second in _HELP_FLAGS:
        _print_help(family)
    elif second.startswith("-") or " " in second:  # A flag or a quoted text is an argument, not a mistyped name.
        _invoke(default, rest)
    else:
        raise _unknown_command(name)


def _invoke(name: str, words: list[str]) -> None:
    command(name).invoke(name, words)


def _unknown_command(typed: str) -> UsageError:
    from difflib import get_close_matches

    similar = get_close_matches(typed, MODULES, n=1)
    advice = f"Try: foldmem {similar[0]}" if similar else "See: foldmem help all"
    return UsageError(f"{quoted(typed)} is not a command. {advice}")


def _command_first(words: list[str]) -> list[str]:
    """Move the command's name in front of any common flags, since people also write `foldmem --json status`."""
    start = 0
    while start < len(words):
        word = words[start]
        if word in ("--namespace", "--session"):
            start += 2  # The flag and its value.
        elif word.partition("=")[0] in _COMMON_FLAGS:
            start += 1
        else:
            break

    name = words[start : start + 2]
    if " ".join(name) not in MODULES:
        name = name[:1]
    return [*name, *words[:start], *words[start + len(name) :]]


def _print_help(names: list[str] | None = None) -> None:
    """Print the short help, or else a line for each of these commands."""
    from foldmem.cli.help import listing, short_help

    write(short_help() if names is None else listing(names))


def _fail(message: object, status: int = EXIT_FAILURE) -> int:
    warn(message)
    return status
