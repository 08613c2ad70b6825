"""Planning to erase all that is kept about one end user of an app."""

from functools import partial

from foldmem.conversation import lifecycle
from foldmem.core.text import ERASED
from foldmem.maintenance import erase_derived, erase_matching
from foldmem.maintenance.erase import ErasurePlan
from foldmem.store import sessions, turns
from foldmem.store.open_namespace import OpenNamespace


def plan_for_user(namespace: OpenNamespace) -> ErasurePlan:
    """Plan to erase every turn, note, fact, skill, pin and session in a user's namespace."""
    steps = [
        *erase_matching.pins_goals_and_reasons(namespace, _has_text),
        *erase_matching.drop_from_index(namespace, erase_matching.indexed_files(namespace, _has_text)),
        *erase_derived.steps_for_text(namespace, _has_text),
    ]
    for session in sessions.listing(namespace):
        if session.info.state != "erased":
            steps.append((f"session {session.info.name}", partial(lifecycle.set_state, namespace, session, "erased")))
    return ErasurePlan(turns.rows_of(namespace), steps)


def _has_text(text: str) -> bool:
    return text not in ("", ERASED)
