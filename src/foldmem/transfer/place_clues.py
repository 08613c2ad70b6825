"""Gathering what sessions show of the repository that they ran in: its remote, commits, branches and files."""

import os
import re
from collections import Counter
from collections.abc import Iterable

from foldmem.activity import shell, tools
from foldmem.activity.commands import Command
from foldmem.core.turns import Message, ToolCall
from foldmem.machine.repository import remote_name
from foldmem.machine.worktrees import is_home_or_above, worktree_at
from foldmem.readers.base import SessionDetails
from foldmem.transfer.places import Place
from foldmem.worklog.paths import is_absolute, normalised

HASH_CHARS = 7  # The shortest that git prints.

_OUTPUT_CHARS = 20_000
_COMMIT = r"(?m)^(?:commit |\[[^\]\n]* |[*|\\/ ]*)([0-9a-f]{7,40})(?:[\] ]|$)"
_SHOWS_COMMITS = ("log", "show", "commit", "rev-parse", "reflog", "cherry-pick")
_TALKS_TO_REMOTE = ("push", "pull", "fetch")
_REMOTE = r"(?m)^(?:To |From |origin\t)(\S+)"
_OTHER_REPOSITORY = ("-C", "--git-dir", "clone", "init", "submodule")


class Clues:
    """What is known of one folder. Give it each message that was said there, in order."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._recorded_remote: str | None = None
        self._printed_remotes: Counter[str] = Counter()
        self._commits: set[str] = set()
        self._branches: set[str] = set()
        self._files: set[str] = set()
        self._turns = 0
        self._git_calls: dict[str | None, list[Command]] = {}  # The git commands of each unanswered call, by its id.

    def add_details(self, details: SessionDetails) -> None:
        """Take in what the host itself recorded."""
        self._recorded_remote = details.remote or self._recorded_remote
        if details.commit:
            self._commits.add(details.commit[:HASH_CHARS])
        self.add_branch(details.branch)

    def add_branch(self, branch: str | None) -> None:
        """Take in a branch that was checked out. Outside git, Claude Code records HEAD."""
        if branch and branch != "HEAD":
            self._branches.add(branch)

    def add_messages(self, messages: Iterable[Message]) -> None:
        """Take in the files that tools were given, and what git printed."""
        for message in messages:
            self._turns += 1
            for call in message.tool_calls:
                self._add_call(call)
            commands = self._git_calls.pop(message.tool_call_id, None)
            if commands:
                self._add_output(commands, message.text[:_OUTPUT_CHARS])

    def place(self) -> Place:
        """Return the folder with all that is known of it."""
        printed = max(self._printed_remotes, key=self._printed_remotes.__getitem__, default=None)
        remote = self._recorded_remote or printed
        worktree = worktree_at(self._folder)
        uses_git = bool(worktree or remote or self._commits or self._branches)
        root = worktree.root if worktree else self._folder
        return Place(
            self._folder,
            os.path.realpath(root) if os.path.isabs(root) else root,
            is_worktree=worktree is not None,
            remote=remote,
            commits=frozenset(self._commits),
            branches=frozenset(self._branches),
            files=frozenset(self._files),
            weight=self._turns,
            is_repository=uses_git and not is_home_or_above(self._folder),
            is_root_known=not worktree or worktree.is_root_known,
        )

    def _add_call(self, call: ToolCall) -> None:
        if tools.kind_of(call) != "shell":
            path = normalised(tools.argument(call, tools.PATH), self._folder)
            relative = path.removeprefix(f"{normalised(self._folder)}/")
            if "/" in relative and not is_absolute(relative):  # Every project has a README.md.
                self._files.add(relative)
            return
        script = tools.argument(call, tools.COMMAND)
        if "git" not in script or self._is_elsewhere(tools.argument(call, ("workdir", "cwd", "dir_path"))):
            return
        commands = shell.split(script)
        if not any(map(self._leaves_repository, commands)):
            self._git_calls[call.id] = [command for command in commands if command.program == "git"]

    def _leaves_repository(self, command: Command) -> bool:
        if command.words[0] in ("cd", "pushd"):
            return self._is_elsewhere(command.words[-1].strip("'\""))
        return command.program == "git" and any(word.startswith(_OTHER_REPOSITORY) for word in command.words)

    def _is_elsewhere(self, folder: str) -> bool:
        """Return whether a folder that a command moves to may be another repository's, as a subfolder's can be."""
        return bool(folder) and normalised(folder, self._folder) != normalised(self._folder)

    def _add_output(self, commands: list[Command], output: str) -> None:
        if any(command.subcommand in _SHOWS_COMMITS for command in commands):
            hashes = re.findall(_COMMIT, output)
            self._commits.update(each[:HASH_CHARS] for each in hashes if not each.isdecimal())
        if any(map(_names_origin, commands)):
            urls = re.findall(_REMOTE, output)
            if "get-url" in commands[-1].words or "remote.origin.url" in commands[-1].words:
                urls += output.split()[-1:]
            self._printed_remotes.update(filter(None, map(remote_name, urls)))


def _names_origin(command: Command) -> bool:
    """Return whether a git command prints the URL of the repository's own remote, and not that of another."""
    operands = [word for word in command.words[2:] if word[:1].isalpha() and word != "get-url"]
    is_about_origin = not operands or operands[0] in ("origin", "remote.origin.url")
    return is_about_origin and command.subcommand in (*_TALKS_TO_REMOTE, "remote", "config")
