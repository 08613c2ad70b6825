"""The projects that a folder which is gone may have belonged to: those on this machine, and those in the store."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from glob import escape, glob

from foldmem.core.errors import BadInput
from foldmem.machine.repository import Project, project_at
from foldmem.machine.worktrees import is_gone, is_home_or_above
from foldmem.readers.registry import agent_reader
from foldmem.store import sessions, sources, turns, whereabouts
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.whereabouts import Whereabouts
from foldmem.transfer import places
from foldmem.transfer.place_clues import Clues
from foldmem.transfer.places import Group, Place

TURNS_READ = 10_000  # Of a namespace whose folders are gone, so many of the latest are read for clues.
TRANSCRIPTS_READ = 3


def grouped(namespace: OpenNamespace, gone: list[Place], folders_here: Iterable[str]) -> list[Group]:
    """Return these places in groups with the store's projects and with those of `folders_here`, which exist."""
    with namespace.db.read():
        stored = whereabouts.listing(namespace.db)
    known: list[Place] = []
    for each in stored:
        known += _stored_places(namespace, each)
    projects = {place.root for place in known if place.project}
    for project in map(project_at, folders_here):
        if project.path not in projects:
            projects.add(project.path)
            known.append(_place_here(project))
    for place in [*gone, *known]:
        if not place.project:
            known += [near for near in _places_near(place) if near.root not in projects]
            projects.update(each.root for each in known if each.project)

    mentioned: set[str] = set()
    for place in gone + known:
        mentioned |= place.commits
    return places.group([_with_commits(place, mentioned) for place in known] + gone)


def merges_to_run(namespace: OpenNamespace) -> list[tuple[str, str]]:
    """Return the name of each namespace that is a part of another project's, with the name of that one."""
    with namespace.db.read():
        names = {each.id: each.name for each in whereabouts.listing(namespace.db)}
    merges: list[tuple[str, str]] = []
    for group in grouped(namespace, [], []):
        stored = list(dict.fromkeys(names[place.namespace] for place in group if place.namespace in names))
        merges += [(part, stored[0]) for part in stored[1:]]
    return merges


def _places_near(gone: Place) -> list[Place]:
    """Return the repository on this machine that holds a folder which is gone, or has other worktrees beside it."""
    if not os.path.isabs(gone.root):
        return []
    if gone.is_root_known:
        above = project_at(gone.root)
        return [_place_here(above)] if os.path.isdir(above.git_folder or "") else []
    for dot_git in glob(os.path.join(escape(gone.root), "*", ".git")):
        if os.path.isfile(dot_git) and not is_gone(os.path.dirname(dot_git)):
            return [_place_here(project_at(os.path.dirname(dot_git)))._replace(root=gone.root)]
    return []


def _stored_places(namespace: OpenNamespace, stored: Whereabouts) -> list[Place]:
    """Return a place for each path and each remote of a namespace."""
    found = []
    for path in stored.paths:
        place = Clues(path).place() if is_gone(path) else _place_here(project_at(path))
        found.append(place._replace(is_repository=place.is_repository or _is_repository(stored, path)))
    if found and not any(place.project for place in found):
        found[0] = _with_clues(namespace.other(stored.id), found[0])
    for remote in stored.remotes:
        found.append(Place(remote, remote, remote=remote, is_worktree=True))  # It names the project less well.
    is_certain = stored.has_root_commit or any(place.is_certain for place in found)
    return [place._replace(is_certain=is_certain, namespace=stored.id, weight=stored.turns) for place in found]


def _is_repository(stored: Whereabouts, path: str) -> bool:
    return (stored.has_root_commit or bool(stored.remotes)) and not is_home_or_above(path)


def _with_clues(namespace: OpenNamespace, place: Place) -> Place:
    """Return a stored place with what its turns, and the transcripts that are still here, show of it."""
    clues = Clues(place.folder)
    with namespace.read():
        rows = turns.rows_of(namespace)[-TURNS_READ:]
        clues.add_messages(turn.message for _, turn in turns.stream(namespace, rows))
        for session in sessions.listing(namespace):
            clues.add_branch(session.info.branch)
        transcripts = [source for source, saved in sources.listing(namespace).items() if saved.last_turns]
    for source in transcripts[:TRANSCRIPTS_READ]:
        with suppress(BadInput, StopIteration):
            clues.add_details(next(agent_reader(source.host).batches(source.path, None, source.part or None)).details)
    found = clues.place()
    return found._replace(is_repository=found.is_repository or place.is_repository)


def _place_here(project: Project) -> Place:
    has_git = project.git_folder is not None
    is_repository = has_git and not is_home_or_above(project.path)
    return Place(
        project.path,
        project.path,
        remote=project.remote,
        is_repository=is_repository,
        is_certain=has_git,
        project=project,
    )


def _with_commits(place: Place, mentioned: Collection[str]) -> Place:
    """Return a place on this machine with those of the mentioned commits that its repository has."""
    if not (mentioned and place.project and place.project.git_folder):
        return place
    return place._replace(commits=frozenset(place.project.commits_among(mentioned)))


def current_folder() -> list[str]:
    """Return the current folder, unless it has been deleted."""
    with suppress(OSError):
        return [os.getcwd()]
    return []
