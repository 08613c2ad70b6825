"""Syncing through a git repository: a folder of our own, fetched before and pushed after."""

import os
import re
import subprocess
from pathlib import Path

from foldmem.core.errors import FoldmemError
from foldmem.core.ids import make_id
from foldmem.core.text import one_line
from foldmem.machine.settings import home

BRANCH = "foldmem"  # One of its own, so the repository may hold anything else too.
_OPTIONS = (
    *("user.name=foldmem", "user.email=foldmem@localhost", "commit.gpgsign=false"),
    *("core.autocrlf=false", "core.symlinks=false", f"core.hooksPath={os.devnull}"),
)


def is_repository(location: str) -> bool:
    """A URL of one, or a bare one. A work tree is its user's to commit in, and counts as a folder."""
    if "://" in location:
        return location.startswith(("ssh://", "git://", "file://")) or location.endswith(".git")
    is_bare = all(os.path.exists(os.path.join(location, name)) for name in ("HEAD", "objects", "refs"))
    return is_bare or bool(re.match(r"[\w.-]+@[\w.-]+:", location))


def checkout_of(location: str) -> Path:
    return Path(home(), "sync", make_id("git", location))


def fetch(location: str) -> Path:
    folder = checkout_of(location)
    if not (folder / ".git").exists():
        os.makedirs(home(), mode=0o700, exist_ok=True)
        folder.mkdir(parents=True, exist_ok=True)
        _git(location, "init", "--template=")
    _commit(location)  # What an interrupted sync wrote.
    if _git(location, "ls-remote", "--", location, f"refs/heads/{BRANCH}"):
        _git(location, "fetch", "--", location, f"refs/heads/{BRANCH}")
        _git(location, "merge", "--ff", "--no-edit", "--allow-unrelated-histories", "-X", "ours", "FETCH_HEAD")
    return folder


def push(location: str) -> None:
    _commit(location)
    command = "push", "--", location, f"HEAD:refs/heads/{BRANCH}"
    try:
        _git(location, *command)
    except FoldmemError:  # Another machine may have pushed meanwhile.
        fetch(location)
        _git(location, *command)


def _commit(location: str) -> None:
    _git(location, "add", "--all", "--force")
    if _git(location, "status", "--porcelain"):
        _git(location, "commit", "--message", "Sync")


def _git(location: str, *arguments: str) -> str:
    """The repository is named outright: run from a git hook, we inherit variables that point at another."""
    folder = checkout_of(location)
    options = [word for option in _OPTIONS for word in ("-c", option)]
    own = {"GIT_DIR": str(folder / ".git"), "GIT_WORK_TREE": str(folder), "GIT_INDEX_FILE": str(folder / ".git/index")}
    done = subprocess.run(
        ["git", *options, *arguments],
        cwd=folder,
        env=os.environ | own,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        raise FoldmemError(f"git {arguments[0]} failed: {one_line(done.stderr, 300)} Fix that, and sync again.")
    return done.stdout.strip()
