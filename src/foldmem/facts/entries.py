"""Tasks, errors and the master context. These entries record work and claim nothing, so they need no curator."""

import os
from datetime import datetime

from foldmem.core.errors import BadInput, NotFound
from foldmem.core.facts import Entry, EntryKind, Fact, Work
from foldmem.core.ids import make_id
from foldmem.core.text import ERASED, well_formed
from foldmem.core.times import now
from foldmem.store import operations, records
from foldmem.store.open_namespace import OpenNamespace

MAX_IN_WORK = 20  # A view of the work has only the latest so many decisions, and as many errors.


def add(namespace: OpenNamespace, kind: EntryKind, text: str, session: str | None) -> Entry:
    """Store a new entry and return it. A master context replaces the old one, and an empty one leaves none."""
    text = well_formed(text).strip()
    if kind == "master":
        for old in listing(namespace, "master"):
            close(namespace, old.id)
    elif not text:
        raise BadInput(f"the {kind} is empty. Give its text.")
    entry_id = make_id(kind, os.urandom(16).hex())
    entry = Entry(entry_id, text, now(), kind, session)
    records.put(namespace, entry)
    return entry


def close(namespace: OpenNamespace, entry_id: str) -> Entry:
    """Mark the entry as ended, unless it is already, and return it. Raises NotFound."""
    entry = records.find(namespace, Entry, entry_id)
    if not entry:
        raise NotFound(f"there is no {entry_id} in namespace {namespace.name}. See: foldmem task list")
    if entry.live:
        entry = entry._replace(ended=now())
        records.put(namespace, entry)
        operations.record(namespace, "close", entry.id)
    return entry


def listing(namespace: OpenNamespace, kind: EntryKind, *, ended: bool = False) -> list[Entry]:
    """Return the open entries of this kind, oldest first. With `ended`, return the closed ones too."""
    stored = records.listing(namespace, Entry, live=not ended)
    entries = [entry for entry in stored if entry.kind == kind and entry.text != ERASED]
    return sorted(entries, key=lambda entry: entry.at)


def master(namespace: OpenNamespace) -> Entry | None:
    """Return the current master context, or None if there is none or it is empty."""
    entries = listing(namespace, "master")
    if entries and entries[-1].text:
        return entries[-1]
    return None


def work_at(namespace: OpenNamespace, session: str, moment: datetime) -> Work:
    """Return the open tasks, the decisions in force and the session's errors, as they stood at that moment.

    Nothing is overwritten, so a checkpoint needs to keep only its time.
    """
    tasks = [task for task in listing(namespace, "task", ended=True) if _was_open_at(task, moment)]
    decisions = [fact for fact in records.listing(namespace, Fact) if _was_decided_at(fact, moment)]
    errors = [error for error in listing(namespace, "error") if error.session == session and error.at <= moment]
    return Work(tasks, decisions[-MAX_IN_WORK:], errors[-MAX_IN_WORK:])


def _was_open_at(task: Entry, moment: datetime) -> bool:
    return task.at <= moment and (task.ended is None or moment < task.ended)


def _was_decided_at(fact: Fact, moment: datetime) -> bool:
    return fact.kind == "decision" and fact.text != ERASED and fact.holds_at(moment)
