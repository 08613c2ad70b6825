"""The turns that a sub-agent or a fork inherits. They open its history, but the log has them in another session."""

from typing import NamedTuple

from foldmem.core.frames import frame
from foldmem.folding import cuts
from foldmem.folding.cuts import Entries, Matches
from foldmem.folding.history import Caller, History
from foldmem.folding.maps import as_quotable
from foldmem.folding.matching import match
from foldmem.folding.storing import Stored, store
from foldmem.store import turns
from foldmem.window.fold_map import outline

LABEL = "turns inherited from the session that this one came from: unfold a handle for the exact text"
OUTLINE_TOKENS = 700


class Inherited(NamedTuple):
    """The start of a history that is its parent's."""

    length: int  # The number of entries in it.
    text: str  # The outline that stands for them.


def inherited(stored: Stored, caller: Caller, history: History, entries: Entries, own: Matches) -> Inherited | None:
    """Return what comes before a session's `own` turns, or None if nothing does or its parent's session lacks it."""
    first_own = min(own, default=0)
    opening = {index: entry for index, entry in entries.items() if index < first_own}
    parent_name = stored.session.info.parent or caller.forked_from
    if not parent_name or not any(entry.role == "assistant" for entry in opening.values()):
        return None
    as_parent = caller._replace(session=parent_name, transcript="")
    parent = store(stored.namespace, as_parent, history._replace(as_turns=None))
    if not parent:
        return None

    with parent.namespace.read():
        path = turns.load(parent.namespace, turns.path(parent.namespace, parent.last))
    matches = match(opening, path, caller.host)
    if not matches or cuts.lacks_a_call(opening, matches):
        return None
    last_turn = max(turn.number for found in matches.values() for turn in found)
    _, text = outline(as_quotable(parent.namespace, path[:last_turn]), OUTLINE_TOKENS)
    return Inherited(max(matches) + 1, frame(LABEL, text))
