"""Working out where the copies of a repository were, from the paths that agents used. No I/O.

Most of those folders cannot be looked at: they are on other machines, or were worktrees that are gone. But the same
files turn up in every copy, so a folder under which the paths repeat those of another root is a root too.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection

from foldmem.activity.paths import is_temporary
from foldmem.worklog.paths import folders_above, is_absolute, root_of

# Evidence is counted in parts of paths: `src/cart.py` in two places is 2, and a lone `README.md` only 1.
MIN_EVIDENCE = 3
MIN_SHARE = 1 / 3  # Of the paths under a folder, so many must be known from elsewhere.

_HOME_OR_ABOVE = r"~|(?:[A-Z]:|/mnt/[a-z])?(?:/root|/(?:Users|home)(?:/[^/]+)?)?"


def find_roots(certain: Collection[str], working_folders: Collection[str], paths: Collection[str]) -> set[str]:
    """Return the roots of a repository's copies.

    `certain` are those that git confirms. Agents ran in the `working_folders`, each a root or a folder inside one.
    `paths` are all that their tools were given, absolute or not.
    """
    absolute = sorted(path for path in paths if is_absolute(path))
    from_root = {path for path in paths if not is_absolute(path)}
    roots = set(certain)
    for folder in sorted(working_folders):  # Outer ones come first.
        if _is_own_copy(folder, roots):
            roots.add(folder)
    if not roots:
        roots = _likeliest(absolute, from_root)

    for folder in _repeating(absolute, roots, set()):
        if _may_be_root(folder, roots, working_folders):
            roots.add(folder)
    roots |= _namesakes(absolute, roots)
    return {root for root in roots if root in certain or not _is_subfolder(root, roots)}


def _is_own_copy(folder: str, roots: Collection[str]) -> bool:
    """Return whether a folder that an agent ran in is outside every root, or is where worktrees are kept in one."""
    outer = root_of(folder, roots)
    if not outer or _is_home_or_above(outer):
        return True
    return _is_worktree_shelf(outer, folder) and not _is_worktree_shelf("", outer)


def _is_worktree_shelf(outer: str, folder: str) -> bool:
    """Return whether the way from `outer` to a folder in it leads through one with a name like `.worktrees`."""
    between = folder[len(outer) :].rpartition("/")[0]
    return "worktrees" in between.lower()


def _likeliest(absolute: list[str], from_root: set[str]) -> set[str]:
    """Return one root, when nothing tells where any is: the folder that relative paths fit, or else the busiest."""
    fitting = _repeating(absolute, set(), from_root)
    if fitting:
        return {fitting[0]}
    candidates = [path for path in absolute if not is_temporary(path) and "/." not in path] or absolute
    paths_under = Counter(folder for path in candidates for folder in folders_above(path))
    # A root holds files of its own, which the folders above it seldom do. If it has none, take what holds them all.
    holders = {path.rpartition("/")[0] for path in candidates}
    holders.update(folder for folder, count in paths_under.items() if count == len(candidates))
    allowed = sorted(folder for folder in holders if not _is_home_or_above(folder))
    if not allowed:
        return set()
    return {max(allowed, key=lambda folder: (paths_under[folder], len(folder)))}


def _repeating(absolute: list[str], roots: Collection[str], from_root: set[str]) -> list[str]:
    """Return the folders under which the paths are those known from another root, the best evidence first."""
    seen_under: dict[str, set[str]] = defaultdict(set)
    for path in from_root:
        seen_under[path].add("")
    for path in absolute:
        if root := root_of(path, roots):
            seen_under[path[len(root) + 1 :]].add(root)

    paths_under: Counter[str] = Counter()
    repeats: Counter[str] = Counter()
    evidence: Counter[str] = Counter()
    for path in absolute:
        for folder in folders_above(path):
            if _is_worktree_shelf(folder, path):
                break
            paths_under[folder] += 1
            rest = path[len(folder) + 1 :]
            if rest in seen_under and seen_under[rest] != {folder} and _is_distinctive(folder, rest):
                repeats[folder] += 1
                evidence[folder] += rest.count("/") + 1
    found = []
    for folder, weight in evidence.most_common():
        if weight >= MIN_EVIDENCE and repeats[folder] >= paths_under[folder] * MIN_SHARE:
            found.append(folder)
    return [folder for folder in found if not _is_home_or_above(folder)]


def _is_distinctive(folder: str, rest: str) -> bool:
    """Return whether a path tells one repository from another. Tools' hidden files and scratch files do not."""
    if rest.startswith("."):
        return False
    return "/" in rest or not is_temporary(f"{folder}/")


def _may_be_root(folder: str, roots: Collection[str], working_folders: Collection[str]) -> bool:
    """Return whether a folder that repeats the repository's paths is a copy of it.

    Inside another copy, it may just be a package that is laid out like the whole. Worktrees are hidden or named so.
    """
    outer = root_of(folder, roots)
    if not outer:
        return True
    is_hidden = "/." in folder[len(outer) :]
    return _is_worktree_shelf(outer, folder) or (is_hidden and folder in working_folders)


def _namesakes(absolute: list[str], roots: Collection[str]) -> set[str]:
    """Return the folders outside every root that have the name of one, as clones on other machines mostly do."""
    names = {root.rpartition("/")[2] for root in roots if not _is_worktree_shelf("", root)}
    found = set()
    for path in absolute:
        if root_of(path, roots) or is_temporary(path):
            continue
        same_name = [folder for folder in folders_above(path) if folder.rpartition("/")[2] in names]
        if same_name and "/." not in same_name[-1] and not _is_home_or_above(same_name[-1]):
            found.add(same_name[-1])
    return {folder for folder in found if not any(root.startswith(f"{folder}/") for root in roots)}


def _is_subfolder(root: str, roots: set[str]) -> bool:
    """Return whether a supposed root has turned out to be an ordinary folder inside another."""
    outer = root_of(root.rpartition("/")[0], roots)
    if not outer or _is_home_or_above(outer):
        return False
    return not _is_worktree_shelf(outer, root) and "/." not in root[len(outer) :]


def _is_home_or_above(folder: str) -> bool:
    return bool(re.fullmatch(_HOME_OR_ABOVE, folder))
