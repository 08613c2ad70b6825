"""Finding the git repository that a folder is in, and what identifies it.

This reads git's own files where it can, because starting git would slow every command.
"""

import os
import re
from collections.abc import Collection
from typing import NamedTuple

MAX_NAME_LENGTH = 100
GIT_TIMEOUT_SECONDS = 10

# A repository with none of these has no commit yet.
_SIGNS_OF_HISTORY = ("logs", "packed-refs", "reftable")
_REMOTE_URL = (
    r"(?:[\w+]+://)?+"  # A scheme.
    r"(?:[^/]*@)?"  # A user, and perhaps a password.
    r"(?P<host>[^/:.][^/:]+)"
    r"(?::\d+/|[:/])/?"  # A port, or the colon of `host:path`, or a slash.
    r"(?P<path>[^/].*)"
)


class Project(NamedTuple):
    """A git repository, or a plain folder that is in none."""

    path: str  # The main work tree, or outside git the folder itself.
    remote: str | None = None  # As `host/owner/name`.
    branch: str | None = None
    git_folder: str | None = None  # The one that all of the repository's work trees share.

    @property
    def name(self) -> str:
        """The name of the project's folder, made fit to print."""
        folder_name = os.path.basename(self.path).removesuffix(".git")
        printable = "".join(filter(str.isprintable, folder_name))
        return printable.strip()[:MAX_NAME_LENGTH] or "root"

    def root_commit(self) -> str | None:
        """Run git to find the first commit, the one key that survives both a rename and a missing remote.

        Return None outside git, in an empty repository, and in a shallow clone.
        """
        if not self.git_folder or _contains(self.git_folder, "shallow"):
            return None
        if not any(_contains(self.git_folder, name) for name in _SIGNS_OF_HISTORY):
            return None
        return self._git("rev-list", "--max-parents=0", "--first-parent", "HEAD")

    def commits_among(self, hashes: Collection[str]) -> list[str]:
        """Run git to find which of these hashes, which may be abbreviated, are of the repository's commits."""
        asked = sorted(each for each in hashes if re.fullmatch("[0-9a-f]+", each))
        # A partial clone would otherwise ask its remote for each object that it lacks.
        options = ("-c", "protocol.allow=never", "cat-file", "--batch-check=%(objecttype)")
        kinds = self._git(*options, given="".join(f"{each}\n" for each in asked)) or ""
        return [each for each, kind in zip(asked, kinds.splitlines(), strict=False) if kind == "commit"]

    def ignore_file(self) -> str:
        """Run git to find the path of the user's own ignore file, which applies to every repository."""
        configured = self._git("config", "--path", "core.excludesFile")
        if configured:
            return configured
        config_home = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        return os.path.join(config_home, "git", "ignore")

    def _git(self, *arguments: str, given: str = "") -> str | None:
        """Return what git prints, or None if it prints nothing or cannot be run."""
        import subprocess

        from foldmem.machine import programs

        try:
            command = [programs.installed("git"), f"--git-dir={self.git_folder or self.path}", *arguments]
            result = subprocess.run(command, capture_output=True, input=given.encode(), timeout=GIT_TIMEOUT_SECONDS)
        except (OSError, subprocess.TimeoutExpired):
            return None
        return os.fsdecode(result.stdout).strip() or None


def current_project() -> Project:
    """Return the project of the current folder, or of `AGRES_PROJECT_ROOT` if that is set."""
    return project_at(os.environ.get("AGRES_PROJECT_ROOT") or os.getcwd())


def project_at(folder: str) -> Project:
    """Return the project that a folder is in. All work trees of one repository have the same `path`."""
    tree = work_tree(folder)
    git_folder = _git_folder(tree) if tree else None
    if not tree or not git_folder:
        return Project(os.path.realpath(folder))

    shared_folder = os.path.realpath(os.path.join(git_folder, _read(git_folder, "commondir")))
    is_linked_tree = shared_folder != os.path.realpath(git_folder)
    if is_linked_tree:
        tree = _main_tree(shared_folder)
    branch = _read(git_folder, "HEAD").partition("refs/heads/")[2]
    remote = remote_name(_remote_url(_read(shared_folder, "config")))
    return Project(tree, remote, branch or None, shared_folder)


def work_tree(path: str) -> str | None:
    """Return the top folder of the git work tree that `path` is in, or None if it is in none."""
    folder = os.path.realpath(path)
    while not _git_folder(folder):
        parent = os.path.dirname(folder)
        if parent == folder:
            return None
        folder = parent
    return folder


def _git_folder(tree: str) -> str | None:
    """Return the folder that `.git` is, or that it points to in a linked work tree or a submodule."""
    dot_git = os.path.join(tree, ".git")
    if os.path.isdir(dot_git):
        return dot_git
    target = _read(tree, ".git").partition("gitdir: ")[2]
    if not target:
        return None
    return os.path.join(tree, target)


def _main_tree(git_folder: str) -> str:
    """Return the work tree that holds this git folder. A bare repository has none, and stands for itself."""
    if os.path.basename(git_folder) == ".git":
        return os.path.dirname(git_folder)
    return git_folder


def _remote_url(config: str) -> str:
    """Return the URL of origin in the text of a git config, or else that of the first remote, or else ""."""
    urls: dict[str, str] = {}
    section = ""
    for line in config.splitlines():
        line = line.strip()
        key, _, value = line.partition("=")
        if line.startswith("["):
            section = line
        elif section.startswith("[remote ") and key.strip().lower() == "url":
            urls.setdefault(section, value.strip().strip('"'))
    return urls.get('[remote "origin"]') or next(iter(urls.values()), "")


def remote_name(url: str) -> str | None:
    """Return `host/owner/name`, which is the same over SSH and HTTPS and has no credentials. A path gives None."""
    if not url:
        return None
    match = re.fullmatch(_REMOTE_URL, url)
    if not match:
        return None
    path = match["path"].rstrip("/").removesuffix(".git")
    return f"{match['host']}/{path}".lower()


def _contains(folder: str, name: str) -> bool:
    return os.path.exists(os.path.join(folder, name))


def _read(folder: str, name: str) -> str:
    """Return a file's text without surrounding space, or "" if it cannot be read."""
    try:
        with open(os.path.join(folder, name), encoding="utf-8", errors="replace") as file:
            return file.read().strip()
    except OSError:
        return ""
