"""The policy gate, which makes some actions wait for a person, whatever the user's permissions allow."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from foldmem.agent.permissions import Permissions, Rule
from foldmem.agent.tools import Tool
from foldmem.agent.tools.shell import find_blocked
from foldmem.builder.agentlas import MEMORY_FILES
from foldmem.core.text import one_line, to_json

# Everything before a program's name, as in `cd a && sudo -n A=1 /bin/rm`.
_START_OF_COMMAND = r"""
    (?: ^ | [;&|(){`\n] | \s-(?:exec(?:dir)?|l?c)\s ) [ \t"'\\]*+
    (?: (?: sudo|env|xargs|time|nohup|nice|command|exec|eval|timeout|then|else|do   # Words that only run another,
          | \w+=\S* | -\S+ | \d\w* | \{\}                                           # and their arguments.
        ) \s+ ["']? )*+
    (?:[\w./~-]*/)?"""

_DELETES_OR_KILLS = r"""
    (?: rm|rmdir|unlink|shred|truncate|dd|mkfs\S*|dropdb|pkill|killall ) (?!\S)
    | (?:find|rsync) \s [^;&|\n]* -delete"""

# git -C repo push, git reset --hard
_GIT_PUSHES_OR_DISCARDS = r"""
    git \s (?: \s*-[Cc]\s+\S+ | \s*--\S+ )* \s*
    (?: (?:push|clean|rebase|restore|rm|filter-\w+) \b
      | stash \s+ (?:drop|clear)
      | (?:reset|checkout|switch|branch|commit|tag) [^;&|\n]* \s (?:--hard|--amend|--force|--delete|-[fdD]|--|\.) (?!\S)
    )"""

# kubectl -n shop delete, npm publish
_TOOL_DELETES_OR_PUBLISHES = r"""
    (?:docker|podman|kubectl|helm|terraform|aws|gcloud|az|gh|npm|pnpm|yarn|cargo|uv|twine|foldmem) \s (?:[^;&|\n]*\s)?
    (?:rmi?|prune|delete|destroy|apply|publish|push|upload|erase) \b"""

_SQL_DELETES = r"(?i: \b (?: drop\s+(?:table|database|schema) | truncate\s+table | delete\s+from ) \b )"

_DESTRUCTIVE_COMMAND = rf"""(?x)
    {_START_OF_COMMAND} (?: {_DELETES_OR_KILLS} | {_GIT_PUSHES_OR_DISCARDS} | {_TOOL_DELETES_OR_PUBLISHES} )
    | {_SQL_DELETES}"""

# echo x >> memory.md, cp a .agentlas/blueprint.yaml
_COMMAND_WRITES_PROTECTED_FILE = r"""(?x)
    (?: > | \b(?:tee|mv|cp|sed\s+-i)\b [^;&|\n]*? ) \s* ["']?
    \S* (?: \.agentlas\b | (?<![\w.-])memory\.md )"""

_CHANGES_PROTECTED_FILE = "it changes shared memory or the repo's own records"


def reason_to_ask(tool: str, arguments: object, workspace: Path, ask_first: Sequence[str]) -> str | None:
    """Return why this tool call needs a person's approval, or None if it does not.

    `ask_first` lists more commands that do. This guards against slips only: a shell has many ways round it.
    """
    if not isinstance(arguments, dict):
        arguments = {}
    if tool == "bash":
        command = str(arguments.get("command", ""))
        if re.search(_DESTRUCTIVE_COMMAND, command) or find_blocked(command, ask_first):
            return "it may destroy or publish something"
        if re.search(_COMMAND_WRITES_PROTECTED_FILE, command):
            return _CHANGES_PROTECTED_FILE
    if tool in ("write_file", "edit_file") and _is_protected(str(arguments.get("path", "")), workspace):
        return _CHANGES_PROTECTED_FILE
    if tool == "handoff" and arguments.get("risk") == "high":
        return "its risk is high"
    return None


def _is_protected(path: str, workspace: Path) -> bool:
    target = os.path.realpath(workspace / path.replace("\0", ""))
    name = os.path.relpath(target, workspace).replace(os.sep, "/").lower()
    return name in MEMORY_FILES.values() or name.startswith((".agentlas/", ".git/"))


class PolicyGate(Permissions):
    """A wrapper around the user's own permissions, which can only make them stricter."""

    def __init__(self, inner: Permissions, workspace: Path, ask_first: Sequence[str]) -> None:
        self.inner = inner
        self.workspace = workspace
        self.ask_first = ask_first
        self.restrictions = inner.restrictions
        self.denied = inner.denied
        # The refusal of a call that needed approval when nobody was there to give it. The run stops at that call.
        self.unanswered: str | None = None

    def rule_for(self, tool: Tool) -> Rule:
        """Return the user's own rule for the tool."""
        return self.inner.rule_for(tool)

    async def refusal(self, tool: Tool, arguments: object) -> str | None:
        """Return why the call may not run, or None if it may. This asks a person where the policy calls for one."""
        if self.unanswered:
            return self.unanswered
        reason = reason_to_ask(tool.name, arguments, self.workspace, self.ask_first)
        if reason and not self.inner.approver:
            action = one_line(f"{tool.name} {to_json(arguments)}", 300)
            self.unanswered = f"The policy gate holds this for a person, since {reason}: {action}"
            return self.unanswered
        if reason and self.rule_for(tool) != "deny":
            return await self.inner.ask(f"{tool.name} (policy gate: {reason})", arguments)
        return await self.inner.refusal(tool, arguments)

    def close(self) -> None:
        """Close the user's own permissions."""
        self.inner.close()
