"""Deciding which folders held one project, when most of them are gone. This does no I/O."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

from foldmem.machine.repository import Project

MIN_COMMITS = 2  # An abbreviated hash is short enough to match once by chance.
MIN_FILES = 3

_USUAL_BRANCHES = frozenset(("", "HEAD", "main", "master", "dev", "develop", "development", "trunk", "staging"))


class Place(NamedTuple):
    """A folder in which agents ran, and what is known of the project in it."""

    folder: str
    root: str  # For a worktree, its repository's folder, or one that has the repository's name. Else the same folder.
    is_worktree: bool = False
    remote: str | None = None
    commits: frozenset[str] = frozenset()  # Abbreviated hashes.
    branches: frozenset[str] = frozenset()
    files: frozenset[str] = frozenset()  # Relative to the folder.
    weight: int = 0  # How many turns were said there.
    is_repository: bool = False  # Whether git is known to have been used there.
    is_root_known: bool = True
    is_certain: bool = False  # Whether git itself has told which project it is, now or when it was stored.
    project: Project | None = None  # If it is on this machine.
    namespace: str | None = None  # The id of the namespace that it is stored under, if it is.

    @property
    def name(self) -> str:
        """The last part of its root."""
        return _parts(self.root)[-1]


Group = list[Place]
Likeness = Callable[[Place, Place], bool]


def group(places: Sequence[Place]) -> list[Group]:
    """Return the places by project, each group with its best name-giver first. Stronger evidence is used first."""
    groups = _Groups(places)
    groups.join_all(_are_one_namespace, is_proof=True)
    groups.join_all(_have_one_remote, is_proof=True)
    groups.join_all(_is_worktree_of, is_proof=True)
    groups.join_all(_have_one_root)
    groups.join_nearest_containers()
    groups.join_all(_share_commits)
    groups.join_namesakes()
    has_joined = True
    while has_joined:  # Each place that joins a group brings it more files and branches.
        groups.pool_clues()
        has_joined = groups.join_all(_share_files)
    groups.join_all(_is_named_after_remote)
    return [_best_first(each) for each in groups.listing()]


def remotes_of(places: Iterable[Place]) -> set[str]:
    """Return the remotes that these places have."""
    return {place.remote for place in places if place.remote}


def is_subfolder(place: Place, places: Iterable[Place]) -> bool:
    """Return whether a place lies below one of the others."""
    return any(is_inside(place.root, other.root) for other in places)


def is_inside(inner: str, outer: str) -> bool:
    """Return whether one folder lies below another. They may be paths of another operating system."""
    above = _parts(outer)
    parts = _parts(inner)
    return len(parts) > len(above) and parts[: len(above)] == above


class _Groups:
    """Places that are joined step by step. They are known by their indexes, since they are slow to compare."""

    def __init__(self, places: Sequence[Place]) -> None:
        self._given = places
        self._places = list(places)
        self._members = {index: [index] for index in range(len(places))}  # All of a group share one list.

    def listing(self) -> list[Group]:
        return [[self._given[member] for member in members] for members in self._distinct()]

    def join_all(self, are_alike: Likeness, *, is_proof: bool = False) -> bool:
        """Join each two places that are alike, and return whether there were any.

        Unless their likeness is proof, two that must be different projects stay apart.
        """
        has_joined = False
        busiest_first = sorted(self._members, key=lambda index: _rank(self._places[index]), reverse=True)
        for one, other in combinations(busiest_first, 2):
            if self._members[one] is self._members[other]:
                continue
            pair = self._places[one], self._places[other]
            if (are_alike(*pair) or are_alike(*reversed(pair))) and (is_proof or self._may_join(one, other)):
                self._join(one, other)
                has_joined = True
        return has_joined

    def join_nearest_containers(self) -> None:
        """Join each folder that is gone to the innermost repository that holds it."""
        for index, place in enumerate(self._places):
            if place.is_certain or place.project:
                continue
            outer = [other for other, each in enumerate(self._places) if _contains(each, place)]
            nearest = max(outer, key=lambda other: len(self._places[other].root), default=index)
            if self._may_join(index, nearest):
                self._join(index, nearest)

    def join_namesakes(self) -> None:
        """Join each worktree that gives only a name to the one project of that name, or else to its like."""
        for index, place in enumerate(self._places):
            if place.is_root_known:
                continue
            namesakes = [other for other, each in enumerate(self._places) if each.name == place.name]
            possible = [other for other in namesakes if self._may_join(index, other)]
            located = [other for other in possible if self._places[other].is_root_known]
            certain = [other for other in located if self._places[other].is_certain]
            projects = {self._members[other][0] for other in certain or located}
            if len(projects) == 1:
                self._join(index, projects.pop())
            elif not projects:
                self._join(index, possible[0])

    def pool_clues(self) -> None:
        """Give each place the branches and files of its whole group."""
        for members in self._distinct():
            branches = frozenset().union(*(self._places[member].branches for member in members))
            files = frozenset().union(*(self._places[member].files for member in members))
            for member in members:
                self._places[member] = self._places[member]._replace(branches=branches, files=files)

    def _distinct(self) -> Iterable[list[int]]:
        """Return the members of each group, once."""
        return {members[0]: members for members in self._members.values()}.values()

    def _may_join(self, one: int, other: int) -> bool:
        if self._members[one] is self._members[other]:
            return True
        groups = [self._group_of(one), self._group_of(other)]
        if all(any(place.is_certain for place in each) for each in groups):
            return False
        ours, theirs = map(remotes_of, groups)
        return not (ours and theirs and ours.isdisjoint(theirs))

    def _join(self, one: int, other: int) -> None:
        members = self._members[one]
        if members is not self._members[other]:
            for index in self._members[other]:
                members.append(index)
                self._members[index] = members

    def _group_of(self, index: int) -> Group:
        return [self._places[member] for member in self._members[index]]


def _best_first(places: Group) -> Group:
    """Sort a project's places. One that is a subfolder of another is no place to take a name from."""
    ranked = sorted(places, key=_rank, reverse=True)
    return sorted(ranked, key=lambda place: not place.project and not place.namespace and is_subfolder(place, places))


def _rank(place: Place) -> tuple[int, ...]:
    is_stored = place.namespace is not None
    return (
        place.project is not None,
        place.is_certain,
        is_stored,
        place.is_root_known,
        not place.is_worktree,
        place.weight,
    )


def _are_one_namespace(one: Place, other: Place) -> bool:
    return one.namespace is not None and one.namespace == other.namespace


def _have_one_remote(one: Place, other: Place) -> bool:
    return one.remote is not None and one.remote == other.remote


def _is_worktree_of(one: Place, other: Place) -> bool:
    """A worktree has its repository's remotes, so one that seems to have another is the same project still."""
    return one.is_worktree and one.is_root_known and one.root == other.root and not one.is_certain


def _have_one_root(one: Place, other: Place) -> bool:
    return one.root == other.root


def _contains(outer: Place, inner: Place) -> bool:
    return outer.is_repository and is_inside(inner.root, outer.root)


def _share_commits(one: Place, other: Place) -> bool:
    needed = 1 if one.name == other.name or one.project else MIN_COMMITS  # A repository that is here was asked.
    return len(one.commits & other.commits) >= needed


def _share_files(one: Place, other: Place) -> bool:
    """Projects of one framework share paths too, so the folder's name or a branch must agree, and most of the files."""
    shared = len(one.files & other.files)
    if shared < MIN_FILES or shared * 2 <= len(one.files):
        return False
    return one.name == other.name or bool((one.branches & other.branches) - _USUAL_BRANCHES)


def _is_named_after_remote(one: Place, other: Place) -> bool:
    """Return whether one's path ends in the owner and the name of the other's remote."""
    return other.remote is not None and _parts(one.root.lower())[-2:] == other.remote.split("/")[-2:]


def _parts(path: str) -> list[str]:
    return re.split(r"[/\\]", path.rstrip("/\\"))
