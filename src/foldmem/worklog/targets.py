"""Finding the indexed files that a person means by a path."""

import os
import re
from collections.abc import Sequence

from foldmem.core.errors import BadInput
from foldmem.core.text import counted, quoted
from foldmem.store import work_files
from foldmem.store.open_namespace import OpenNamespace
from foldmem.worklog import paths

MAX_CHOICES = 4  # How many are named when a name is ambiguous.
_LINE_NUMBERS = r":\d+(?:[-:]\d+)?$"


def files_meant(namespace: OpenNamespace, target: str) -> list[str]:
    """Return the indexed paths of a file, or of the files in a folder. Raise BadInput if several files have that name.

    `target` may be absolute, relative to the current folder or to the repository, or the last parts of a path.
    """
    known = work_files.known_paths(namespace)
    given = paths.normalised(re.sub(_LINE_NUMBERS, "", target))
    folder = None if namespace.is_confined else os.getcwd()
    roots = paths.roots_of(namespace, folder)

    here = os.path.join(folder, os.path.expanduser(given)) if folder else given
    spellings = [here, os.path.realpath(here)] if folder else []
    is_real = bool(folder) and os.path.lexists(here)
    if not is_real:
        spellings.append(given)

    exact: list[str] = []
    for spelling in spellings:
        exact = exact or _at_or_under(paths.relative(spelling, roots), known)
    # Words of commands are indexed as paths too, so one that was never changed may not be a file at all.
    if is_real or (exact and work_files.last_changes(namespace, exact)):
        return exact
    return _by_ending(namespace, given, known) or exact


def _at_or_under(path: str, known: Sequence[str]) -> list[str]:
    if path == ".":
        return [each for each in known if paths.is_inside(each)]
    return [each for each in known if each == path or each.startswith(f"{path}/")]


def _by_ending(namespace: OpenNamespace, given: str, known: Sequence[str]) -> list[str]:
    """Return the one known path that ends in this relative one, or that this one, from an unknown clone, ends in."""
    if paths.is_absolute(given):
        endings = [path for path in known if "/" in path and given.endswith(f"/{path}")]
        return [max(endings, key=len)] if endings else []

    matches = [path for path in known if path.endswith(f"/{given}")]
    inside = [path for path in matches if paths.is_inside(path)] or matches
    choices = list(work_files.last_changes(namespace, inside)) or inside
    if len(choices) > 1:
        named = ", ".join(map(quoted, choices[:MAX_CHOICES]))
        raise BadInput(f"{quoted(given)} fits {counted(len(choices), 'file')}, such as {named}. Give more of the path.")
    return choices
