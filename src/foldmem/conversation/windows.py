"""Keeping each session's windows: read the log, let `window/` decide, and save what it decided."""

from collections.abc import Sequence
from contextlib import suppress

from foldmem.conversation.budgets import is_fold_due
from foldmem.core.errors import StoreError
from foldmem.core.text import to_json
from foldmem.core.tokens import message_tokens, text_tokens
from foldmem.core.turns import Turn
from foldmem.store import layouts, pins, sessions, turns
from foldmem.store.database import chunks
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.sessions import SessionRow
from foldmem.window.contents import Scene
from foldmem.window.layout import Layout
from foldmem.window.plan import fold, fold_is_due, map_tokens
from foldmem.window.policy import Policy
from foldmem.window.render import Window, preamble, render

TURNS_AT_ONCE = 5_000  # A history that has never been folded is caught up in pieces, to bound memory.


def window(
    namespace: OpenNamespace,
    name: str,
    policy: Policy,
    *,
    system: str = "",
    tools: Sequence[object] = (),
    target: int | None = None,
    keep_recent: bool = False,
) -> Window:
    """The window, folded if that is due or if it is larger than a `target` that was asked for."""
    overhead = text_tokens(to_json(list(tools))) if tools else 0
    with namespace.read():
        head = sessions.get(namespace, name)
        leading = preamble(system, pins.active(namespace))
        fixed = overhead + sum(map(message_tokens, leading))
        saved = layouts.load(namespace, head, policy.budget)
        was_due = is_fold_due(namespace, head, policy)
        before = Layout.loads(saved) if saved else Layout()
        layout, present = _caught_up(namespace, head, before, fixed, policy)
        layout, present, just_unfolded = _with_asked_back(namespace, head, layout, present)
    scene = Scene(layout, present, policy)
    too_large = target is not None and fixed + map_tokens(layout) + scene.tokens > target
    if too_large or fold_is_due(layout, scene, fixed):
        layout = fold(
            layout,
            present,
            fixed,
            policy,
            target=target if too_large else None,
            just_unfolded=just_unfolded,
            keep_recent=keep_recent,
        )
        scene = Scene(layout, staying(layout, present), policy)
    result = render(layout, scene, leading, overhead)
    if layout != before or was_due:
        with (
            suppress(StoreError),
            namespace.write(),
        ):  # A layout is a cache: a full or read-only store still has windows.
            room = 0 if policy.most_turns else result.folds_at - result.tokens
            layouts.save(namespace, head, policy.budget, head.position.total + room, layout.dumps())
    return result


def _caught_up(
    namespace: OpenNamespace, head: SessionRow, layout: Layout, fixed: int, policy: Policy
) -> tuple[Layout, list[Turn]]:
    """The layout, and its turns up to the head."""
    present = _by_id(namespace, layout.held)
    for index, rows in enumerate(chunks(turns.path(namespace, head.position, layout.cut), TURNS_AT_ONCE)):
        if index and fold_is_due(layout, Scene(layout, present, policy), fixed):
            layout = fold(layout, present, fixed, policy)
            present = staying(layout, present)
        present += turns.load(namespace, rows)
    return layout, present


def _with_asked_back(
    namespace: OpenNamespace, head: SessionRow, layout: Layout, present: list[Turn]
) -> tuple[Layout, list[Turn], set[str]]:
    """Take in what was unfolded since this layout was saved. The last value is the latest request's turns."""
    asked = dict(layouts.asked_back(namespace, head, layout.serial))
    if not asked:
        return layout, present, set()
    there, serial = {turn.id for turn in present}, max(asked.values())
    returning = _by_id(namespace, [turn_id for turn_id in asked if turn_id not in there])
    present = sorted([*present, *returning], key=lambda turn: turn.number)
    layout = layout._replace(
        held=tuple(turn.id for turn in present if turn.number <= layout.cut),
        caps=tuple(cap for cap in layout.caps if cap[0] not in asked),
        unfolded=(*(turn_id for turn_id in layout.unfolded if turn_id not in asked), *asked),
        serial=serial,
    )
    return layout, present, {turn_id for turn_id in asked if asked[turn_id] == serial}


def _by_id(namespace: OpenNamespace, ids: Sequence[str]) -> list[Turn]:
    return turns.load(namespace, [place.row for turn_id in ids if (place := turns.place(namespace, turn_id))])


def staying(layout: Layout, present: list[Turn]) -> list[Turn]:
    held = set(layout.held)
    return [turn for turn in present if turn.number > layout.cut or turn.id in held]
