"""Erasing and pruning: the only ways in which text leaves the log. A stub stays, as a tombstone."""

import re
from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from functools import partial
from typing import NamedTuple

from foldmem.conversation import lifecycle
from foldmem.core.errors import BadInput, FoldmemError, NotFound, StoreError
from foldmem.core.ids import HANDLE, RECORD_KINDS, kind_of
from foldmem.core.reports import Removed
from foldmem.core.text import to_json
from foldmem.core.times import to_micros
from foldmem.core.turns import Removal, Turn, strings
from foldmem.machine.lora_versions import trained_on
from foldmem.maintenance import erase_derived
from foldmem.maintenance.text_match import holder_of
from foldmem.recall import indexing
from foldmem.recall.code import refresh
from foldmem.store import (
    checkpoints,
    code,
    injections,
    known_copies,
    layouts,
    notes,
    operations,
    pins,
    sessions,
    turns,
    upkeep,
)
from foldmem.store.namespaces import USER
from foldmem.store.open_namespace import OpenNamespace


class Plan(NamedTuple):
    rows: Sequence[int]
    others: Sequence[tuple[str, Callable[[], object]]] = ()  # What else loses text, and how.
    spared: int = 0
    elsewhere: Sequence[str] = ()


def of_handle(namespace: OpenNamespace, handle: str) -> Plan:
    """A turn or a fold, or else a note, fact, ticket, task or error. A note also goes by its number, as `#12`."""
    if number := re.fullmatch(r"#(\d{1,15})", handle):
        if not (note := notes.numbered(namespace, [int(number[1])]).get(int(number[1]))):
            raise NotFound(f"namespace {namespace.name} has no note {handle}. Check the number, and --namespace.")
        handle = note.id
    kind = kind_of(handle)
    if kind == "pin":
        raise BadInput(f"a pin's text is erased when it is unpinned. Run: foldmem unpin {handle}")
    if kind not in RECORD_KINDS or kind == "checkpoint":
        return Plan(rows := turns.span(namespace, handle), erase_derived.of_turns(namespace, rows))
    if not (found := erase_derived.of_ids(namespace, {handle})):
        raise NotFound(f"namespace {namespace.name} has no {handle}, or it is erased. Check the id, and --namespace.")
    return Plan([], found)


def of_session(namespace: OpenNamespace, name: str) -> Plan:
    """Its turns and its sub-agents', rewound ones too, except those that another session has on its own path."""
    family, listed = [sessions.get(namespace, name)], sessions.listing(namespace)
    for member in family:
        family += [each for each in listed if each.info.parent == member.info.name and each not in family]
    own = {
        n
        for head in family
        for n in (*turns.rows_of(namespace, session=head.row), *turns.path(namespace, head.position))
    }
    doomed, heirs = set(own), []
    for other in listed:
        if other not in family and other.info.state != "erased":
            shared = doomed.intersection(turns.path(namespace, other.position))
            heirs.append((sorted(shared), other.row))
            doomed -= shared

    def close(head: sessions.SessionRow) -> None:
        for rows, heir in heirs:
            turns.reassign(namespace, rows, head.row, heir)
        sessions.erase_goal(namespace, head)
        for checkpoint in checkpoints.listing(namespace, head.info.name):
            checkpoints.erase_reason(namespace, checkpoint)
        lifecycle.set_state(namespace, head, "erased")

    closing = [(f"session {head.info.name}", partial(close, head)) for head in family]
    derived = erase_derived.of_turns(namespace, doomed, {head.info.name for head in family})
    return Plan(sorted(doomed), [*closing, *derived], len(own) - len(doomed))


def of_text(namespace: OpenNamespace, text: str) -> Plan:
    """Whatever holds the text. This reads the log, since the index holds only whole words."""
    holds = holder_of(text)

    def rows_in(where: OpenNamespace) -> list[int]:
        return [n for n, turn in turns.stream(where, turns.rows_of(where)) if _says(turn, holds)]

    def has_it(where: OpenNamespace) -> bool:
        """Less a fact about the user that goes with its ticket here."""
        going = {name for name in derived if name.startswith(("fact_", "ticket_")) and where.name == USER}
        return bool(rows_in(where) or dict(erase_derived.of_text(where, holds)).keys() - going)

    others: list[tuple[str, Callable[[], object]]] = []
    for pin in pins.pinned(namespace):
        if holds(pin.text):
            others.append((pin.id, partial(pins.remove, namespace, pin)))
    for head in sessions.listing(namespace):
        if holds(head.info.goal):
            others.append((f"the goal of {head.info.name}", partial(sessions.erase_goal, namespace, head)))
    for saved in checkpoints.listing(namespace):
        if holds(saved.reason):
            others.append((saved.id, partial(checkpoints.erase_reason, namespace, saved)))
    chunks = code.load(namespace, code.rows_of(namespace))
    files = sorted({path for _, _, path, _, chunk in chunks if holds(chunk.text) or holds(path)})
    others += [(f"the index of {path}", partial(refresh.drop, namespace, path)) for path in files]
    rows = rows_in(namespace)
    derived = dict(erase_derived.of_text(namespace, holds) + erase_derived.of_turns(namespace, rows))
    neighbours = (name for n, name in namespace.visible().items() if n != namespace.row)
    elsewhere = [*files, *(f"namespace {name}" for name in neighbours if has_it(namespace.other(name)))]
    for info in (head.info for head in sessions.listing(namespace)):
        labels = {"name": info.name, "git branch": info.branch or ""}
        elsewhere += [f"the {what} of session {info.name}" for what, label in labels.items() if holds(label)]
    return Plan(rows, [*others, *derived.items()], elsewhere=elsewhere)


def of_ids(namespace: OpenNamespace, ids: Collection[str]) -> Plan:
    """What was erased elsewhere and still has its text here, and whatever was derived from it."""
    places = filter(None, (turns.place(namespace, each) for each in turns.known(namespace, sorted(ids))))
    rows = [n for n, turn in turns.stream(namespace, sorted(place.row for place in places)) if turn.removal != "erased"]
    others = erase_derived.of_ids(namespace, {each for each in ids if not each.startswith("turn_")})
    return Plan(rows, list(dict(others + (erase_derived.of_turns(namespace, rows) if rows else [])).items()))


def of_age(namespace: OpenNamespace, before: datetime) -> Plan:
    """Older turns, except those that a pin or a fact cites."""
    old, cited = turns.rows_of(namespace, before=to_micros(before)), erase_derived.cited_turns(namespace)
    for handle in re.findall(HANDLE, " ".join(pin.text for pin in pins.active(namespace))):
        try:
            cited.update(turns.span(namespace, handle))
        except FoldmemError:
            continue  # It cites a turn of some other store.
    return Plan([n for n in old if n not in cited], spared=len(cited.intersection(old)))


def carry_out(namespace: OpenNamespace, planner: Callable[[], Plan], removal: Removal, dry_run: bool) -> Removed:
    """The plan is made under the same lock that it is carried out in."""
    with namespace.read() if dry_run else namespace.write():
        plan = planner()
        doomed = {
            n: turn.id for n, turn in turns.stream(namespace, plan.rows) if turn.removal not in (removal, "erased")
        }
        unreached = list(plan.elsewhere)
        if not namespace.is_confined:
            unreached += [
                *known_copies.existing(namespace),
                *namespace.db.housekeeping.backups(),
                *trained_on(doomed.values()),
            ]
        if not dry_run:
            _remove(namespace, doomed, removal)
            injections.blank(namespace)
            for _, change in plan.others:
                change()
            # Even with nothing new to remove: the last attempt may have been cut short here.
            upkeep.drop_unused_blobs(namespace.db)
            namespace.db.afterwards(lambda: unreached.extend(_scrub(namespace)))
    return Removed(list(doomed.values()), [name for name, _ in plan.others], plan.spared, unreached)


def _scrub(namespace: OpenNamespace) -> list[str]:
    """The erasure is committed, so a failure here is one more place that has the text."""
    try:
        return namespace.db.housekeeping.scrub()
    except StoreError as error:
        return [f"the store's free pages ({error.__cause__}), until there is room for a copy and you run: foldmem gc"]


def _remove(namespace: OpenNamespace, doomed: dict[int, str], removal: Removal) -> None:
    if not doomed:
        return
    indexing.remove(namespace, list(doomed))
    asked = set()
    for n, turn in turns.stream(namespace, list(doomed)):
        asked.add(turn.role == "user" and turn.session)
        turns.replace_with_stub(namespace, n, turn, removal)
    turns.recount(namespace, min(doomed))
    for head in sessions.listing(namespace):
        layouts.discard(namespace, head)  # Their digests quote the text.
        if head.info.host and head.info.name in asked:
            # So may this, which was taken from the first request. A pruning stays on this machine.
            (sessions.erase_goal if removal == "erased" else sessions.clear_goal)(namespace, head)
    if removal == "erased":
        operations.record(namespace, "erase", "turns", ids=list(doomed.values()))


def _says(turn: Turn, holds: Callable[[str], bool]) -> bool:
    message = turn.message
    data = [message.meta, *(call.input for call in message.tool_calls)]
    texts = [*message.texts(), message.speaker or "", *strings(message.meta), to_json(data) if any(data) else ""]
    texts += (item.url or item.data.decode(errors="replace") for item in message.attachments)
    return not turn.removal and any(map(holds, texts))
