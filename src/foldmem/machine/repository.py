"""What identifies the project that a folder is in. It reads git's files, since running git costs a start-up."""

import os
import re
from typing import NamedTuple


class Project(NamedTuple):
    path: str  # The main work tree, or outside git the folder itself.
    remote: str | None = None
    branch: str | None = None
    git_folder: str | None = None

    @property
    def name(self) -> str:
        name = os.path.basename(self.path).removesuffix(".git")
        return "".join(filter(str.isprintable, name)).strip()[:100] or "root"

    def root_commit(self) -> str | None:
        """The first commit: the one key that survives both a rename and a missing remote. This does run git."""
        if not self.git_folder or os.path.exists(os.path.join(self.git_folder, "shallow")):
            return None
        marks = ("logs", "packed-refs", "reftable")
        if not any(os.path.exists(os.path.join(self.git_folder, mark)) for mark in marks):
            return None
        return self._git("rev-list", "--max-parents=0", "--first-parent", "HEAD")

    def ignore_file(self) -> str:
        """The user's own, which holds for every repository. This runs git too."""
        config = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        return self._git("config", "--path", "core.excludesFile") or os.path.join(config, "git", "ignore")

    def _git(self, *words: str) -> str | None:
        import subprocess

        command = ["git", f"--git-dir={self.git_folder or self.path}", *words]
        try:
            done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, timeout=10)
        except (OSError, subprocess.TimeoutExpired):
            return None
        return os.fsdecode(done.stdout).strip() or None


def current_project() -> Project:
    return project_at(os.environ.get("AGRES_PROJECT_ROOT") or os.getcwd())


def work_tree(path: str) -> str | None:
    """The top folder of the git work tree that `path` is in."""
    tree = os.path.realpath(path)
    while not _git_folder(tree):
        if tree == os.path.dirname(tree):
            return None
        tree = os.path.dirname(tree)
    return tree


def project_at(folder: str) -> Project:
    if not ((tree := work_tree(folder)) and (own := _git_folder(tree))):
        return Project(os.path.realpath(folder))
    shared = os.path.realpath(os.path.join(own, _read(own, "commondir")))
    if shared != os.path.realpath(own):
        tree = os.path.dirname(shared) if os.path.basename(shared) == ".git" else shared
    branch = _read(own, "HEAD").partition("refs/heads/")[2]
    return Project(tree, _remote(_read(shared, "config")), branch or None, shared)


def _git_folder(tree: str) -> str | None:
    if os.path.isdir(folder := os.path.join(tree, ".git")):
        return folder
    pointer = _read(tree, ".git").partition("gitdir: ")[2]
    return os.path.join(tree, pointer) if pointer else None


def _read(folder: str, name: str) -> str:
    try:
        with open(os.path.join(folder, name), encoding="utf-8", errors="replace") as file:
            return file.read().strip()
    except OSError:
        return ""


def _remote(config: str) -> str | None:
    """`host/owner/name` for origin or else the first remote: the same over SSH and HTTPS, and free of credentials."""
    urls: dict[str, str] = {}
    section = ""
    for line in map(str.strip, config.splitlines()):
        key, _, value = line.partition("=")
        if line.startswith("["):
            section = line
        elif section.startswith("[remote ") and key.strip().lower() == "url":
            urls.setdefault(section, value.strip().strip('"'))
    url = urls.get('[remote "origin"]') or next(iter(urls.values()), "")
    found = url and re.fullmatch(r"(?:[\w+]+://)?+(?:[^/]*@)?([^/:.][^/:]+)(?::\d+/|[:/])/?([^/].*)", url)
    return f"{found[1]}/{found[2].rstrip('/').removesuffix('.git')}".lower() if found else None
