"""Telling which recalled turns are about a file that has changed since: by a later tool call, or on disk."""

import os
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from foldmem.core.text import one_line
from foldmem.core.times import to_micros
from foldmem.machine.repository import Project, work_tree
from foldmem.store import work_files
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.turn_metadata import Origin

MAX_NAME_BYTES = 60
MAX_FILES_PER_TURN = 4  # Of those that a text names.
MINUTE = 60_000_000  # In microseconds. A file is written a moment after its call, or after its work tree is made.

_AROUND_A_NAME = "\"'`*()[]{}<>,;:.!?“”‘’"


def changed_since(namespace: OpenNamespace, origins: Sequence[Origin], shown: Mapping[int, str]) -> dict[int, str]:
    """Return a mark such as "cart.py has changed since" for each of the turns that is about such a file."""
    said = {origin.row: shown[origin.row] for origin in origins if origin.row in shown and origin.role != "tool"}
    files = _named_files(namespace, said) | work_files.files_of_turns(namespace, [origin.row for origin in origins])
    paths = sorted({path for of_turn in files.values() for path in of_turn})
    changes = work_files.last_changes(namespace, paths)
    on_disk = _modified_times(namespace, paths)

    marks = {}
    for origin in origins:
        changed = []
        for path in files.get(origin.row, ()):
            change = changes.get(path)
            is_changed_by_call = change and (to_micros(change.at), change.turn_row) > (origin.at, origin.row)
            if is_changed_by_call or on_disk.get(path, 0) > origin.at + MINUTE:
                changed.append(path)
        if changed:
            marks[origin.row] = _mark(changed)
    return marks


def _mark(paths: Sequence[str]) -> str:
    name = one_line(paths[0].rpartition("/")[2], MAX_NAME_BYTES)
    if len(paths) == 1:
        return f"{name} has changed since"
    return f"{name} and {len(paths) - 1} more have changed since"


def _named_files(namespace: OpenNamespace, texts: Mapping[int, str]) -> dict[int, list[str]]:
    """Return the files that each text names, of those that a call has touched. A name that fits several is left out."""
    names = {row: _dotted_names(text) for row, text in texts.items()}
    if not any(names.values()):
        return {}
    by_base_name = defaultdict(list)
    for path in work_files.known_paths(namespace):
        by_base_name[path.rpartition("/")[2]].append(path)

    files = {}
    for row, of_text in names.items():
        paths = []
        for name in of_text:
            same_base_name = by_base_name.get(name.rpartition("/")[2], ())
            fitting = [path for path in same_base_name if f"/{path}".endswith(f"/{name}")]
            if len(fitting) == 1:
                paths += fitting
        files[row] = list(dict.fromkeys(paths))[:MAX_FILES_PER_TURN]
    return files


def _dotted_names(text: str) -> list[str]:
    """Return the words that may be a file's name or path, without any line number."""
    words = (word.strip(_AROUND_A_NAME).partition(":")[0] for word in text.split() if "." in word)
    return [word for word in words if "." in word]


def _modified_times(namespace: OpenNamespace, paths: Collection[str]) -> dict[str, int]:
    """Return when these files of the current work tree were last written, if that was after it was made."""
    if not paths or namespace.is_confined or not isinstance(namespace.owner, Project):
        return {}
    tree = work_tree(os.getcwd())
    if not tree:
        return {}
    # Git writes the first when it makes a repository. In a linked work tree, the second is a file that never changes.
    made = _modified(os.path.join(tree, ".git", "description")) or _modified(os.path.join(tree, ".git"))
    times = {path: _modified(os.path.join(tree, path)) for path in paths if not os.path.isabs(path)}
    return {path: modified for path, modified in times.items() if modified > made + MINUTE}


def _modified(path: str) -> int:
    """Return when a file was last written, in microseconds, or 0 if there is no such file."""
    try:
        return os.stat(path).st_mtime_ns // 1_000
    except (OSError, ValueError):
        return 0
