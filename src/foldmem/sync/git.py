"""Syncing through a git repository: a checkout of our own is the shared folder, fetched before and pushed after."""

import os
import random
import re
import subprocess
import time
from pathlib import Path

from foldmem.core.errors import FoldmemError
from foldmem.core.ids import make_id
from foldmem.core.text import one_line
from foldmem.machine import programs
from foldmem.machine.settings import home

BRANCH = "refs/heads/foldmem"  # A branch of its own, so the repository may hold anything else too.

# These override the user's git settings, which must not sign, change or react to our commits.
_CONFIG = (
    "user.name=foldmem",
    "user.email=foldmem@localhost",
    "commit.gpgsign=false",
    "core.autocrlf=false",
    "core.symlinks=false",
    f"core.hooksPath={os.devnull}",
)
_MAX_PUSHES = 20
_RETRY_SECONDS = 0.2  # The longest pause before a second push. It grows by as much with each one.
_SCP_ADDRESS = r"[\w.-]+@[\w.-]+:"  # As in git@example.com:team/memory


def is_repository(location: str) -> bool:
    """Return whether this is a repository's URL, or a bare repository.

    A work tree counts as a plain folder, since its commits are its user's to make.
    """
    if "://" in location:
        return location.startswith(("ssh://", "git://", "file://")) or location.endswith(".git")
    if re.match(_SCP_ADDRESS, location):
        return True
    return all(os.path.exists(os.path.join(location, name)) for name in ("HEAD", "objects", "refs"))


def checkout_of(location: str) -> Path:
    """Return the folder, in foldmem's home, that holds our checkout of the repository."""
    return Path(home(), "sync", make_id("git", location))


def fetch(location: str) -> Path:
    """Bring our checkout up to date, creating it if need be, and return its folder."""
    folder = checkout_of(location)
    if not (folder / ".git").exists():
        os.makedirs(home(), mode=0o700, exist_ok=True)
        folder.mkdir(parents=True, exist_ok=True)
        _git(location, "init", "--template=")
    _commit(location)  # An interrupted sync may have left files.
    if _git(location, "ls-remote", "--", location, BRANCH):
        _git(location, "fetch", "--", location, BRANCH)
        _git(location, "merge", "--ff", "--no-edit", "--allow-unrelated-histories", "-X", "ours", "FETCH_HEAD")
    return folder


def push(location: str) -> None:
    """Commit what the sync wrote in our checkout, and push it. If other machines get ahead, merge and try again."""
    _commit(location)
    for attempt in range(1, _MAX_PUSHES + 1):
        try:
            _git(location, "push", "--", location, f"HEAD:{BRANCH}")
            return
        except FoldmemError:
            time.sleep(random.uniform(0, attempt * _RETRY_SECONDS))  # Machines that collided must not do so again.
            ours = _git(location, "rev-parse", "HEAD")
            fetch(location)
            has_others_work = _git(location, "rev-parse", "HEAD") != ours
            # With nothing new there, another push may still have held the branch's lock, but only for a moment.
            if attempt == _MAX_PUSHES or (attempt > 1 and not has_others_work):
                raise


def _commit(location: str) -> None:
    _git(location, "add", "--all", "--force")
    if _git(location, "status", "--porcelain"):
        _git(location, "commit", "--message", "Sync")


def _git(location: str, *arguments: str) -> str:
    """Run git in our checkout, and return its output."""
    folder = checkout_of(location)
    command = [programs.installed("git")]
    for setting in _CONFIG:
        command += ["-c", setting]
    # Run from a git hook, we inherit variables that point at another repository.
    own_repository = {
        "GIT_DIR": str(folder / ".git"),
        "GIT_WORK_TREE": str(folder),
        "GIT_INDEX_FILE": str(folder / ".git/index"),
    }
    done = subprocess.run(
        [*command, *arguments],
        cwd=folder,
        env=os.environ | own_repository,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        raise FoldmemError(f"git {arguments[0]} failed: {one_line(done.stderr, 300)} Fix that, and sync again.")
    return done.stdout.strip()
