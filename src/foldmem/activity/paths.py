"""Telling from a path alone what kind of file it is. Paths may come from any system, so both slashes count."""

import re

_SETTINGS_FILE = (
    r"(?i)(?:\.(?:toml|cfg|ini|ya?ml|json|lock|gradle|kts|mod|properties|\w\wproj|mk|cmake)|(?<!\w)pom\.xml|rc|file"
    r"|\.env.*|(?:requirements|constraints|cmakelists).*\.txt|-versions?)$|conf"
)
_PATH = r"(?<![\w/.\\~-])(?:[.~]{0,2}/)?(?:[\w.-]{1,60}/){0,12}[\w-]{1,60}\.[a-z]{1,5}(?![\w(/.-])"
# A name with no folder needs one of these endings, or it may be something like `os.path`.
_FILE_ENDING = r"(?:\.[a-z]{1,2}|json|toml|ya?ml|txt)$"
_TEMPORARY = (
    r"""(?i)["']?(?:(?:/private)?/(?:tmp|var/tmp|var/folders)\b|\$\(mktemp|\$\{?te?mp|.*\\AppData\\Local\\Temp\b)"""
)


def file_name(path: str) -> str:
    """Return the last part of a path, which may be in quotes."""
    return path.strip("'\"").replace("\\", "/").rpartition("/")[2]


def paths_in(text: str) -> list[str]:
    """Return the words in a line of text that look like paths of files."""
    if "." not in text:
        return []
    paths = []
    for path in re.findall(_PATH, text):
        if "/" in path or re.search(_FILE_ENDING, path):
            paths.append(path.removeprefix("./"))
    return paths


def is_settings(path: str) -> bool:
    """Say whether the file configures a project or its tools, as pyproject.toml and a Makefile do."""
    return bool(re.search(_SETTINGS_FILE, file_name(path)))


def has_extension(path: str) -> bool:
    """Say whether the path ends as a file's usually does, and a folder's seldom."""
    return "." in file_name(path).lstrip(".")


def is_absolute(path: str) -> bool:
    """Say whether the path starts at a root, a drive or the home folder."""
    return path.startswith(("/", "~", "\\")) or path[1:2] == ":"


def is_temporary(path: str) -> bool:
    """Say whether the path is in the system's folder for temporary files."""
    return bool(re.match(_TEMPORARY, path))


def is_prose(path: str) -> bool:
    """Say whether the file is text for people, so that changing it cannot change what a program does."""
    if re.search(r"(?i)requirements|cmakelists", path):
        return False
    return path.lower().endswith((".md", ".rst", ".txt"))
