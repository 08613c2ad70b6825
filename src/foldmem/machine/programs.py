"""Naming another program so that the system starts the one that the user installed."""

import os
import sys


def installed(name: str) -> str:
    """Return what to start a program by. Raise `FileNotFoundError` if Windows does not have it on the PATH.

    Given a bare name, Windows tries the current folder first, where a repository may have put a `git.exe`, and then its
    own folders, where `bash.exe` starts WSL.
    """
    if sys.platform != "win32":
        return name
    for folder in _folders():
        path = os.path.join(folder, f"{name}.exe")
        if os.path.isfile(path):
            return path
    raise FileNotFoundError(f"there is no {name}.exe on the PATH")


def _folders() -> list[str]:
    """Return the folders of the PATH but for Windows' own, and then those in which Git for Windows keeps its bash."""
    system = os.environ.get("SYSTEMROOT", r"C:\Windows").lower()
    folders = []
    for folder in os.get_exec_path():
        is_of_windows = folder.lower().startswith(system) or "windowsapps" in folder.lower()
        if os.path.isabs(folder) and not is_of_windows:
            folders.append(folder)
    with_git = [folder for folder in folders if os.path.isfile(os.path.join(folder, "git.exe"))]
    return folders + [os.path.join(os.path.dirname(folder), "bin") for folder in with_git]
