"""Decide whether a tool call may run: by the user's rules, and where those say so, by asking a person."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any, Literal

from foldmem.agent.tools import Tool
from foldmem.core.errors import BadInput
from foldmem.core.text import quoted
from foldmem.machine.settings import Settings

Rule = Literal["allow", "ask", "deny"]
Approver = Callable[[str, Any], bool | Awaitable[bool]]  # It is given a tool's name and the call's arguments.


class Permissions:
    """The user's permissions for tools. Every call is checked here, a sub-agent's too.

    `rules` maps patterns of tools' names to a rule each, and adds to those of the settings. With `skip_asking`, a call
    that would need approval is allowed. `restrictions` lists the patterns whose rule is "deny" or "ask".
    """

    def __init__(
        self, settings: Settings, rules: Mapping[str, Rule], approver: Approver | None, skip_asking: bool
    ) -> None:
        self._patterns: dict[Rule, list[str]] = {  # The strictest rule comes first.
            "deny": list(settings.deny_tools),
            "ask": list(settings.ask_tools),
            "allow": list(settings.allow_tools),
        }
        for pattern, rule in rules.items():
            if rule not in self._patterns:
                raise BadInput(f"the permission of {pattern} is {quoted(rule)}. Use allow, ask or deny.")
            self._patterns[rule].append(pattern)
        self.restrictions = self._patterns["deny"] + self._patterns["ask"]
        self.approver = approver
        self.denied: list[str] = []  # The tool of each call that might not run.
        self._skip_asking = skip_asking
        self._question_lock = asyncio.Lock()

    def rule_for(self, tool: Tool) -> Rule:
        """Return whether calls of this tool are allowed, denied, or need a person's approval."""
        rule = self._configured_rule(tool)
        if rule == "ask" and self._skip_asking:
            return "allow"
        return rule

    async def refusal(self, tool: Tool, arguments: object) -> str | None:
        """Return why this call may not run, in words for the model, or None if it may. This may ask a person."""
        rule = self.rule_for(tool)
        if rule == "allow":
            return None
        reason: str | None = f"{tool.name} is denied by the user's settings."
        if rule == "ask":
            reason = await self.ask(tool.name, arguments)
        if reason:
            self.denied.append(tool.name)
        return reason

    async def ask(self, action: str, arguments: object) -> str | None:
        """Ask a person to approve an action. Return None if they do, and otherwise why it may not run."""
        if not self.approver:
            return f"{action} needs the user's approval, and nobody is there to give it."
        async with self._question_lock:  # One question at a time, however many agents there are.
            is_approved = await call_approver(self.approver, action, arguments)
        if is_approved:
            return None
        return "The user declined this call."

    def close(self) -> None:
        """Get ready for a run on another event loop. A lock belongs to the loop that first waited for it."""
        self._question_lock = asyncio.Lock()

    def _configured_rule(self, tool: Tool) -> Rule:
        """Return the strictest rule that names the tool. If none does, only a risky tool needs approval."""
        for rule, patterns in self._patterns.items():
            if matches(tool.name, patterns):
                return rule
        return "ask" if tool.is_risky else "allow"


async def call_approver(approver: Approver, action: str, arguments: object) -> bool:
    """Return the approver's answer, whether it is a plain function or an async one."""
    answer = approver(action, arguments)
    if inspect.isawaitable(answer):
        return await answer
    return answer


def matches(name: str, patterns: Sequence[str]) -> bool:
    """Return whether a tool's name matches any of these shell-style patterns, ignoring case."""
    return any(fnmatchcase(name.lower(), pattern.lower()) for pattern in patterns)
