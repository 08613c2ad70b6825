"""`import` and `export`."""

import sys
from io import StringIO

from foldmem.cli.command import Call, command, flag
from foldmem.cli.output import Reply, progress_bar, write
from foldmem.core.text import counted
from foldmem.formats.fields import parse_json


@command(
    "foldmem import long.jsonl",
    flag("paths", "transcripts, exports or folders of them; - is standard input", nargs="+", metavar="PATH"),
    flag("--session", "for turns that name no session (default: the file's name)", metavar="NAME"),
)
def import_(call: Call) -> Reply:
    """Import transcripts or exports. Twice is the same as once."""
    with progress_bar("Importing") as progress:
        done = call.memory.ingest(*call.paths, session=call.session, progress=progress)
    where = f"session {done.sessions[0]}" if len(done.sessions) == 1 else counted(len(done.sessions), "session")
    taken = [counted(done.turns, "turn")] * bool(done.sessions) + [counted(n, kind) for kind, n in done.others.items()]
    known = f" {counted(done.known, 'turn')} had been imported before." if done.known else ""
    place = f"{where} of " * bool(done.sessions) + f"namespace {done.namespace}"
    summary = f"Imported {', '.join(taken) or 'nothing new'} into {place}.{known}"
    more = [f"Skipped {len(done.skipped) - 20:,} more: see --json"] * (len(done.skipped) > 20)
    return Reply(done, [*(f"Skipped {reason}" for reason in done.skipped[:20]), *more, summary])


@command(
    "foldmem export --output memory.jsonl",
    flag("--output -o", "the file to write, or for markdown a folder (default: standard output)", metavar="FILE"),
    flag("--format", "jsonl imports whole; markdown is for reading", choices=["jsonl", "markdown"], default="jsonl"),
    flag("--session", "only this session", metavar="NAME"),
)
def export(call: Call) -> Reply | None:
    """Write the namespace out, to import elsewhere or to read."""
    buffer = StringIO() if call.json or sys.stdout.isatty() else None
    call.memory.export(call.output or buffer or sys.stdout, session=call.session, format=call.format)
    if call.output:
        return Reply({"path": call.output}, f"Wrote {call.output}.")
    if buffer and call.json:
        text = buffer.getvalue()
        return Reply([parse_json(line) for line in text.split("\n")[:-1]] if call.format == "jsonl" else text, "")
    if buffer:
        write(buffer.getvalue(), end="")
    return None
