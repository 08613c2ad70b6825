"""`import` and `export`."""

import sys
from io import StringIO

from foldmem.cli.command import Call, command, flag
from foldmem.cli.output import Reply, progress_bar, write
from foldmem.core.fields import parse_json
from foldmem.core.reports import Imported
from foldmem.core.text import counted


@command(
    "foldmem import long.jsonl",
    flag("paths", "files or folders; - is standard input (default: every host's history)", nargs="*", metavar="PATH"),
    flag("--session", "for turns that name no session (default: the file's name)", metavar="NAME"),
)
def import_(call: Call) -> Reply:
    """Import agents' history, transcripts, exports or other tools' stores. Twice is the same as once."""
    with progress_bar("Importing") as progress:
        done = call.memory.ingest(*(call.paths or found_history()), session=call.session, progress=progress)
    return Reply(done, described(done))


def found_history() -> list[str]:
    from foldmem.hosts.registry import HOSTS

    return [str(path) for host in HOSTS.values() for path in host.history()]


def described(done: Imported) -> list[str]:
    def named(names: list[str], noun: str) -> str:
        return f"{noun} {names[0]}" if len(names) == 1 else counted(len(names), noun)

    taken = [counted(done.turns, "turn")] * bool(done.sessions) + [counted(n, kind) for kind, n in done.others.items()]
    places = [
        named(names, noun) for names, noun in ((done.sessions, "session"), (done.namespaces, "namespace")) if names
    ]
    summary = f"Imported {', '.join(taken) or 'nothing new'}{' into ' * bool(places)}{' of '.join(places)}."
    known = f" {counted(done.known, 'turn')} had been imported before." if done.known else ""
    more = [f"Skipped {len(done.skipped) - 20:,} more: see --json"] * (len(done.skipped) > 20)
    return [*(f"Skipped {reason}" for reason in done.skipped[:20]), *more, *done.notices, summary + known]


@command(
    "foldmem export --output memory.jsonl",
    flag("--output -o", "the file to write, or for markdown a folder (default: standard output)", metavar="FILE"),
    flag("--format", "jsonl imports whole; markdown is for reading", choices=["jsonl", "markdown"], default="jsonl"),
    flag("--session", "only this session", metavar="NAME"),
)
def export(call: Call) -> Reply | None:
    """Write the namespace out, to import elsewhere or to read."""
    buffer = StringIO() if call.json or sys.stdout.isatty() else None
    path = None if call.output == "-" else call.output
    call.memory.export(path or buffer or sys.stdout, session=call.session, format=call.format)
    if path:
        return Reply({"path": path}, f"Wrote {path}.")
    if buffer and call.json:
        text = buffer.getvalue()
        return Reply([parse_json(line) for line in text.split("\n")[:-1]] if call.format == "jsonl" else text, "")
    if buffer:
        write(buffer.getvalue(), end="")
    return None
