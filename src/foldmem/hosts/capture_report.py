"""What `doctor` says about capture in one host: what its newest history shows, and what its hooks have left undone."""

import re
from datetime import UTC, datetime
from typing import NamedTuple

from foldmem.core.text import counted, one_line
from foldmem.core.times import format_minute
from foldmem.readers import registry
from foldmem.readers.base import AgentReader
from foldmem.store import sources
from foldmem.store.open_namespace import OpenNamespace
from foldmem.transfer import host_backlog
from foldmem.transfer.host_audit import Audit

_KINDS_CHARS = 200
_IMPORT = "Run: foldmem import"


class CaptureReport(NamedTuple):
    """The findings for one host."""

    problems: list[str]  # Each says how to fix it.
    notes: list[str]
    last_used: float = 0  # When its history last changed, in seconds since 1970.
    is_behind: bool = False  # Whether the store lacks some of its newest turns.


def check_capture(namespace: OpenNamespace, host: str) -> CaptureReport:
    """Compare a host's newest history with the store."""
    reader = registry.agent_reader(host)
    audit = Audit(namespace, reader)
    problems = [f"Its history cannot be read: {error}" for error in audit.unreadable]
    notes = []
    newest = f"its newest {counted(audit.transcripts, 'transcript')}"
    if audit.missing_turns:
        total = audit.missing_turns + audit.stored_turns
        problems.append(
            f"The store lacks {audit.missing_turns:,} of the {counted(total, 'turn')} in {newest}. {_IMPORT}"
        )
    elif audit.stored_turns:
        notes.append(f"checked: the store has the {counted(audit.stored_turns, 'turn')} of {newest}")
    if audit.unread_rows:
        kinds = one_line(", ".join(kind for kind, _ in audit.unread_rows.most_common()), _KINDS_CHARS)
        problems.append(
            f"Capture skipped {counted(audit.unread_rows.total(), 'row')} of {newest}, which it cannot read ({kinds}). "
            "If the host has changed its format, upgrade foldmem, and then run: foldmem import"
        )
    problems += _unfinished(namespace, host)
    _check_version(reader, audit.version, problems, notes)
    return CaptureReport(problems, notes, audit.last_used, is_behind=bool(audit.missing_turns))


def _unfinished(namespace: OpenNamespace, host: str) -> list[str]:
    problems = []
    waiting = [entry for entry in host_backlog.listing() if entry.source.host == host and entry.is_due]
    if waiting:
        since = format_minute(datetime.fromtimestamp(waiting[0].at, UTC))
        problems.append(
            f"Hooks have yet to finish {counted(len(waiting), 'transcript')}, last tried at {since}. "
            "Later hooks go on with that. To finish now, run: foldmem import"
        )
    with namespace.db.read():
        postponed = [source for source in sources.with_postponed_turns(namespace.db) if source.host == host]
    for source in postponed:
        problems.append(f"A turn in {source.path} was too large for a hook. {_IMPORT}")
    return problems


def _check_version(reader: AgentReader, version: str | None, problems: list[str], notes: list[str]) -> None:
    """Report a version that is newer than the reader knows. Hosts release weekly, so only a major one is a problem."""
    ours = _numbers(reader.checked_version)
    theirs = _numbers(version)
    if not ours or theirs <= ours:
        return
    finding = f"version {version} is newer than any that foldmem knows ({reader.checked_version})"
    if theirs[0] > ours[0]:
        problems.append(f"Its {finding}, so turns may be missed. Upgrade foldmem.")
    else:
        notes.append(finding)


def _numbers(version: str | None) -> list[int]:
    return [int(part) for part in re.findall(r"[0-9]{1,9}", version or "")[:3]]
