"""Commands that bring memory in from files and write it out: `import` and `export`."""

import sys
from io import StringIO

from foldmem.cli.command import Call, command, model_named
from foldmem.cli.flags import flag, positional, switch
from foldmem.cli.output import Reply, each_counted, progress_bar, write
from foldmem.core.fields import parse_json
from foldmem.core.reports import Imported
from foldmem.core.text import counted

MAX_SKIPS_LISTED = 20


@command(
    "foldmem import long.jsonl",
    positional(
        "paths", "files or folders; - is standard input (default: every host's history)", nargs="*", metavar="PATH"
    ),
    flag("--session", "for turns that name no session (default: the file's name)", metavar="NAME"),
    switch("--apply-erasures", "erase here what an export says was erased (default: keep that text, and list it)"),
)
def import_(call: Call) -> Reply:
    """Import agents' history, transcripts, exports or other tools' stores. It is safe to repeat."""
    with progress_bar("Importing") as progress:
        if call.paths:
            imported = call.memory.ingest(
                *call.paths, session=call.session, progress=progress, apply_erasures=call.apply_erasures
            )
        else:
            from foldmem.readers.registry import READERS  # `export` needs neither.
            from foldmem.transfer.import_files import ingest_history

            imported = ingest_history(call.open_namespace, READERS, progress)
    imported = with_models_rules(call, imported)
    return Reply(imported, describe_import(imported))


@command(
    "foldmem export --output memory.jsonl",
    flag("--output -o", "the file to write, or for markdown a folder (default: standard output)", metavar="FILE"),
    flag("--format", "jsonl imports whole; markdown is for reading", choices=["jsonl", "markdown"], default="jsonl"),
    flag("--session", "only this session", metavar="NAME"),
)
def export(call: Call) -> Reply | None:
    """Write the namespace out, to import elsewhere or to read."""
    if call.output and call.output != "-":
        call.memory.export(call.output, session=call.session, format=call.format)
        return Reply({"path": call.output}, f"Wrote {call.output}.")
    if call.json and call.format == "jsonl":
        lines = _exported_text(call).split("\n")[:-1]  # Not splitlines, which would also split at U+2028 in a string.
        return Reply([parse_json(line) for line in lines], "")
    if call.json:
        return Reply(_exported_text(call), "")
    if sys.stdout.isatty():
        write(_exported_text(call), end="")  # This escapes control characters.
    else:
        call.memory.export(sys.stdout, session=call.session, format=call.format)
    return None


def with_models_rules(call: Call, imported: Imported) -> Imported:
    """If there is a curator's model, have it look for rules in what was imported, and return the whole report."""
    namespace = call.open_namespace
    if not namespace.settings.curator_model:
        return imported
    from foldmem.transfer.rules_by_model import with_rules_found_by

    return with_rules_found_by(lambda: model_named(namespace.settings.curator_model), namespace, imported)


def describe_import(imported: Imported) -> list[str]:
    """Return the lines that report an import: what was skipped, any notices, and a summary."""
    lines = [f"Skipped {reason}" for reason in imported.skipped[:MAX_SKIPS_LISTED]]
    unlisted = len(imported.skipped) - MAX_SKIPS_LISTED
    if unlisted > 0:
        lines.append(f"Skipped {unlisted:,} more: see --json")
    lines += imported.notices
    lines.append(_summary(imported))
    return lines


def _summary(imported: Imported) -> str:
    """Say how much was imported and where to, and how much had been imported before."""
    amounts = []
    places = []
    if imported.sessions:
        amounts.append(counted(imported.turns, "turn"))
        places.append(_name_or_count(imported.sessions, "session"))
    amounts += each_counted(imported.others)
    if imported.namespaces:
        places.append(_name_or_count(imported.namespaces, "namespace"))

    summary = f"Imported {', '.join(amounts) or 'nothing new'}"
    if places:
        summary += f" into {' of '.join(places)}"
    summary += "."
    if imported.known:
        summary += f" {counted(imported.known, 'turn')} had been imported before."
    return summary


def _name_or_count(names: list[str], noun: str) -> str:
    if len(names) == 1:
        return f"{noun} {names[0]}"
    return counted(len(names), noun)


def _exported_text(call: Call) -> str:
    buffer = StringIO()
    call.memory.export(buffer, session=call.session, format=call.format)
    return buffer.getvalue()
