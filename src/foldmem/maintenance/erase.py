"""Erasing and pruning, which are the only ways in which text leaves the log.

Each `plan_for_` function makes a plan and changes nothing. `carry_out` applies one. A turn that loses its text keeps
its id in a stub, which stops an import from bringing the text back.
"""

import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from foldmem.core.errors import BadInput, FoldmemError, NotFound, StoreError
from foldmem.core.ids import HANDLE_PATTERN, RECORD_KINDS, kind_of
from foldmem.core.reports import Removed
from foldmem.core.times import to_micros
from foldmem.core.turns import Removal
from foldmem.machine.lora_versions import trained_on
from foldmem.maintenance import erase_derived, erase_matching, erase_session
from foldmem.maintenance.erase_derived import ErasureStep
from foldmem.maintenance.text_match import matcher_for
from foldmem.recall import indexing
from foldmem.store import housekeeping, injections, known_copies, layouts, notes, operations, pins, sessions, turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.worklog import update as worklog


class ErasurePlan(NamedTuple):
    """What an erasure or a pruning is going to remove."""

    rows: Sequence[int]  # The row ids of the turns.
    others: Sequence[ErasureStep] = ()  # Everything else: the name of each thing, and a function that erases it.
    spared: int = 0  # How many turns are kept because they are shared or cited.
    elsewhere: Sequence[str] = ()  # Places that are known to hold the text, and are out of reach.


def plan_for_handle(namespace: OpenNamespace, handle: str) -> ErasurePlan:
    """Plan to erase a turn, fold, note, fact, ticket or entry, given its id. A note also goes by number, as `#12`."""
    note_number = re.fullmatch(r"#(\d{1,15})", handle)
    if note_number:
        number = int(note_number[1])
        note = notes.with_numbers(namespace, [number]).get(number)
        if note is None:
            raise NotFound(f"namespace {namespace.name} has no note {handle}. Check the number, and --namespace.")
        handle = note.id

    kind = kind_of(handle)
    if kind == "pin":
        raise BadInput(f"a pin's text is erased when it is unpinned. Run: foldmem unpin {handle}")
    if kind in RECORD_KINDS and kind != "checkpoint":  # A checkpoint's reason goes by its text or with its session.
        steps = erase_derived.steps_for_ids(namespace, {handle})
        if not steps:
            raise NotFound(
                f"namespace {namespace.name} has no {handle}, or it is erased. Check the id, and --namespace."
            )
        return ErasurePlan([], steps)
    rows = turns.rows_of_handle(namespace, handle)
    return ErasurePlan(rows, erase_derived.steps_for_turns(namespace, rows))


def plan_for_session(namespace: OpenNamespace, name: str) -> ErasurePlan:
    """Plan to erase a session and its sub-agents' sessions, except the turns that another session shares."""
    family = erase_session.Family(namespace, name)
    derived = erase_derived.steps_for_turns(namespace, family.unshared_rows, family.names)
    return ErasurePlan(sorted(family.unshared_rows), family.closing_steps() + derived, spared=family.shared_count)


def plan_for_text(namespace: OpenNamespace, text: str) -> ErasurePlan:
    """Plan to erase everything in the namespace that contains the text, and all that was derived from it."""
    matches = matcher_for(text)
    rows = erase_matching.turn_rows(namespace, matches)
    files = erase_matching.indexed_files(namespace, matches)
    derived = _distinct(
        erase_derived.steps_for_text(namespace, matches) + erase_derived.steps_for_turns(namespace, rows)
    )
    steps = [
        *erase_matching.pins_goals_and_reasons(namespace, matches),
        *erase_matching.drop_from_index(namespace, files),
        *derived,
    ]
    elsewhere = [
        *files,  # Only the index's copy of a file is erased.
        *erase_matching.other_namespaces(namespace, matches, derived),
        *erase_matching.session_labels(namespace, matches),
    ]
    return ErasurePlan(rows, steps, elsewhere=elsewhere)


def plan_for_ids(namespace: OpenNamespace, ids: Collection[str]) -> ErasurePlan:
    """Plan to erase those of these turns and records that still have their text, and all that was derived from them.

    This is how an erasure that was made in another store is repeated here.
    """
    known_rows = []
    for turn_id in turns.known_ids(namespace, sorted(ids)):
        position = turns.position_of(namespace, turn_id)
        if position:
            known_rows.append(position.row)
    rows = [row for row, turn in turns.stream(namespace, sorted(known_rows)) if turn.removal != "erased"]

    record_ids = {item_id for item_id in ids if kind_of(item_id) != "turn"}
    steps = erase_derived.steps_for_ids(namespace, record_ids)
    for session in sessions.listing(namespace):
        if session.info.model and sessions.model_id(session.info.name) in record_ids:
            steps.append(erase_matching.model_step(namespace, session))
    if rows:
        steps += erase_derived.steps_for_turns(namespace, rows)
    return ErasurePlan(rows, _distinct(steps))


def plan_for_age(namespace: OpenNamespace, before: datetime) -> ErasurePlan:
    """Plan to prune the turns said before this time, except those that a pin, a fact or a waiting ticket cites."""
    cited = erase_derived.cited_turns(namespace)
    for pin in pins.shown(namespace):
        for handle in re.findall(HANDLE_PATTERN, pin.text):
            with suppress(FoldmemError):  # The pin may cite a turn of some other store.
                cited.update(turns.rows_of_handle(namespace, handle))
    old_rows = turns.rows_of(namespace, before=to_micros(before))
    uncited = [row for row in old_rows if row not in cited]
    return ErasurePlan(uncited, spared=len(old_rows) - len(uncited))


def carry_out(namespace: OpenNamespace, planner: Callable[[], ErasurePlan], removal: Removal, dry_run: bool) -> Removed:
    """Make a plan, apply it unless this is a dry run, and report what it removes.

    The plan is made in the transaction that applies it, so that nothing can be written in between.
    """
    transaction = namespace.read() if dry_run else namespace.write()
    with transaction:
        plan = planner()
        ids_by_row = _turns_to_remove(namespace, plan.rows, removal)
        turn_ids = list(ids_by_row.values())
        copies = [*plan.elsewhere, *_copies_on_this_machine(namespace, turn_ids)]
        if not dry_run:
            _replace_with_stubs(namespace, ids_by_row, removal)
            injections.erase_texts(namespace)
            for _, erase_it in plan.others:
                erase_it()
            worklog.remove(namespace, list(ids_by_row))
            # These run even with nothing new to remove, since the last attempt may have been cut short here.
            housekeeping.drop_unused_blobs(namespace.db)
            namespace.db.after_commit(lambda: copies.extend(scrub(namespace)))
    other_names = [name for name, _ in plan.others]
    return Removed(turn_ids, other_names, plan.spared, copies)


def _distinct(steps: list[ErasureStep]) -> list[ErasureStep]:
    """Return the steps with each name only once."""
    return list(dict(steps).items())


def _turns_to_remove(namespace: OpenNamespace, rows: Sequence[int], removal: Removal) -> dict[int, str]:
    """Return the ids of those of these turns that are not removed yet, by row id. A pruned one can still be erased."""
    ids_by_row = {}
    for row, turn in turns.stream(namespace, rows):
        # An earlier version left the names of tools in what it erased.
        has_names = removal == "erased" and turn.tool_calls != turn.message.stub(removal).tool_calls
        if turn.removal not in (removal, "erased") or has_names:
            ids_by_row[row] = turn.id
    return ids_by_row


def _copies_on_this_machine(namespace: OpenNamespace, turn_ids: list[str]) -> list[str]:
    """Return the files, backups and trained adapters that may hold the text. A server's clients are not told these."""
    if namespace.is_confined:
        return []
    return [*known_copies.existing(namespace), *backups_and_adapters(namespace, turn_ids)]


def backups_and_adapters(namespace: OpenNamespace, turn_ids: list[str]) -> list[str]:
    """Return the store's backups, and the adapters that were trained on any of these turns."""
    return [*namespace.db.housekeeping.backups(), *trained_on(turn_ids)]


def _replace_with_stubs(namespace: OpenNamespace, ids_by_row: dict[int, str], removal: Removal) -> None:
    """Remove these turns' text from the log, from the index, and from whatever in a session may quote it."""
    if not ids_by_row:
        return
    rows = list(ids_by_row)
    indexing.remove(namespace, rows)
    sessions_with_removed_requests = set()
    for row, turn in turns.stream(namespace, rows):
        if turn.role == "user":
            sessions_with_removed_requests.add(turn.session)
        turns.rewrite(namespace, row, turn.message.stub(removal), removal)
    turns.recount(namespace, min(rows))

    for session in sessions.listing(namespace):
        layouts.discard(namespace, session)  # The digests in its cached windows may quote the text.
        # The goal of a host's session was taken from its first request, so it may quote the text too.
        if session.info.host and session.info.name in sessions_with_removed_requests:
            if removal == "erased":
                sessions.erase_goal(namespace, session)
            else:
                sessions.clear_goal(namespace, session)

    if removal == "erased":  # A pruning stays on this machine.
        operations.record(namespace, "erase", "turns", ids=list(ids_by_row.values()))


def scrub(namespace: OpenNamespace) -> list[str]:
    """Wipe the deleted text from the disk, and return where it may remain.

    The erasure is committed by now, so a failure is not raised: it is one more place that has the text.
    """
    try:
        return namespace.db.housekeeping.scrub()
    except StoreError as error:
        return [f"the store's free pages ({error.__cause__}), until there is room for a copy and you run: foldmem gc"]
