"""Timelines and blame as an agent or a person reads them, worded the same by a command and by an MCP tool."""

from collections.abc import Sequence
from datetime import tzinfo

from foldmem.core.history import BlameEntry, TimelineEntry
from foldmem.core.text import counted, one_line, quoted
from foldmem.core.times import format_minute
from foldmem.display.pages import Framed, Part
from foldmem.worklog.timeline import file_names, line, session_on_branch, short_name

# How many sessions are shown unless more are asked for. Each default comes to a few hundred tokens.
TIMELINE_SESSIONS = 10
BLAME_SESSIONS = 5

EXPLAINED_SESSIONS = 2  # In blame, only the latest have room for how their request ended.
NAMED_SESSIONS = 20  # So many more are only named.
REQUEST_BYTES = 170
REPLY_BYTES = 200
COMMIT_BYTES = 80
PATH_BYTES = 200


def format_timeline(entries: Sequence[TimelineEntry], limit: int, zone: tzinfo) -> list[Part]:
    """Return a frame with a line for each of the first `limit` entries, and how many more there are."""
    if not entries:
        return ["No session was active then, or on that branch."]
    shown = entries[:limit]
    lines = "\n".join(line(entry, zone) for entry in shown)
    return [Framed("timeline, newest first", lines), *_more(len(entries) - len(shown))]


def format_blame(target: str, entries: Sequence[BlameEntry], limit: int, zone: tzinfo) -> list[Part]:
    """Return a frame that tells of the first `limit` sessions behind a path or a commit, and names some more."""
    if not entries:
        return [f"No recorded session changed a file, or led to a commit, named {quoted(target)}."]
    files = {path for entry in entries for path in entry.files}
    is_one_file = len(files) == 1 and any(path.endswith(target.rpartition("/")[2]) for path in files)
    subject = files.pop() if is_one_file else target

    lines = []
    for index, entry in enumerate(entries[:limit]):
        lines.append(_what_it_did(entry, zone, names_files=not is_one_file))
        lines += _why(entry, with_reply=index < EXPLAINED_SESSIONS)
    if named := entries[limit : limit + NAMED_SESSIONS]:
        lines.append("earlier: " + ", ".join(short_name(entry.session) for entry in named))
    label = f"blame {one_line(subject, PATH_BYTES)}: {counted(len(entries), 'session')}, newest first"
    return [Framed(label, "\n".join(lines)), *_more(len(entries) - limit)]


def _what_it_did(entry: BlameEntry, zone: tzinfo, names_files: bool) -> str:
    if entry.edits:
        deed = counted(entry.edits, "edit")
        if names_files:
            deed += f" to {file_names(entry.files)}"
    elif entry.files:
        deed = f"only read {file_names(entry.files)}"
    else:
        deed = "no edits"
    if entry.rewound:
        deed += ", rewound"
    if entry.commit:
        deed += f"; commit {one_line(entry.commit, COMMIT_BYTES)}"
    return f"{format_minute(entry.at, zone)} {session_on_branch(entry.session, entry.branch)}: {deed} ({entry.turn})"


def _why(entry: BlameEntry, with_reply: bool) -> list[str]:
    if not entry.request:
        return [f"  about: {entry.title}"] if entry.title else []
    lines = [f"  asked: {one_line(entry.request, REQUEST_BYTES)} ({entry.request_turn})"]
    if with_reply and entry.reply:
        lines.append(f"  reply: {one_line(entry.reply, REPLY_BYTES)} ({entry.reply_turn})")
    return lines


def _more(count: int) -> list[Part]:
    if count <= 0:
        return []
    return [f"For {counted(count, 'earlier session')}, give a higher limit."]
