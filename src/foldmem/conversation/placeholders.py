"""Placeholders for turns that another store pruned, or that were too large for a hook.

Unlike local tombstones, a later import or sync may fill them.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from foldmem.conversation import validation
from foldmem.core.turns import Message, Turn
from foldmem.recall import indexing
from foldmem.store import changes, layouts, sessions, turns, work_index
from foldmem.store.open_namespace import OpenNamespace

PLACEHOLDER_META = {"pruned": "elsewhere"}
_POSTPONED = "[This turn was too large for a hook. To store it, run: foldmem import]"


class Replacement(NamedTuple):
    """New content for the stored turn with this row id, with its terms for the index."""

    row: int
    turn: Turn
    analysis: indexing.Analysis


def placeholder_for(turn: Turn) -> Turn:
    """Return the placeholder to store for a turn that arrives pruned."""
    stub = turn.message.stub("pruned")
    return turn._replace(message=stub._replace(meta=PLACEHOLDER_META))


def postponed(turn: Turn) -> Turn:
    """Return the placeholder that keeps a turn's place until an import stores it."""
    stub = placeholder_for(turn).message
    return turn._replace(message=stub._replace(text=_POSTPONED), removal="pruned")


def is_placeholder(turn: Turn) -> bool:
    """Return whether a stored turn is waiting for its content."""
    return turn.removal == "pruned" and turn.message.meta == PLACEHOLDER_META


def fill(namespace: OpenNamespace, messages: Mapping[str, Message]) -> list[str]:
    """Give each placeholder among these turn ids its message, redacted, and return the ids that were filled."""
    pruned = turns.stream(namespace, turns.pruned_rows(namespace, list(messages)))
    waiting = [(row, turn) for row, turn in pruned if is_placeholder(turn)]
    replace(namespace, [replacement(namespace, row, turn, messages[turn.id]) for row, turn in waiting])
    return [turn.id for _, turn in waiting]


def replacement(namespace: OpenNamespace, row: int, stored: Turn, message: Message) -> Replacement:
    """Redact and analyse the message that is to take a stored turn's place. This is slow, and needs no lock."""
    turn = stored._replace(message=validation.redacted_message(namespace, message), removal=None)
    return Replacement(row, turn, indexing.analyse_turn(turn))


def replace(namespace: OpenNamespace, replacements: Sequence[Replacement]) -> None:
    """Give stored turns their new content, inside the caller's write transaction."""
    if not replacements:
        return
    rows = [each.row for each in replacements]
    indexing.remove(namespace, rows)
    for row, turn, _ in replacements:
        turns.rewrite(namespace, row, turn.message, None)
        changes.touch(namespace, "turn", turn.id)
    turns.recount(namespace, min(rows))
    indexing.add_analysed(namespace, [(row, analysis) for row, _, analysis in replacements])
    work_index.forget_turns(namespace, rows)
    for head in sessions.listing(namespace):
        layouts.discard(namespace, head)  # Their token counts and digests were made without the text.
