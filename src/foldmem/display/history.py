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
HINT_BYTES = 55  # Of a title that has no line of its own.
REQUEST_BYTES = 170
TITLE_BYTES = 80
REPLY_BYTES = 200
COMMIT_BYTES = 80
PATH_BYTES = 200


def format_timeline(entries: Sequence[TimelineEntry], limit: int, zone: tzinfo) -> list[Part]:
    """Return a frame with a line for each of the first `limit` entries, and a few words on the rest if they are few."""
    if not entries:
        return ["No session was active then, or on that branch."]
    lines = [line(entry, zone) for entry in entries[:limit]]
    rest = entries[limit:]
    if len(rest) <= NAMED_SESSIONS:  # So that a busy day is not told by its evening alone.
        lines += [f"earlier: {short_name(entry.session)} {one_line(entry.title, HINT_BYTES)}" for entry in rest]
    return [Framed("timeline, newest first", "\n".join(lines)), *_more(len(rest))]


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
    lines = []
    if entry.title and not entry.request.startswith(entry.title.removesuffix("…")):
        lines.append(f"  session: {one_line(entry.title, TITLE_BYTES)}")
    if entry.request:
        lines.append(f"  asked: {one_line(entry.request, REQUEST_BYTES)} ({entry.request_turn})")
    if with_reply and entry.reply:
        lines.append(f"  reply: {one_line(entry.reply, REPLY_BYTES)} ({entry.reply_turn})")
    return lines


def _more(count: int) -> list[Part]:
    if count <= 0:
        return []
    return [f"For more on {counted(count, 'earlier session')}, give a higher limit."]
