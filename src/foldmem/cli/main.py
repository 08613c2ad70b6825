"""The command line's entry point: find the command, import only its module, run it, and report failure in one line."""

import os
import sys
import warnings
from importlib import import_module
from io import TextIOWrapper

import foldmem
from foldmem.cli.command import Command, UsageError
from foldmem.cli.output import warn, write
from foldmem.core.text import quoted

# Every command, by its heading in the help and then by its module. Its function is named after it.
# Commands with the same first word are a family, and that word alone runs the first of them.
COMMANDS = {
    "Sessions": {
        "sessions": ["start", "capture", "checkpoint", "resume", "end"],
        "history": ["sessions list", "sessions show", "sessions search", "sessions fork", "sessions rewind"],
    },
    "Window": {
        "status": ["status", "budget"],
        "window": ["window", "pin", "unpin", "fold", "unfold"],
    },
    "Recall": {
        "recall": ["search", "context", "index"],
        "past_work": ["blame", "timeline"],
    },
    "Notes": {
        "notes": ["note", "wake", "nap", "recall", "zoom", "forget"],
    },
    "Facts": {
        "tickets": [
            "remember",
            "decision",
            "tickets list",
            "tickets show",
            "tickets accept",
            "tickets reject",
            "tickets reopen",
        ],
        "tasks": ["task open", "task list", "task done", "error"],
        "memory": ["memory list", "memory history", "memory retire", "memory master", "memory inspect", "brief"],
    },
    "Hosts": {
        "hosts": ["install", "uninstall", "skill-install", "doctor", "hook", "mcp"],
        "control": ["why", "mute", "pause"],
        "proxy": ["wrap", "proxy"],
    },
    "Agent": {
        "agent": ["run", "chat", "workflow"],
    },
    "Learning": {
        "skills": ["skills list", "skills show", "skills learn", "skills stats", "skills retire", "skills export"],
        "train": ["skill-train"],
    },
    "Agent repos": {
        "agent_repos": ["agent new", "agent package", "agent verify"],
        "agent_repo_runs": ["agent run", "agent evolve", "agent refresh"],
    },
    "Teams": {
        "sync": ["sync"],
        "serve": ["serve"],
        "access": ["token list", "token create", "token revoke", "audit"],
    },
    "Store": {
        "transfer": ["import", "export"],
        "maintenance": ["erase", "prune", "gc", "repair", "namespaces list", "namespaces merge"],
        "config": ["config list", "config get", "config set", "config unset", "config import"],
        "demo": ["demo"],
    },
}

EXIT_FAILURE = 1
EXIT_USAGE = 2
EXIT_INTERRUPTED = 130  # As shells report SIGINT.

_HELP_FLAGS = ("-h", "--help")


def _modules_by_command() -> dict[str, str]:
    modules = {}
    for group in COMMANDS.values():
        for module, names in group.items():
            for name in names:
                modules[name] = module
    return modules


MODULES = _modules_by_command()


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


def command(name: str) -> Command:
    """Import and return the command of this name, such as "sessions list"."""
    module = import_module(f"foldmem.cli.{MODULES[name]}")
    function_name = name.replace(" ", "_").replace("-", "_")
    if function_name == "import":  # It is a keyword.
        function_name = "import_"
    found: Command = getattr(module, function_name)
    return found


def names_under(heading: str) -> list[str]:
    """Return the names of the commands under one heading of the help, in order."""
    return [name for name, module in MODULES.items() if module in COMMANDS[heading]]


def _dispatch(words: list[str]) -> None:
    first, *rest = words or ["--help"]
    if first in ("-V", "--version"):
        write(f"foldmem {foldmem.__version__}")
    elif first == "help" and rest:
        _dispatch([*rest, "--help"])
    elif first == "help" or first in _HELP_FLAGS:
        write(_overview(list(MODULES)))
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
        write(_overview(family))
    elif second.startswith("-") or " " in second:  # A flag or a quoted text is an argument, not a mistyped name.
        _invoke(default, rest)
    else:
        raise _unknown_command(name)


def _invoke(name: str, words: list[str]) -> None:
    command(name).invoke(name, words)


def _unknown_command(typed: str) -> UsageError:
    from difflib import get_close_matches

    similar = get_close_matches(typed, MODULES, n=1)
    advice = f"Try: foldmem {similar[0]}" if similar else "See: foldmem -h"
    return UsageError(f"{quoted(typed)} is not a command. {advice}")


def _command_first(words: list[str]) -> list[str]:
    """Move the command's name in front of any common flags, since people also write `foldmem --json status`."""
    start = 0
    while start < len(words):
        word = words[start]
        if word in ("--namespace", "--session"):
            start += 2  # The flag and its value.
        elif word.partition("=")[0] in ("--json", "--namespace", "--session"):
            start += 1
        else:
            break

    name = words[start : start + 2]
    if " ".join(name) not in MODULES:
        name = name[:1]
    return [*name, *words[:start], *words[start + len(name) :]]


def _overview(names: list[str]) -> str:
    """Return the help that lists these commands, a line each, under their headings."""
    lines = [
        "foldmem: lossless memory for AI agents",
        "",
        "usage: foldmem COMMAND [--json] [--namespace NAME] [--help]",
    ]
    for heading in COMMANDS:
        listed = [name for name in names_under(heading) if name in names]
        if listed:
            lines += ["", heading]
        for name in listed:
            lines.append(f"  {name:18}{command(name).summary}")
    lines += ["", "example:", f"  {command(names[0]).example}"]
    return "\n".join(lines)


def _fail(message: object, status: int = EXIT_FAILURE) -> int:
    warn(message)
    return status
