"""The one gate that every tool call passes, a sub-agent's too."""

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
Approver = Callable[[str, Any], bool | Awaitable[bool]]  # Given a tool's name and its arguments.


class Gate:
    def __init__(
        self, settings: Settings, rules: Mapping[str, Rule], approver: Approver | None, skip_asking: bool
    ) -> None:
        self._patterns: dict[Rule, list[str]] = {
            "deny": [*settings.deny_tools],
            "ask": [*settings.ask_tools],
            "allow": [*settings.allow_tools],
        }
        for pattern, rule in rules.items():
            if rule not in self._patterns:
                raise BadInput(f"the permission of {pattern} is {quoted(rule)}. Use allow, ask or deny.")
            self._patterns[rule].append(pattern)
        self.restrictions = [*self._patterns["deny"], *self._patterns["ask"]]
        self.approver, self._skip_asking = approver, skip_asking
        self._asking: asyncio.Lock | None = None

    def rule_for(self, tool: Tool) -> Rule:
        """The strictest that names it."""
        named = (rule for rule, patterns in self._patterns.items() if matches(tool.name, patterns))
        rule = next(named, "ask" if tool.is_risky else "allow")
        return "allow" if rule == "ask" and self._skip_asking else rule

    async def refusal(self, tool: Tool, arguments: object) -> str | None:
        if (rule := self.rule_for(tool)) != "ask":
            return None if rule == "allow" else f"{tool.name} is denied by the user's settings."
        return await self.ask(tool.name, arguments)

    async def ask(self, action: str, arguments: object) -> str | None:
        """The refusal, unless a person agrees."""
        if not self.approver:
            return f"{action} needs the user's approval, and nobody is there to give it."
        self._asking = self._asking or asyncio.Lock()
        async with self._asking:  # One question at a time, however many agents there are.
            answer = self.approver(action, arguments)
            return None if (await answer if inspect.isawaitable(answer) else answer) else "The user declined this call."

    def close(self) -> None:
        self._asking = None  # A lock belongs to one event loop.


def matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name.lower(), pattern.lower()) for pattern in patterns)
