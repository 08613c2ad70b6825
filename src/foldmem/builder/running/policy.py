"""The policy gate: some actions wait for a person, whatever the permissions allow."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from foldmem.agent.permissions import Gate, Rule
from foldmem.agent.tools import Tool
from foldmem.agent.tools.shell import blocked_in
from foldmem.builder.agentlas import ROOTS
from foldmem.core.text import one_line, to_json

# At the start of a command, after any words that only run another.
_DESTRUCTIVE = r"""(?x) (?: ^ | [;&|(){`\n] | \s-(?:exec(?:dir)?|l?c)\s ) [\ \t"'\\]*+
    (?: (?: sudo|env|xargs|time|nohup|nice|command|exec|eval|timeout|then|else|do
        | \w+=\S* | -\S+ | \d\w* | \{\} )\s+["']? )*+
    (?:[\w./~-]*/)? (?: (?: rm|rmdir|unlink|shred|truncate|dd|mkfs\S*|dropdb|pkill|killall ) (?!\S)
    | git\s (?:\s*-[Cc]\s+\S+|\s*--\S+)* \s* (?: (?:push|clean|rebase|restore|rm|filter-\w+)\b | stash\s+(?:drop|clear)
        | (?:reset|checkout|switch|branch|commit|tag) [^;&|\n]*
            \s(?:--hard|--amend|--force|--delete|-[fdD]|--|\.)(?!\S) )
    | (?:find|rsync)\s [^;&|\n]* -delete
    | (?:docker|podman|kubectl|helm|terraform|aws|gcloud|az|gh|npm|pnpm|yarn|cargo|uv|twine|foldmem)\s (?:[^;&|\n]*\s)?
        (?:rmi?|prune|delete|destroy|apply|publish|push|upload|erase)\b )
    | (?i: \b(?: drop\s+(?:table|database|schema) | truncate\s+table | delete\s+from )\b )"""
_GUARDED = r"\.agentlas\b|(?<![\w.-])memory\.md"
_WRITES_GUARDED = rf"(?:>|\b(?:tee|mv|cp|sed\s+-i)\b[^;&|\n]*?)\s*[\"']?\S*(?:{_GUARDED})"


def concern(tool: str, arguments: object, workspace: Path, ask_first: Sequence[str]) -> str | None:
    """Why this call needs a person, if it does. As with the blocklist, a shell has ways round it."""
    given = arguments if isinstance(arguments, dict) else {}
    command, path = str(given.get("command", "")), str(given.get("path", "")).replace("\0", "")
    if tool == "bash" and (re.search(_DESTRUCTIVE, command) or blocked_in(command, ask_first)):
        return "it may destroy or publish something"
    target = os.path.relpath(os.path.realpath(workspace / path), workspace).replace(os.sep, "/").lower()
    is_guarded = target in ROOTS.values() or target.startswith((".agentlas/", ".git/"))
    if (tool in ("write_file", "edit_file") and is_guarded) or (tool == "bash" and re.search(_WRITES_GUARDED, command)):
        return "it changes shared memory or the repo's own records"
    return "its risk is high" if tool == "handoff" and given.get("risk") == "high" else None


class PolicyGate(Gate):
    """Stands before the user's own gate, which it can only make stricter."""

    def __init__(self, inner: Gate, workspace: Path, ask_first: Sequence[str]) -> None:
        self.inner, self.workspace, self.ask_first = inner, workspace, ask_first
        self.restrictions = inner.restrictions
        self.held: str | None = None  # What nobody was there to decide. The run stops at it.

    def rule_for(self, tool: Tool) -> Rule:
        return self.inner.rule_for(tool)

    async def refusal(self, tool: Tool, arguments: object) -> str | None:
        why = concern(tool.name, arguments, self.workspace, self.ask_first)
        if why and not self.inner.approver and not self.held:
            action = one_line(f"{tool.name} {to_json(arguments)}", 300)
            self.held = f"The policy gate holds this for a person, since {why}: {action}"
        if self.held or not why or self.rule_for(tool) == "deny":
            return self.held or await self.inner.refusal(tool, arguments)
        return await self.inner.ask(f"{tool.name} (policy gate: {why})", arguments)

    def close(self) -> None:
        self.inner.close()
