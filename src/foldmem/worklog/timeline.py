"""Listing what sessions did, by period or branch, a line for each."""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import tzinfo

from foldmem.core.history import TimelineEntry
from foldmem.core.text import counted, one_line
from foldmem.core.times import format_minute, to_micros
from foldmem.core.titles import TITLE_BYTES, says_enough
from foldmem.store import work_files, work_sessions
from foldmem.store.database import MAX_INTEGER
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.work_sessions import Request, SessionWork
from foldmem.worklog.update import catch_up

ALL_TIME = range(-MAX_INTEGER, MAX_INTEGER)
INDEXING_SECONDS = 1  # A session that is not indexed by then has its goal for a title.
FILES_NAMED = 2
NAME_BYTES = 45  # Of a file's or a branch's name.

_UUID = r"[0-9a-f]{8}-[0-9a-f]{4}-(?P<version>[0-9a-f])[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}"
_ENDINGS = {
    "committed": "committed",
    "asked": "ended on a question",
    "failing": "left a check failing",
    "interrupted": "interrupted",
    "unanswered": "stopped mid-task",
}


def timeline(
    namespace: OpenNamespace, *, during: range = ALL_TIME, branch: str | None = None, limit: int = MAX_INTEGER
) -> list[TimelineEntry]:
    """Return the sessions that were active on a branch during a range of microseconds, the latest first.

    Call it inside a transaction.
    """
    found = work_sessions.recent(namespace, branch=branch, during=during, limit=limit)
    owners = {session.row: session.row for session in found}
    for child, parent in work_sessions.parents(namespace).items():
        if parent in owners:
            owners[child] = parent

    files: dict[int, Counter[str]] = defaultdict(Counter)
    for row, counts in work_files.changed_by_session(namespace, list(owners), during).items():
        files[owners[row]].update(counts)
    commits = defaultdict(list)
    for commit in work_sessions.commits(namespace, session_rows=list(owners)):
        if to_micros(commit.at) in during:
            commits[owners[commit.session_row]].append(str(commit))

    entries = []
    for session in found:
        paths = [path for path, _ in files[session.row].most_common()]
        entry = _entry(session, paths, commits[session.row])
        if to_micros(session.started) < during.start:
            entry = _as_resumed(entry, work_sessions.requests(namespace, session_rows=[session.row]), during)
        entries.append(entry)
    return sorted(entries, key=lambda entry: entry.at, reverse=True)


def titles_of(namespace: OpenNamespace) -> dict[str, str]:
    """Return the title of each session that has turns and is not a sub-agent's, by the session's name."""
    catch_up(namespace, time.monotonic() + INDEXING_SECONDS)
    with namespace.read():
        return {session.name: session.title for session in work_sessions.recent(namespace, limit=MAX_INTEGER)}


def line(entry: TimelineEntry, zone: tzinfo) -> str:
    """Return an entry as one line. It holds stored text, so show it in a frame."""
    details = []
    if entry.files:
        details.append(f"changed {file_names(entry.files)}")
    if entry.commits:
        details.append(counted(len(entry.commits), "commit"))
    if entry.ending in _ENDINGS and not (entry.ending == "committed" and entry.commits):
        details.append(_ENDINGS[entry.ending])
    what = " | ".join(filter(None, [entry.title or "(no title)", "; ".join(details)]))
    return f"{format_minute(entry.at, zone)} {session_on_branch(entry.session, entry.branch)}: {what} ({entry.handle})"


def session_on_branch(session: str, branch: str | None) -> str:
    """Return a session's short name, and its branch if it has one."""
    name = short_name(session)
    return f"{name} on {one_line(branch, NAME_BYTES)}" if branch else name


def short_name(session: str) -> str:
    """Return a session's name. Of a UUID, only its first groups of digits are needed to tell it from the others."""
    uuid = re.fullmatch(_UUID, session)
    if not uuid:
        return session
    starts_with_time = uuid["version"] == "7"
    groups = session.split("-")
    return "-".join(groups[:3]) if starts_with_time else groups[0]


def file_names(paths: Sequence[str]) -> str:
    """Return the base names of the first few files, and how many others there are."""
    names = list(dict.fromkeys(one_line(path.rpartition("/")[2], NAME_BYTES) for path in paths[:FILES_NAMED]))
    others = len(paths) - len(names)
    return ", ".join(names) + (f" +{others}" if others else "")


def _entry(session: SessionWork, files: list[str], commits: list[str]) -> TimelineEntry:
    return TimelineEntry(
        session=session.name,
        at=session.started,
        last_active=session.last_active,
        title=session.title,
        branch=session.branch,
        host=session.host,
        ending=session.ending,
        files=files,
        commits=commits,
        handle=session.handle,
    )


def _as_resumed(entry: TimelineEntry, requests: Sequence[Request], during: range) -> TimelineEntry:
    """Describe a session that began before the period by the first thing that it was asked for within it."""
    within = [request for request in requests if to_micros(request.at) in during and not request.rewound]
    if not within:
        return entry
    for request in within:
        if says_enough(request.gist):
            title = f"{one_line(entry.title, TITLE_BYTES // 2)}, then: {one_line(request.gist, TITLE_BYTES)}"
            return entry._replace(at=within[0].at, title=title)
    return entry._replace(at=within[0].at)
