"""Writing lists of files in few bytes: `…/` for the project's folder, and braces for files that share a folder."""

import re
from collections import Counter
from collections.abc import Iterable

from foldmem.activity.paths import is_absolute, is_temporary

_SHORT_FOLDER_CHARS = 12  # To abbreviate a shorter folder would save less than it takes to say what it is.
_PLAN_FOLDER = "/.claude/plans/"  # Claude Code writes its plans here, outside the project.


def shared_folder(paths: Iterable[str]) -> str:
    """Return the folder that it saves the most to abbreviate in these paths, or "". It is usually the project's."""
    uses: Counter[str] = Counter()
    for path in filter(is_absolute, paths):
        for slash in re.finditer(r"[/\\]", path):
            uses[path[: slash.end()]] += 1
    savings = {folder: (count - 1) * (len(folder) - _SHORT_FOLDER_CHARS) for folder, count in uses.items()}
    best = max(savings, key=savings.__getitem__, default="")
    return best if savings.get(best, 0) > 0 else ""


def project_files(paths: Iterable[str]) -> list[str]:
    """Return each file once, in the order given. Temporary files are left out, unless there are no others.

    A name with no folder is more often a scratch script, or just a word with a dot in it, so those come last.
    """
    paths = [path for path in paths if _PLAN_FOLDER not in path]
    listing = "\n".join(paths) + "\n"
    distinct = [path for path in paths if f"/{path}\n" not in listing]  # Or it is there under a longer path too.
    lasting = [path for path in distinct if not is_temporary(path)]
    return sorted(lasting or distinct, key=lambda path: "/" not in path and "\\" not in path)


def abbreviated(path: str, project: str) -> str:
    """Return the path with "…" for the project's folder."""
    if project and path.startswith(project):
        return f"…{project[-1]}{path.removeprefix(project)}"
    return path


def by_folder(paths: Iterable[str]) -> list[str]:
    """Return the paths with those of one folder as one, such as `shop/{cart.py,tax.py}`."""
    names_in: dict[str, list[str]] = {}
    for path in paths:
        folder, slash, name = path.rpartition("\\" if "\\" in path else "/")
        names_in.setdefault(folder + slash, []).append(name)
    groups = []
    for folder, names in names_in.items():
        if folder and len(names) > 1:
            groups.append(f"{folder}{{{','.join(names)}}}")
        else:
            groups += [folder + name for name in names]
    return groups
