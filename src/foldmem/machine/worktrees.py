"""What the path of a worktree says about its repository, once the folder is gone and git cannot be asked."""

import os
import re
from typing import NamedTuple

from foldmem.machine.repository import project_at

# Worktrees that are kept inside the repository, as Claude Code's are, or beside it.
_NEAR_REPOSITORY = r"(?P<root>.+?)(?:/\.claude/worktrees|/\.?worktrees|/\.conductor|/\.trees|[._-]+worktrees)/[^/]"
# Worktrees that a tool keeps in a folder of its own. These give only the repository's name.
_ELSEWHERE = (
    r".*/\.?codex[^/]*/worktrees/[^/]+/[^/]+",
    r".*/[^/]*conductor[^/]*/workspaces/[^/]+(?=/[^/])",
    r".*/(?:\.cursor/worktrees|\.claude-worktrees)/[^/]+(?=/[^/])",
)
_ON_A_SHELF = r".*/\.?worktrees/[^/]+"  # As in ~/worktrees/shop/fix-cart.
_HOME_OR_ABOVE = r"(?:[A-Za-z]:|/mnt/[a-z])?(?:/root|/(?:Users|home)(?:/[^/]+)?)?/?"


class Worktree(NamedTuple):
    """A folder that is laid out as a worktree."""

    root: str  # The repository's main work tree or, if that is not known, a folder that has its name.
    is_root_known: bool


def worktree_at(folder: str) -> Worktree | None:
    """Return the worktree that a folder is, or is in, or None if its path follows no usual layout."""
    path = folder.replace("\\", "/")
    for layout in _ELSEWHERE:
        if found := re.match(layout, path):
            return Worktree(folder[: found.end()], is_root_known=False)
    near = re.match(_NEAR_REPOSITORY, path)
    if not near:
        return None
    root = folder[: near.end("root")].rstrip("/\\")
    if not is_home_or_above(root):
        return Worktree(root, is_root_known=True)
    shelved = re.match(_ON_A_SHELF, path)
    return Worktree(folder[: shelved.end()], is_root_known=False) if shelved else None


def is_gone(folder: str) -> bool:
    """Return whether a folder can no longer show its project: it is missing, or is what a removed worktree left."""
    if not os.path.isdir(folder):
        return True
    git_folder = project_at(folder).git_folder
    if git_folder:
        return not os.path.isdir(git_folder)
    return "work" in folder and worktree_at(folder) is not None  # The first test saves a hook compiling the layouts.


def is_home_or_above(folder: str) -> bool:
    """Return whether a folder is someone's home, or holds homes. It holds many projects, even if it is a repository."""
    is_own_home = os.path.realpath(folder) == os.path.realpath(os.path.expanduser("~"))
    return is_own_home or bool(re.fullmatch(_HOME_OR_ABOVE, folder.replace("\\", "/")))
