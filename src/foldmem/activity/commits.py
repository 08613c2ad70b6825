"""The commits that a shell script made, from what git printed, or else from the command."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from foldmem.activity import shell
from foldmem.activity.commands import Command
from foldmem.activity.paths import is_temporary

_COMMITTING_SUBCOMMANDS = ("commit", "cherry-pick", "revert", "rebase", "merge", "am")
# Git translates "(root-commit)" and "detached HEAD", but the shape of this line is the same in every language.
_SUMMARY = r"(?m)(?:^|\)|\.)\[(?P<branch>[^\]\n(]+?)(?: \([^)\n]+\))? (?P<hash>[0-9a-f]{7,40})\] (?P<subject>.*)"
_MESSAGE = r"""(?s) (?:-[a-zA-Z]*m ?|--message[= ])(?:"((?:\\.|[^"\\])*)"|'([^']*)'|(\S+))"""
_NOTHING_TO_COMMIT = r"nothing (?:added )?to commit|no changes added to commit"


class Commit(NamedTuple):
    """A commit that a call made. Its hash and branch are "" where the output does not show them."""

    hash: str  # As git printed it, so usually abbreviated.
    branch: str
    subject: str


def commits_in(script: str, parts: Sequence[Command], output: str, *, passed: bool) -> list[Commit]:
    """Return the commits that a script made. Those of a throwaway repository in a temporary folder are left out.

    `parts` are the script's simple commands. Where git printed no summary, only a script that `passed` is believed.
    """
    committing = _committing_commands(parts)
    if not committing:
        return []
    commits = []
    for summary in re.finditer(_SUMMARY, output):
        branch = "" if " " in summary["branch"] else summary["branch"]  # A name with a space is a detached head.
        commits.append(Commit(summary["hash"], branch, summary["subject"].strip()))
    if commits or not passed or re.search(_NOTHING_TO_COMMIT, output):
        return commits

    for command in committing:
        if command.subcommand == "commit" and (subject := _subject(command, script)):
            commits.append(Commit(_hash_in_log(subject, output), "", subject))
    return commits


def _committing_commands(parts: Sequence[Command]) -> list[Command]:
    committing = []
    in_temporary_folder = False
    for part in parts:
        if part.words[0] == "cd" and is_temporary(part.words[-1]):
            in_temporary_folder = True
        if part.program != "git":
            continue
        if part.subcommand == "init" and (in_temporary_folder or is_temporary(part.words[-1])):
            break
        if part.subcommand in _COMMITTING_SUBCOMMANDS and "--dry-run" not in part.words:
            committing.append(part)
    return committing


def _subject(command: Command, script: str) -> str:
    """Return the first line of the message that a `git commit` gives, or "" if the script does not show it."""
    message = ""
    if "<<" in command.text:
        from_command_on = script[max(script.find(" commit"), 0) :]
        message = next(iter(shell.here_documents(from_command_on)), "")
    elif found := re.search(_MESSAGE, command.text):
        message = re.sub(r'\\(["$`\\])', r"\1", found[1] or found[2] or found[3] or "")
    subject = message.strip().partition("\n")[0].strip()
    return "" if subject.startswith("$") else subject


def _hash_in_log(subject: str, output: str) -> str:
    """Return the hash that a `git log --oneline` after a quiet commit shows for this subject, or ""."""
    found = re.search(rf"(?m)^([0-9a-f]{{7,40}}) (?:\(.*\) )?{re.escape(subject)}$", output)
    return found[1] if found else ""
