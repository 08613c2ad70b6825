"""Building a session's window: read its turns and saved layout, fold if that is due, and save the new layout."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from foldmem.conversation import summaries
from foldmem.conversation.budgets import calibrated, in_plain_tokens, is_fold_due
from foldmem.core.errors import StoreError
from foldmem.core.text import to_json
from foldmem.core.turns import Message, Turn
from foldmem.store import layouts, pins, sessions, turns
from foldmem.store.database import batched
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.sessions import SessionRow
from foldmem.window import prefixes
from foldmem.window.contents import Contents
from foldmem.window.layout import Layout
from foldmem.window.plan import fold, fold_is_due, map_tokens
from foldmem.window.policy import Policy
from foldmem.window.prefixes import Prefix
from foldmem.window.render import Window, preamble, render

REDACTION_MARK = "[redacted:"
TURNS_AT_ONCE = 5_000  # A long history that has never been folded is loaded in pieces, to bound memory.


class Arranged(NamedTuple):
    """A window, and what it was made from."""

    window: Window
    preamble: list[Message]  # The caller's system prompt, and the pins.
    summary: list[Message]  # A model's summary of the folded turns, if there is one.
    layout: Layout
    contents: Contents


def arrange(
    namespace: OpenNamespace,
    name: str,
    policy: Policy,
    *,
    system: str = "",
    tools: Sequence[object] = (),
    target: int | None = None,
    keep_recent: bool = False,
    is_for_request: bool = True,
) -> Arranged:
    """Return the window of the session with this name, after folding it if it has outgrown the policy.

    `system` and `tools` are the caller's own prompt and tool schemas, which count towards the budget.
    A window that is larger than `target` tokens is folded down to that. Its newest steps may then go too,
    unless `keep_recent` is set. A window that no model will be sent is not `is_for_request`.
    """
    tools_json = to_json(list(tools)) if tools else ""
    with namespace.read():
        session = sessions.get(namespace, name)
        policy = calibrated(namespace, session, policy)
        pinned = pins.shown(namespace)
        system_messages = preamble(system, pinned)
        system_tokens = sum(map(policy.counter.message, system_messages))
        tool_tokens = policy.counter.text(tools_json)
        tool_tokens += policy.unseen_beside(system_tokens + tool_tokens)  # It is most often tools that were not given.
        summary = summaries.as_messages(namespace, session, policy.budget)
        fixed = system_tokens + tool_tokens + sum(map(policy.counter.message, summary))
        was_due = is_fold_due(namespace, session, policy)
        saved = _saved_layout(namespace, session, policy.budget)
        layout, present = _load_turns(namespace, session, saved, fixed, policy)
        unfolds = dict(layouts.unfolded_since(namespace, session, layout.last_unfold))
        if unfolds:
            layout, present = _with_unfolded(namespace, layout, present, unfolds)
        given = prefixes.loads(layouts.load(namespace, session, layouts.PREFIXES_KEY) or "[]")

    def shown_summary(layout: Layout) -> list[Message]:
        return summary if layout.folds else []

    def lay_out(layout: Layout, present: list[Turn]) -> tuple[Contents, list[Prefix]]:
        """Return the window's contents, less any stale thinking, and the prefixes to remember if it is given out."""
        now = prefixes.prefix_of(layout, present, system_messages + shown_summary(layout), tools_json, policy)
        is_as_received = not pinned and _is_as_received(session, layout, present, policy)
        remembered = prefixes.advance(given, now, present, is_as_received)
        return Contents(layout, present, policy, remembered[-1].stale_through), remembered

    contents, remembered = lay_out(layout, present)
    if target is not None and fixed + map_tokens(layout, policy.counter) + contents.tokens <= target:
        target = None  # It is met already.
    if target is not None or fold_is_due(layout, contents, fixed):
        latest = {turn_id for turn_id, number in unfolds.items() if number == layout.last_unfold}
        layout = fold(layout, present, fixed, policy, target=target, just_unfolded=latest, keep_recent=keep_recent)
        contents, remembered = lay_out(layout, turns_in_window(layout, present))

    result = render(layout, contents, system_messages + shown_summary(layout), tool_tokens)
    if layout != saved or was_due:
        _save_layout(namespace, session, policy, layout, result)
    if is_for_request and remembered != given:
        with suppress(StoreError), namespace.db.waiting_briefly(), namespace.write():
            layouts.save(namespace, session, layouts.PREFIXES_KEY, 0, prefixes.dumps(remembered))
    return Arranged(result, system_messages, shown_summary(layout), layout, contents)


def turns_in_window(layout: Layout, present: list[Turn]) -> list[Turn]:
    """Return those of the turns that are still in the window after the fold that made this layout."""
    kept = set(layout.kept)
    return [turn for turn in present if turn.number > layout.folded_through or turn.id in kept]


def _is_as_received(session: SessionRow, layout: Layout, present: list[Turn], policy: Policy) -> bool:
    """Return whether the window shows the session's signed thinking after the very turns that it was given with.

    This is for a session whose replies saw no window of ours, as when a caller brings a conversation along.
    """
    earlier = prefixes.up_to_last_thinking(present)
    if not earlier:
        return True
    if session.epoch or session.info.host or session.info.forked_from:
        return False  # It was rewound or erased from, or its replies followed a prompt that we have not seen.
    if layout.messages() or any(REDACTION_MARK in turn.text for turn in earlier):
        return False
    contents = Contents(layout, earlier, policy)
    return all(contents.is_whole(step) for step in contents.steps)


def _saved_layout(namespace: OpenNamespace, session: SessionRow, budget: int) -> Layout:
    text = layouts.load(namespace, session, budget)
    if not text:
        return Layout()
    return Layout.loads(text)


def _save_layout(namespace: OpenNamespace, session: SessionRow, policy: Policy, layout: Layout, result: Window) -> None:
    """Save the layout, along with the session's total of tokens at which a fold may next be due.

    A layout is a cache, so a store that is full, busy or read-only still has windows.
    """
    due_at = session.position.total_tokens
    if not policy.max_turns:  # With a limit on turns, any new turn may make a fold due.
        due_at += in_plain_tokens(result.folds_at - result.tokens, policy)
    with suppress(StoreError), namespace.db.waiting_briefly(), namespace.write():
        layouts.save(namespace, session, policy.budget, due_at, layout.dumps())


def _load_turns(
    namespace: OpenNamespace, session: SessionRow, layout: Layout, fixed: int, policy: Policy
) -> tuple[Layout, list[Turn]]:
    """Load the turns that are in the window, and return them with the layout. A long backlog is folded on the way."""
    present = _load_by_id(namespace, layout.kept)
    later_rows = turns.path(namespace, session.position, layout.folded_through)
    for index, rows in enumerate(batched(later_rows, TURNS_AT_ONCE)):
        if index > 0 and fold_is_due(layout, Contents(layout, present, policy), fixed):
            layout = fold(layout, present, fixed, policy)
            present = turns_in_window(layout, present)
        present += turns.load(namespace, rows)
    return layout, present


def _with_unfolded(
    namespace: OpenNamespace, layout: Layout, present: list[Turn], unfolds: dict[str, int]
) -> tuple[Layout, list[Turn]]:
    """Put turns that were unfolded back in the window, whole, and return the new layout and turns.

    `unfolds` maps the id of each such turn to the number of the request that unfolded it.
    """
    present_ids = {turn.id for turn in present}
    returning = _load_by_id(namespace, [turn_id for turn_id in unfolds if turn_id not in present_ids])
    present = sorted([*present, *returning], key=lambda turn: turn.number)
    unfolded_earlier = [turn_id for turn_id in layout.unfolded if turn_id not in unfolds]
    layout = layout._replace(
        kept=tuple(turn.id for turn in present if turn.number <= layout.folded_through),
        clips=tuple((turn_id, chars) for turn_id, chars in layout.clips if turn_id not in unfolds),
        unfolded=(*unfolded_earlier, *unfolds),
        last_unfold=max(unfolds.values()),
    )
    return layout, present


def _load_by_id(namespace: OpenNamespace, turn_ids: Sequence[str]) -> list[Turn]:
    positions = [turns.position_of(namespace, turn_id) for turn_id in turn_ids]
    return turns.load(namespace, [position.row for position in positions if position])
