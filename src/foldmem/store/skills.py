"""The operations that tell how skills have fared."""

from collections.abc import Iterable

from foldmem.core.ids import make_id
from foldmem.core.records import Operation
from foldmem.store import operations
from foldmem.store.open_namespace import OpenNamespace

USE, OUTCOME, RETIRE, RESTORE = _KINDS = "skill-use", "skill-outcome", "skill-retire", "skill-restore"


def history(namespace: OpenNamespace) -> list[Operation]:
    return operations.listing(namespace, *_KINDS)


def record_uses(
    namespace: OpenNamespace, ids: Iterable[str], session: str, after: int, request: str | None = None
) -> None:
    """They were given for a request that comes after the turn of that number. A hook cannot know the request's id."""
    for skill_id in ids:
        operations.record(namespace, USE, skill_id, session=make_id("session", session), after=after, request=request)


def uses_in(namespace: OpenNamespace, session: str) -> list[tuple[Operation, str]]:
    """Each with its outcome so far."""
    past, wanted = history(namespace), make_id("session", session)
    outcomes = {each.detail.get("use"): each.detail.get("outcome") for each in past if each.kind == OUTCOME}
    uses = (each for each in past if each.kind == USE and each.detail.get("session") == wanted)
    return [(use, outcomes.get(name_of(use)) or "unknown") for use in uses]


def record_outcome(namespace: OpenNamespace, use: Operation, outcome: str) -> None:
    operations.record(namespace, OUTCOME, use.subject, use=name_of(use), outcome=outcome)


def name_of(use: Operation) -> str:
    """It does not depend on the store, or on the namespace that the operation ends up in."""
    return make_id("use", use.subject, use.detail["session"], str(use.detail["after"]))
