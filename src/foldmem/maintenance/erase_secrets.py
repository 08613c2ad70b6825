"""Redacting the secrets that a store already holds, because older rules missed them or redaction was off.

Unlike an erasure, this keeps everything around a secret. No id changes, so handles and imports go on working.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from foldmem.core.facts import Entry, Fact, Ticket
from foldmem.core.notes import Note, block_name
from foldmem.core.reports import Removed
from foldmem.facts import queries
from foldmem.maintenance import erase, erase_matching
from foldmem.maintenance.erase_derived import ErasureStep, Record
from foldmem.notes.write import drop_summaries
from foldmem.recall import indexing
from foldmem.recall.passages import ref_of
from foldmem.redaction.randomness import is_opaque
from foldmem.redaction.rules import mark
from foldmem.redaction.search import find_secrets
from foldmem.redaction.standard import redact, redact_message
from foldmem.store import (
    checkpoints,
    housekeeping,
    injections,
    known_copies,
    layouts,
    notes,
    pins,
    records,
    sessions,
    turns,
)
from foldmem.store.open_namespace import OpenNamespace
from foldmem.worklog import update as worklog

_MIN_REPEATED = 12  # A secret of this length, if it is random, is also taken where it is repeated with no name.
_MIN_CUT_OFF = 8  # A goal is the start of a request, and may end in this much of a secret.
_BLOCK_CHARS = 4_000_000  # How much of a host's file is searched at a time.


class _Redactor:
    """Redacts what was derived from turns. That may repeat a secret without the name that gave it away."""

    def __init__(self) -> None:
        self._marks: dict[str, str] = {}  # By the secret.

    def learn(self, text: str) -> None:
        """Remember the secrets in a turn's text."""
        for start, end, kind in find_secrets(text):
            if end - start >= _MIN_REPEATED and is_opaque(text[start:end]):
                self._marks[text[start:end]] = mark(kind)

    def redact(self, text: str) -> str:
        """Return the text without its own secrets, and without those that were learned."""
        text = redact(text)
        for secret, its_mark in self._marks.items():
            text = text.replace(secret, its_mark)
        return text

    def redact_goal(self, goal: str) -> str:
        """Do the same for a text that may have been cut off in the middle of a secret."""
        whole = goal.removesuffix("…")
        for secret, its_mark in self._marks.items():
            start = whole.rfind(secret[:_MIN_CUT_OFF])
            if start >= 0 and secret.startswith(whole[start:]):
                return self.redact(whole[:start] + its_mark)
        return self.redact(goal)


def redact_stored(namespaces: Sequence[OpenNamespace], dry_run: bool) -> Removed:
    """Redact every secret in these namespaces of one store, and report what changed and which files hold one."""
    redactor = _Redactor()
    # Reading every turn takes long, so it is done before any lock is taken.
    found = [(namespace, _turns_with_secrets(namespace, redactor)) for namespace in namespaces if namespace.row]
    turn_ids: list[str] = []
    others: list[str] = []
    for namespace, ids_by_row in found:
        with namespace.read() if dry_run else namespace.write():
            steps = list(_steps(namespace, redactor))
            if not dry_run and (ids_by_row or steps):
                _carry_out(namespace, list(ids_by_row), steps)
        turn_ids += ids_by_row.values()
        others += [name for name, _ in steps]

    copies = erase.backups_and_adapters(namespaces[0], turn_ids) if turn_ids or others else []
    if not dry_run:  # Even with nothing new, since the last attempt may have been cut short here.
        copies += erase.scrub(namespaces[0])
    return Removed(turn_ids, others, 0, copies)


def files_with_secrets(namespaces: Sequence[OpenNamespace], also: Sequence[str]) -> list[str]:
    """Return those of the files that the namespaces came from or went to, and of `also`, that hold a secret."""
    paths = set(also)
    for namespace in namespaces:
        with namespace.read():
            paths.update(known_copies.existing(namespace))
    return [path for path in sorted(paths) if os.path.isfile(path) and _may_hold_secret(path)]


def _may_hold_secret(path: str) -> bool:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            while lines := file.readlines(_BLOCK_CHARS):
                if find_secrets("".join(lines)):
                    return True
    except OSError:
        return True
    return False


def _turns_with_secrets(namespace: OpenNamespace, redactor: _Redactor) -> dict[int, str]:
    """Return the ids of the turns that redaction would change, by row id, and teach the redactor their secrets."""
    ids_by_row = {}
    with namespace.read():
        for row, turn in turns.stream(namespace, turns.rows_of(namespace)):
            if not turn.removal and redact_message(turn.message) != turn.message:
                ids_by_row[row] = turn.id
                for text in turn.message.texts():
                    redactor.learn(text)
    return ids_by_row


def _carry_out(namespace: OpenNamespace, rows: list[int], steps: list[ErasureStep]) -> None:
    if rows:
        indexing.remove(namespace, rows)
        for row, turn in turns.stream(namespace, rows):
            turns.rewrite(namespace, row, redact_message(turn.message), turn.removal)
        indexing.add(namespace, rows)
        turns.recount(namespace, min(rows))
    for _, apply in steps:
        apply()
    for session in sessions.listing(namespace):
        layouts.discard(namespace, session)  # The digests in its cached windows may quote a secret.
    injections.erase_texts(namespace)
    worklog.remove(namespace, rows)
    housekeeping.drop_unused_blobs(namespace.db)


def _steps(namespace: OpenNamespace, redactor: _Redactor) -> Iterator[ErasureStep]:
    """Yield a step for each thing, other than a turn, that holds a secret."""
    clean = redactor.redact
    for session in sessions.listing(namespace):
        goal = redactor.redact_goal(session.info.goal)
        if goal != session.info.goal:
            yield f"the goal of {session.info.name}", partial(sessions.replace_goal, namespace, session, goal)
    for pin in pins.pinned(namespace):
        if clean(pin.text) != pin.text:
            yield pin.id, partial(pins.put, namespace, pin._replace(text=clean(pin.text)))
    for checkpoint in checkpoints.listing(namespace):
        reason = clean(checkpoint.reason)
        if reason != checkpoint.reason:
            yield checkpoint.id, partial(checkpoints.put, namespace, checkpoint._replace(reason=reason))
    for note in notes.stream(namespace):
        if clean(note.text) != note.text:
            yield f"note #{note.number}", partial(_rewrite_note, namespace, note._replace(text=clean(note.text)))
    for summary in notes.summaries(namespace):
        if clean(summary.text) != summary.text:
            yield f"summary #{block_name(summary.block)}", partial(drop_summaries, namespace, summary.block)
    stored: list[Record] = [*records.listing(namespace, Fact), *records.listing(namespace, Ticket)]
    for record in [*stored, *records.listing(namespace, Entry)]:
        redacted = _redacted_record(record, clean)
        if redacted != record:
            yield record.id, partial(_rewrite_record, namespace, redacted)
    files = erase_matching.indexed_files(namespace, lambda text: clean(text) != text)
    yield from erase_matching.drop_from_index(namespace, files)


def _redacted_record(record: Record, clean: Callable[[str], str]) -> Record:
    if isinstance(record, Entry):
        return record._replace(text=clean(record.text))
    if isinstance(record, Ticket):
        record = record._replace(reason=clean(record.reason))
    return record._replace(
        text=clean(record.text),
        why=clean(record.why),
        key=record.key and clean(record.key),
        tags=tuple(map(clean, record.tags)),
        evidence=tuple(map(clean, record.evidence)),
    )


def _rewrite_record(namespace: OpenNamespace, record: Record) -> None:
    if isinstance(record, Fact):
        queries.put(namespace, record)
    else:
        records.put(namespace, record)


def _rewrite_note(namespace: OpenNamespace, note: Note) -> None:
    refs = [ref_of("note", row) for row in notes.rows_of(namespace, note.number)]
    indexing.remove(namespace, refs)
    notes.overwrite(namespace, note.number, note.text)
    indexing.add(namespace, refs)
