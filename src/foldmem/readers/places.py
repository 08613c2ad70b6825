"""Where agents keep their files, and the folders that those files name."""

import os
import re
import sys

from foldmem.readers.lenient import string

# The editors that are built on VS Code, by the name of their folder of settings.
_EDITORS = ("Code", "Code - Insiders", "Code - OSS", "VSCodium", "Cursor", "Windsurf")


def folder_from(variable: str, default: str) -> str:
    """Return the folder that an environment variable names, or else the default. Either may start with `~`."""
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or default))


def data_home() -> str:
    """Return the folder in which programs that follow the XDG convention keep their data."""
    return folder_from("XDG_DATA_HOME", "~/.local/share")


def files_in(folder: str, *patterns: str) -> list[str]:
    """Return the paths under a folder that match any of these patterns."""
    import glob  # A hook does not need it.

    paths = []
    for pattern in patterns:
        paths += glob.glob(os.path.join(glob.escape(folder), *pattern.split("/")), recursive=True)
    return sorted(paths)


def editor_folder(editor: str) -> str:
    """Return the folder of a user's data for VS Code, or for an editor that is built on it."""
    if sys.platform == "darwin":
        settings = os.path.expanduser("~/Library/Application Support")
    elif sys.platform == "win32":
        settings = folder_from("APPDATA", "~/AppData/Roaming")
    else:
        settings = folder_from("XDG_CONFIG_HOME", "~/.config")
    return os.path.join(settings, editor, "User")


def editors_files(*patterns: str) -> list[str]:
    """Return the paths that match any of these patterns in the data of each editor, and of VS Code's remote server."""
    folders = [*map(editor_folder, _EDITORS), os.path.expanduser("~/.vscode-server/data/User")]
    paths = []
    for folder in folders:
        paths += files_in(folder, *patterns)
    return paths


def path_in(address: object) -> str:
    """Return the path in an address such as `file:///c%3A/shop`. A plain path is returned as it is."""
    from urllib.parse import unquote, urlsplit

    text = string(address)
    if "://" not in text:
        return text
    try:
        path = unquote(urlsplit(text).path)
    except ValueError:
        return ""
    return path[1:] if re.match(r"/[A-Za-z]:", path) else path
