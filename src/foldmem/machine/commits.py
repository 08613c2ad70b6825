"""Asking git about one commit of the repository that a folder is in."""

import os
import subprocess
from typing import NamedTuple

from foldmem.machine import programs
from foldmem.machine.repository import GIT_TIMEOUT_SECONDS

MAX_FILES = 200  # Of a larger commit, the rest are not looked at.
EARLIER_COMMITS = 500  # How far back to look for each file's change before this one.


class GitCommit(NamedTuple):
    """A commit as git describes it. Times are seconds since 1970."""

    hash: str
    subject: str
    at: int
    previous_changes: dict[str, int]  # For each of its files, when an earlier commit last changed it, or else 0.


def describe(folder: str, revision: str) -> GitCommit | None:
    """Return the commit that a hash or a name such as `HEAD~1` stands for, or None if git does not know of one."""
    commit_hash = _git(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}").strip()
    if not commit_hash:
        return None
    # A rebase renews the committer's time, so the author's is the one that is near the work.
    at, _, subject = _git(folder, "log", "-1", "--format=%at %s", commit_hash).strip().partition(" ")
    listed = _git(folder, "diff-tree", "--root", "-r", "-z", "--no-commit-id", "--name-only", commit_hash)
    files = listed.split("\0")[:-1][:MAX_FILES]
    if not at.isdecimal():
        return None
    return GitCommit(commit_hash, subject, int(at), _previous_changes(folder, commit_hash, files))


def _previous_changes(folder: str, commit_hash: str, files: list[str]) -> dict[str, int]:
    if not files:
        return {}
    options = ["--skip=1", f"-{EARLIER_COMMITS}", "-z", "--name-only", "--no-renames", "--format=%x01%at"]
    log = _git(folder, "log", *options, commit_hash, "--", *(f":(top,literal){path}" for path in files))
    found = dict.fromkeys(files, 0)
    for commit in log.split("\x01")[1:]:
        at, *paths = commit.split("\0")
        for path in (path.lstrip("\n") for path in paths):
            if path in found and at.isdecimal():
                found[path] = max(found[path], int(at))
    return found


def _git(folder: str, *arguments: str) -> str:
    """Return what git prints, or "" if it fails or cannot be run."""
    try:
        command = [programs.installed("git"), "-c", "log.showSignature=false", "-C", folder, *arguments]
        result = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, timeout=GIT_TIMEOUT_SECONDS)
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return ""
    return os.fsdecode(result.stdout) if result.returncode == 0 else ""
