"""Tasks, errors and the master context: records of work that claim nothing, and so need no curator."""

import os
from datetime import datetime

from foldmem.core.errors import BadInput, NotFound
from foldmem.core.facts import Entry, EntryKind, Fact, Work
from foldmem.core.ids import make_id
from foldmem.core.text import ERASED
from foldmem.core.times import now
from foldmem.store import operations, records
from foldmem.store.open_namespace import OpenNamespace

LATEST = 20


def add(namespace: OpenNamespace, kind: EntryKind, text: str, session: str | None) -> Entry:
    """A new master context takes the place of the old, and an empty one leaves none."""
    if not text.strip() and kind != "master":
        raise BadInput(f"the {kind} is empty. Give its text.")
    for old in listing(namespace, "master") if kind == "master" else ():
        close(namespace, old.id)
    entry = Entry(make_id(kind, os.urandom(16).hex()), text.strip(), now(), kind, session)
    records.put(namespace, entry)
    return entry


def close(namespace: OpenNamespace, entry_id: str) -> Entry:
    if not (entry := records.find(namespace, Entry, entry_id)):
        raise NotFound(f"there is no {entry_id} in namespace {namespace.name}. See: foldmem task list")
    if entry.live:
        records.put(namespace, entry := entry._replace(ended=now()))
        operations.record(namespace, "close", entry.id)
    return entry


def listing(namespace: OpenNamespace, kind: EntryKind, *, ended: bool = False) -> list[Entry]:
    """Oldest first."""
    found = (e for e in records.listing(namespace, Entry, live=not ended) if e.kind == kind and e.text != ERASED)
    return sorted(found, key=lambda entry: entry.at)


def master(namespace: OpenNamespace) -> Entry | None:
    return next((entry for entry in listing(namespace, "master")[-1:] if entry.text), None)


def work_at(namespace: OpenNamespace, session: str, moment: datetime) -> Work:
    """Nothing is overwritten, so a checkpoint needs only its time to know this."""
    own = [entry for entry in listing(namespace, "error") if entry.session == session and entry.at <= moment]
    decided = [fact for fact in records.listing(namespace, Fact) if fact.kind == "decision" and fact.holds_at(moment)]
    return Work(
        [
            task
            for task in listing(namespace, "task", ended=True)
            if task.at <= moment and not (task.ended and task.ended <= moment)
        ],
        [fact for fact in decided if fact.text != ERASED][-LATEST:],
        own[-LATEST:],
    )
