"""The mark that tells a hook that its host's compaction was a fold, so that the model has a map already.

It is a file beside the store, because the hook must know even if the store is busy.
"""

import os

from foldmem.core.ids import make_id
from foldmem.machine.settings import state_path


def leave(session: str) -> None:
    """Mark a session as just folded."""
    with open(state_path(make_id("folded", session), create_folder=True), "w"):
        pass


def take(session: str) -> bool:
    """Remove a session's mark, and return whether it had one."""
    try:
        os.remove(state_path(make_id("folded", session)))
    except OSError:
        return False
    return True
