"""Folding a host's history: the one function behind the mod, the plugins and the proxy."""

import shlex
import time
from collections.abc import Sequence
from typing import NamedTuple

from foldmem.briefing.brief import brief_part
from foldmem.briefing.part import Part
from foldmem.briefing.recovery import OTHER_WORK
from foldmem.core.errors import FoldmemError
from foldmem.core.ids import make_id
from foldmem.core.records import Injection
from foldmem.core.text import counted, well_formed
from foldmem.core.times import now
from foldmem.core.tokens import BYTES_PER_TOKEN
from foldmem.core.turns import Turn
from foldmem.folding import cuts
from foldmem.folding.cuts import Choice, Entries, Matches
from foldmem.folding.history import PROXY, Caller, Cut, History
from foldmem.folding.matching import match
from foldmem.folding.storing import Stored, store
from foldmem.machine import hook_log, pause
from foldmem.store import host_folds, injections, pins, rewound, sessions, turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.window.draft import Draft
from foldmem.window.layout import Layout
from foldmem.window.plan import DEEP_SHARE
from foldmem.window.policy import Policy
from foldmem.window.render import pins_frame

BRIEF_SHARE = 0.03  # Of the budget.
HINT_TOKENS = 100


class Task(NamedTuple):
    """One history to fold."""

    caller: Caller
    history: History
    entries: Entries  # What the model sees of it now.
    earlier: Cut | None  # The fold that it is under now.
    policy: Policy
    max_tokens_after: int  # A fold that would leave more than this is not worth the loss of the provider's cache.
    deadline: float  # On the monotonic clock. After it the caller has gone on without us.
    fixed_tokens: int = 0  # What a request takes beside the entries and the map.
    key_length: int = 0  # If the host keeps its history, the fold is for any that starts with this many of the entries.


def fold(namespace: OpenNamespace, task: Task) -> Cut | None:
    """Store a history's turns, choose a cut, write its map and save it. Return None if no cut will do."""
    stored = store(namespace, task.caller, task.history)
    if not stored:
        return None
    policy = task.policy
    layout, present = _unfolded_turns(stored, task.earlier)
    matches = match(task.entries, present, task.caller.host)

    background = _background(stored, task)
    instructions = cuts.instructions_before(task.entries, len(task.history.keys))
    fixed = task.fixed_tokens + policy.counter.text(background.text) + HINT_TOKENS
    fixed += sum(task.entries[index].tokens for index in instructions)
    draft = Draft(
        layout, _as_quotable(stored, present), fixed, policy, int(policy.fold_to * DEEP_SHARE * policy.budget)
    )
    uncaptured = pause.uncaptured_ranges([task.caller.session, stored.session.info.parent or ""])
    choice = cuts.choose(task.entries, matches, draft.room_for_turns, uncaptured)
    if not choice:
        return None

    layout = _layout_after(draft, choice, matches)
    tokens_after = fixed + sum(map(policy.counter.message, layout.messages())) + choice.tokens
    if not layout.folds or tokens_after > task.max_tokens_after:
        return None
    cut = Cut(
        text=_text(stored, task.caller, layout, background),
        carried=tuple(sorted([*cuts.instructions_before(task.entries, choice.start), *choice.requests])),
        start=choice.start,
        stale_before=task.key_length if task.key_length > choice.start else len(task.history.keys),
        layout=layout._replace(tokens_after_fold=tokens_after).dumps(),
    )
    _save(stored, task, cut, layout, background)
    return cut


def key_of_map(text: str) -> str:
    """Return the key of the fold that has this text."""
    return make_id("map", text.strip())


def _unfolded_turns(stored: Stored, earlier: Cut | None) -> tuple[Layout, list[Turn]]:
    """Return the earlier fold's layout, and the turns that it left. If it is of no use, all turns are folded anew."""
    namespace = stored.namespace
    layout = Layout.loads(earlier.layout) if earlier else Layout()
    with namespace.read():
        last_folded = turns.position_of(namespace, layout.folds[-1].last_id) if layout.folds else None
        if not last_folded or not turns.is_on_path(namespace, last_folded, stored.last):
            layout = Layout()
        kept = [turns.position_of(namespace, turn_id) for turn_id in layout.kept]
        rows = [position.row for position in kept if position]
        rows += turns.path(namespace, stored.last, layout.folded_through)
        return layout, turns.load(namespace, rows)


def _as_quotable(stored: Stored, present: Sequence[Turn]) -> list[Turn]:
    """Return the turns, with those that the user muted or rewound passing for erased, so that no map quotes them."""
    with stored.namespace.read():
        withheld = injections.muted(stored.namespace) | rewound.ids(stored.namespace)
    return [turn._replace(removal="erased") if turn.id in withheld else turn for turn in present]


def _layout_after(draft: Draft, choice: Choice, matches: Matches) -> Layout:
    staying = {turn.id for index in choice.requests for turn in matches.get(index, ())}
    for step in draft.contents.steps:
        if step.first.number <= choice.last_turn and step.first.id not in staying:
            draft.evict(step)
    return draft.layout()


def _background(stored: Stored, task: Task) -> Part:
    """Return the pins and, for a host that was briefed in the turns that are now folded, the brief."""
    namespace = stored.namespace
    with namespace.read():
        muted = injections.muted(namespace)
        pinned = [pin for pin in pins.shown(namespace) if pin.id not in muted]
    text = pins_frame([pin.text for pin in pinned])
    reasons = {pin.id: "pinned" for pin in pinned}
    if task.caller.host == PROXY:
        return Part(text, reasons)
    max_bytes = int(BRIEF_SHARE * task.policy.budget) * BYTES_PER_TOKEN
    brief = brief_part(namespace, stored.session.info.name, max_bytes, {*muted, *reasons}, OTHER_WORK)
    return Part(f"{brief.text}\n{text}".strip(), brief.reasons | reasons)


def _text(stored: Stored, caller: Caller, layout: Layout, background: Part) -> str:
    """Return all that the model gets in place of the folded entries."""
    handle = layout.folds[0].handle
    how = "run: " + shlex.join(["foldmem", "unfold", handle, "--namespace", stored.namespace.name])
    if caller.unfold_call:
        how = f"call {caller.unfold_call.replace('HANDLE', handle)}\nWithout that tool, {how}"
    hint = (
        "The earlier turns of this conversation are folded, and their exact text is kept. Unfold them when you need "
        f"more than the map says, with any handle. For the first, {how}"
    )
    frames = [message.text for message in layout.messages()]
    return well_formed("\n".join(filter(None, [*frames, background.text, hint])))


def _save(stored: Stored, task: Task, cut: Cut, layout: Layout, background: Part) -> None:
    """Save the cut, and record it for `why`, `status` and `doctor`. Prompts may now recall the folded turns."""
    namespace, session, _ = stored
    caller = task.caller
    # A host that keeps only what the cut leaves will not show this history again, so there the map is the key.
    key = task.history.keys[cut.stale_before - 1] if task.key_length else key_of_map(cut.text)
    tokens = sum(each.digest.tokens for each in layout.folds)
    reasons = {each.handle: "in the map of folds" for each in layout.folds} | background.reasons
    with namespace.write():
        if time.monotonic() > task.deadline:
            raise FoldmemError("a fold took too long, and was not used. The next one will have less to store.")
        host_folds.save(namespace, key, session, layout.folded_through, tokens, cut.dumps())
        sessions.mark_compacted(namespace, session.row, layout.folded_through)
        name = caller.session or session.info.name
        injections.add(
            namespace, Injection(caller.host, name, "recovery", now(), layout.folded_through, reasons, cut.text)
        )
    hook_log.record(caller.host, "fold", f"session {session.info.name}, {counted(layout.folded_through, 'turn')}")
