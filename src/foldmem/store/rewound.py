"""The marks on turns that a person took back with their host's rewind or undo.

A marked turn stays in the log. Marks are operations, so they travel by sync and export, and outlive `repair`.
"""

from collections.abc import Sequence

from foldmem.store import operations
from foldmem.store.open_namespace import OpenNamespace

REWOUND = "rewound"
RESTORED = "restored"  # For a rewind that was itself undone.


def ids(namespace: OpenNamespace) -> set[str]:
    """Return the ids of the namespace's rewound turns. Rewinds are few, so this is one small query."""
    found: set[str] = set()
    for operation in operations.listing(namespace, REWOUND, RESTORED):
        listed = operation.detail.get("ids", ())
        if operation.kind == REWOUND:
            found.update(listed)
        else:
            found.difference_update(listed)
    return found


def mark(namespace: OpenNamespace, session: str, turn_ids: Sequence[str]) -> None:
    """Mark these turns of a session as rewound."""
    operations.record(namespace, REWOUND, session, ids=list(turn_ids))


def restore(namespace: OpenNamespace, session: str, turn_ids: Sequence[str]) -> None:
    """Take the mark off these turns of a session."""
    operations.record(namespace, RESTORED, session, ids=list(turn_ids))
