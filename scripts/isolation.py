"""An environment in which foldmem sees none of the real user's memory, agents or keys."""

import os
from pathlib import Path

# An allow-list, so that a host or provider we have not heard of is left out too.
KEPT = {"PATH", "LANG", "LC_ALL", "TERM", "TMPDIR", "TEMP", "TMP", "SYSTEMROOT", "COMSPEC", "PATHEXT", "CI"}


def isolated(home: Path) -> dict[str, str]:
    """The whole environment for a process that lives in `home`."""
    home.mkdir(parents=True, exist_ok=True)
    kept = {name: value for name, value in os.environ.items() if name in KEPT}
    return kept | {"HOME": str(home), "USERPROFILE": str(home), "FOLDMEM_HOME": str(home / ".foldmem")}
