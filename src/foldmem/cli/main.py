"""The entry point: find the command, import only its module, run it, and turn failures into one line."""

import os
import sys
import warnings
from importlib import import_module
from io import TextIOWrapper

import foldmem
from foldmem.cli import output
from foldmem.cli.command import Command, Usage
from foldmem.core.text import quoted

# By group, then by module. A command's function is named after it. The first of a family is its default.
COMMANDS = {
    "Sessions": {
        "sessions": ["start", "capture", "checkpoint", "resume", "end"],
        "history": ["sessions list", "sessions show", "sessions search", "sessions fork", "sessions rewind"],
    },
    "Window": {"status": ["status", "budget"], "window": ["window", "pin", "unpin", "fold", "unfold"]},
    "Recall": {"recall": ["search", "context", "index"]},
    "Notes": {"notes": ["note", "wake", "nap", "recall", "zoom", "forget"]},
    "Facts": {
        "tickets": ["remember", "decision", "tickets list", "tickets show", "tickets accept", "tickets reject"],
        "tasks": ["task open", "task list", "task done", "error"],
        "memory": ["memory list", "memory history", "memory master", "memory inspect", "brief"],
    },
    "Hosts": {
        "hosts": ["install", "uninstall", "skill-install", "doctor", "hook", "mcp"],
        "control": ["why", "mute", "pause"],
    },
    "Agent": {"agent": ["run", "chat", "workflow"]},
    "Learning": {
        "skills": ["skills list", "skills show", "skills learn", "skills stats", "skills retire", "skills export"],
        "train": ["skill-train"],
    },
    "Agent repos": {
        "agent_repos": ["agent new", "agent package", "agent verify"],
        "agent_repo_runs": ["agent run", "agent evolve", "agent refresh"],
    },
    "Teams": {"sync": ["sync"], "serve": ["serve", "token list", "token create", "token revoke", "audit"]},
    "Store": {
        "transfer": ["import", "export"],
        "maintenance": ["erase", "prune", "gc", "repair", "namespaces list", "namespaces merge"],
        "config": ["config list", "config get", "config set", "config unset", "config import"],
        "demo": ["demo"],
    },
}
MODULES = {name: module for group in COMMANDS.values() for module, names in group.items() for name in names}


def main(argv: list[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    warnings.showwarning = lambda message, *_: output.write(f"foldmem: {message}", sys.stderr)
    try:
        _dispatch(_command_first(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
    except Usage as error:
        return _fail(error, 2)
    except foldmem.FoldmemError as error:
        return _fail(error, 1)
    except BrokenPipeError:  # The reader has what it wanted, as with `| head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}.", 1)
    except MemoryError:
        return _fail("out of memory. Give less at a time.", 1)
    except KeyboardInterrupt:
        return _fail("interrupted. Whatever was acknowledged is safe.", 130)
    return 0


def command(name: str) -> Command:
    module = import_module(f"foldmem.cli.{MODULES[name]}")
    found: Command = getattr(module, "import_" if name == "import" else name.replace(" ", "_").replace("-", "_"))
    return found


def _dispatch(words: list[str]) -> None:
    first, rest = words[0] if words else "--help", words[1:]
    family = [name for name in MODULES if name.startswith(f"{first} ")]
    if first in ("-V", "--version"):
        output.write(f"foldmem {foldmem.__version__}")
    elif first == "help" and rest:
        _dispatch([*rest, "--help"])
    elif first in ("-h", "--help", "help"):
        output.write(_overview(list(MODULES)))
    elif first in MODULES:
        command(first).invoke(first, rest)
    elif rest and (name := f"{first} {rest[0]}") in family:
        command(name).invoke(name, rest[1:])
    elif family and rest[:1] in (["-h"], ["--help"]):
        output.write(_overview(family))
    elif family and (not rest or rest[0].startswith("-") or " " in rest[0]):
        command(family[0]).invoke(family[0], rest)
    else:
        from difflib import get_close_matches

        typed = " ".join(words[: 2 if family else 1])
        close = get_close_matches(typed, MODULES, 1)
        raise Usage(
            f"{quoted(typed)} is not a command. " + (f"Try: foldmem {close[0]}" if close else "See: foldmem -h")
        )


def _command_first(words: list[str]) -> list[str]:
    """People also write `foldmem --json status`."""
    start = 0
    while start < len(words) and words[start].partition("=")[0] in ("--json", "--namespace", "--session"):
        start += 2 if words[start] in ("--namespace", "--session") else 1
    name = 2 if " ".join(words[start : start + 2]) in MODULES else 1
    return [*words[start : start + name], *words[:start], *words[start + name :]]


def _overview(names: list[str]) -> str:
    lines = [
        "foldmem: lossless memory for AI agents",
        "",
        "usage: foldmem COMMAND [--json] [--namespace NAME] [--help]",
    ]
    for title, group in COMMANDS.items():
        listed = [name for module in group.values() for name in module if name in names]
        lines += ["", title] * bool(listed) + [f"  {name:18}{command(name).summary}" for name in listed]
    return "\n".join([*lines, "", "example:", f"  {command(names[0]).example}"])


def _fail(error: object, code: int) -> int:
    output.write(f"foldmem: {error}", sys.stderr)
    return code
