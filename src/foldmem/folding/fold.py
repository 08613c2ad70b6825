"""Folding a host's history: the one function behind the mod, the plugins and the proxy."""

import time
from typing import NamedTuple

from foldmem.briefing.part import Part
from foldmem.core.errors import FoldmemError
from foldmem.core.ids import make_id
from foldmem.core.records import Injection
from foldmem.core.text import counted
from foldmem.core.times import now
from foldmem.core.turns import Turn
from foldmem.folding import cuts, maps
from foldmem.folding.cuts import Choice, Entries, Matches
from foldmem.folding.history import Caller, Cut, History
from foldmem.folding.inherited import Inherited, inherited
from foldmem.folding.matching import match
from foldmem.folding.storing import Stored, store
from foldmem.machine import hook_log, pause
from foldmem.store import host_folds, injections, sessions, turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.window.draft import Draft
from foldmem.window.layout import Layout
from foldmem.window.plan import DEEP_SHARE, map_tokens
from foldmem.window.policy import Policy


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
    caller, policy = task.caller, task.policy
    layout, present = _turns_under(task.earlier, stored)
    matches = match(task.entries, present, caller.host)
    parents = _all_inherited(stored, task, matches)
    own_entries = {index: entry for index, entry in task.entries.items() if index >= parents.length}

    background = maps.background(stored, caller, policy.budget)
    fixed = _fixed_tokens(task, parents.text + background.text)
    target = int(policy.fold_to * DEEP_SHARE * policy.budget)
    draft = Draft(layout, maps.as_quotable(stored.namespace, present), fixed, policy, target)
    uncaptured = pause.uncaptured_ranges([caller.session, stored.session.info.parent or ""])
    choice = cuts.choose(own_entries, matches, draft.room_for_turns, uncaptured)
    if not choice:
        return None

    layout = _layout_after(draft, choice, matches)
    tokens_after = fixed + map_tokens(layout, policy.counter) + choice.tokens
    if not layout.folds or tokens_after > task.max_tokens_after:
        return None
    cut = Cut(
        text=maps.whole_text(stored, caller, parents.text, layout, background.text),
        carried=tuple(sorted([*cuts.instructions_before(task.entries, choice.start), *choice.requests])),
        start=choice.start,
        stale_before=task.key_length if task.key_length > choice.start else len(task.history.keys),
        layout=layout._replace(tokens_after_fold=tokens_after).dumps(),
        inherited=parents.text,
    )
    _save(stored, task, cut, layout, background)
    return cut


def key_of_map(text: str) -> str:
    """Return the key of the fold that has this text."""
    return make_id("map", text.strip())


def _turns_under(earlier: Cut | None, stored: Stored) -> tuple[Layout, list[Turn]]:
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


def _all_inherited(stored: Stored, task: Task, own: Matches) -> Inherited:
    """Return what the history inherits from its parent, after what the earlier fold had inherited already."""
    earlier_text = task.earlier.inherited if task.earlier else ""
    parents = inherited(stored, task.caller, task.history, task.entries, own) or Inherited(0, "")
    return parents._replace(text=f"{earlier_text}\n{parents.text}".strip())


def _fixed_tokens(task: Task, beside_map: str) -> int:
    """Return the tokens that stay wherever the cut is, other than the map's."""
    instructions = cuts.instructions_before(task.entries, len(task.history.keys))
    tokens = task.fixed_tokens + sum(task.entries[index].tokens for index in instructions)
    return tokens + task.policy.counter.text(beside_map) + maps.HINT_TOKENS


def _layout_after(draft: Draft, choice: Choice, matches: Matches) -> Layout:
    staying = {turn.id for index in choice.requests for turn in matches.get(index, ())}
    for step in draft.contents.steps:
        if step.first.number <= choice.last_turn and step.first.id not in staying:
            draft.evict(step)
    return draft.layout()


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
