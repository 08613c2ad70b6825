"""The history of each skill: when it was used, with what outcome, and when it was retired or restored.

The history is kept in the log of operations, so that it travels between stores.
"""

from collections.abc import Iterable

from foldmem.core.ids import make_id
from foldmem.core.records import Operation
from foldmem.store import operations
from foldmem.store.open_namespace import OpenNamespace

# The kinds of operation. The subject of each is a skill's id.
USE = "skill-use"
OUTCOME = "skill-outcome"
RETIRE = "skill-retire"
RESTORE = "skill-restore"


def history(namespace: OpenNamespace) -> list[Operation]:
    """Return every operation on a skill, in the order that all stores agree on."""
    return operations.listing(namespace, USE, OUTCOME, RETIRE, RESTORE)


def record_uses(
    namespace: OpenNamespace, ids: Iterable[str], session: str, after: int, request: str | None = None
) -> None:
    """Record that these skills were given to a session, for the request that follows turn number `after`.

    `request` is the id of that request's turn, if it is known. A hook cannot know it.
    """
    for skill_id in ids:
        operations.record(namespace, USE, skill_id, session=_session_hash(session), after=after, request=request)


def uses_in(namespace: OpenNamespace, session: str) -> list[tuple[Operation, str]]:
    """Return each use of a skill in this session, with its latest outcome, or `unknown` if it has none."""
    session_hash = _session_hash(session)
    uses = []
    outcomes = {}
    for operation in history(namespace):
        if operation.kind == USE and operation.detail.get("session") == session_hash:
            uses.append(operation)
        elif operation.kind == OUTCOME:
            outcomes[operation.detail.get("use")] = operation.detail.get("outcome")
    return [(use, outcomes.get(use_id(use)) or "unknown") for use in uses]


def record_outcome(namespace: OpenNamespace, use: Operation, outcome: str) -> None:
    """Record how the work went for one use of a skill."""
    operations.record(namespace, OUTCOME, use.subject, use=use_id(use), outcome=outcome)


def use_id(use: Operation) -> str:
    """Return the id by which an outcome refers to a use. It is the same in every store and namespace."""
    return make_id("use", use.subject, use.detail["session"], str(use.detail["after"]))


def _session_hash(name: str) -> str:
    """Return what stands for a session in an operation, which may hold ids but no text that a person wrote."""
    return make_id("session", name)
