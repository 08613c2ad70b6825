"""Finding the sessions behind a file or a commit, and the request that led each there."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from foldmem.core.errors import BadInput
from foldmem.core.history import BlameEntry
from foldmem.core.text import quoted, utf8_size
from foldmem.core.times import from_micros
from foldmem.machine.commits import GitCommit, describe
from foldmem.store import work_files, work_sessions
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.work_files import Touch
from foldmem.store.work_sessions import Commit, Request, SessionWork
from foldmem.worklog.targets import files_meant

GO_AHEAD_BYTES = 20  # A shorter request, such as "yes, fix it", only makes sense after an earlier one.
CLOCK_SLACK = timedelta(seconds=5)  # Git's times are whole seconds, and a call's time is that of its result.
MAX_UNCOMMITTED = timedelta(days=14)  # An edit this long before a commit is unlikely to be part of it.

_HASH = r"[0-9a-fA-F]{4,64}"


def blame(namespace: OpenNamespace, target: str, readers: bool) -> list[BlameEntry]:
    """Return the sessions that changed a path or led to a commit, the latest first. Call it in a read transaction.

    With `readers`, the sessions that only read the path are listed too.
    """
    if not target.strip() or "\0" in target:
        raise BadInput("say what to blame: the path of a file or a folder, or a commit's hash.")
    files = files_meant(namespace, target.strip())
    if files:
        touches = work_files.touches(namespace, paths=files)
        entries = _by_session(namespace, [touch for touch in touches if touch.is_change or readers])
    else:
        entries = _behind_commit(namespace, target.strip())
    return sorted(entries, key=lambda entry: entry.at, reverse=True)


def _behind_commit(namespace: OpenNamespace, revision: str) -> list[BlameEntry]:
    """Return the session that made a commit and, if git is at hand, any others whose edits went into it."""
    in_git = None if namespace.is_confined else describe(os.getcwd(), revision)
    made = _made_by_agent(namespace, revision, in_git)
    entries = {}
    if in_git:
        for entry in _by_session(namespace, _edits_in(namespace, in_git)):
            entries[entry.session] = entry._replace(commit=f"{in_git.hash[:7]} {in_git.subject}")
    if made:
        entry = _of_committer(namespace, made)
        entries[entry.session] = entry
    return list(entries.values())


def _made_by_agent(namespace: OpenNamespace, revision: str, in_git: GitCommit | None) -> Commit | None:
    """Return the indexed commit with this hash or, since a rebase changes hashes, with this subject at that time."""
    if not in_git and not re.fullmatch(_HASH, revision):
        return None
    found = work_sessions.commits(namespace, hash=in_git.hash if in_git else revision.lower())
    if len({commit.hash[:7] for commit in found}) > 1:
        raise BadInput(f"more than one commit starts with {quoted(revision)}. Give more of the hash.")
    if found or not in_git:
        return found[0] if found else None
    authored = _from_seconds(in_git.at)
    for commit in work_sessions.commits(namespace):
        if commit.subject == in_git.subject and commit.at >= authored - CLOCK_SLACK:
            return commit
    return None


def _edits_in(namespace: OpenNamespace, commit: GitCommit) -> list[Touch]:
    """Return the edits to a commit's files that were made before it, and since each was last committed."""
    authored = _from_seconds(commit.at)
    edits = []
    for touch in work_files.touches(namespace, paths=list(commit.previous_changes)):
        earliest = max(_from_seconds(commit.previous_changes[touch.path]), authored - MAX_UNCOMMITTED)
        if touch.is_change and not touch.rewound and earliest < touch.at <= authored + CLOCK_SLACK:
            edits.append(touch)
    return edits


def _of_committer(namespace: OpenNamespace, commit: Commit) -> BlameEntry:
    """Return the entry of the session that made a commit, from its edits since the commit before."""
    parents = work_sessions.parents(namespace)
    owner = parents.get(commit.session_row, commit.session_row)
    family = [owner, *(child for child, parent in parents.items() if parent == owner)]
    earlier = [other.at for other in work_sessions.commits(namespace, session_rows=family) if other.at < commit.at]
    changes = [touch for touch in work_files.touches(namespace, session_rows=family) if touch.is_change]
    so_far = [touch for touch in changes if touch.at <= commit.at and touch.is_inside and not touch.rewound]
    # One piece of work may be committed in parts, and then the later parts follow no edit of their own.
    edits = [touch for touch in so_far if not earlier or touch.at > earlier[-1]] or so_far

    session = work_sessions.recent(namespace, rows=[owner])[0]
    requests = work_sessions.requests(namespace, session_rows=[owner])
    entry = _entry(session, edits, _leading_requests(requests, edits or [commit]), commit.at, commit.turn_id)
    return entry._replace(commit=str(commit))


def _by_session(namespace: OpenNamespace, touches: Sequence[Touch]) -> list[BlameEntry]:
    """Return an entry for each session that has some of these touches, which are oldest first."""
    parents = work_sessions.parents(namespace)
    by_session = defaultdict(list)
    for touch in touches:
        by_session[parents.get(touch.session_row, touch.session_row)].append(touch)
    rows = list(by_session)
    requests = defaultdict(list)
    for request in work_sessions.requests(namespace, session_rows=rows):
        requests[request.session_row].append(request)
    commits = work_sessions.commits(namespace, session_rows=rows)

    entries = []
    for session in work_sessions.recent(namespace, rows=rows):
        counting = _those_that_count(by_session[session.row])
        last = counting[-1]
        leading = _leading_requests(requests[session.row], counting)
        entry = _entry(session, counting, leading, last.at, last.turn_id)
        following = [commit for commit in commits if commit.session_row == session.row and commit.at >= last.at]
        if following and last.is_change and not last.rewound:
            entry = entry._replace(commit=str(following[0]))
        entries.append(entry)
    return entries


def _those_that_count(touches: list[Touch]) -> list[Touch]:
    """Return the changes that stood, or else those that were rewound, or else the reads."""
    changes = [touch for touch in touches if touch.is_change]
    return [touch for touch in changes if not touch.rewound] or changes or touches


def _leading_requests(requests: Sequence[Request], deeds: Sequence[Touch | Commit]) -> list[Request]:
    """Return the request that most of these deeds follow, after the one that explains it if it is a mere go-ahead."""
    followers: Counter[int] = Counter()
    for deed in deeds:
        causes = [index for index, request in enumerate(requests) if _may_have_led_to(request, deed)]
        if causes:
            followers[causes[-1]] += 1
    if not followers:
        return []
    busiest = max(followers, key=lambda index: (followers[index], index))
    if _is_go_ahead(requests[busiest]):
        for earlier in reversed(requests[:busiest]):
            if not _is_go_ahead(earlier) and not earlier.rewound:
                return [earlier, requests[busiest]]
    return [requests[busiest]]


def _may_have_led_to(request: Request, deed: Touch | Commit) -> bool:
    if deed.session_row == request.session_row:
        return deed.request_row == request.row
    return request.at <= deed.at  # A sub-agent did it, and only the time ties that to a request.


def _is_go_ahead(request: Request) -> bool:
    return utf8_size(request.gist) < GO_AHEAD_BYTES


def _entry(
    session: SessionWork, touches: Sequence[Touch], leading: Sequence[Request], at: datetime, turn_id: str
) -> BlameEntry:
    files = Counter(touch.path for touch in touches)
    return BlameEntry(
        session=session.name,
        at=at,
        turn=turn_id,
        title=session.title,
        branch=session.branch,
        files=[path for path, _ in files.most_common()],
        edits=len({touch.call_row for touch in touches if touch.is_change}),
        request=" → ".join(request.gist or request.text for request in leading),
        request_turn=leading[0].id if leading else None,
        reply=leading[-1].reply if leading else "",
        reply_turn=leading[-1].reply_id if leading else None,
        commit="",
        rewound=bool(touches) and all(touch.rewound for touch in touches),
    )


def _from_seconds(seconds: int) -> datetime:
    return from_micros(seconds * 1_000_000)
