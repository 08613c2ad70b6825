"""A role at work: its agent and session, and the rounds that it goes through a gate."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from foldmem.agent import Agent, events
from foldmem.agent.shared import Crew
from foldmem.agent.side_tasks import Aides
from foldmem.builder.blueprint import Ability, Blueprint, Role
from foldmem.builder.documents import M
from foldmem.builder.faults import Fault
from foldmem.builder.host_files import tool_names
from foldmem.builder.replies import typed
from foldmem.builder.running.policy import PolicyGate
from foldmem.core.errors import BadInput, FoldmemError
from foldmem.core.turns import Message, Turn
from foldmem.facts.curator import submit_blocks
from foldmem.integrations.tools import READING_TOOLS


class Verdict(NamedTuple):
    verdict: str  # passed or failed
    faults: list[str]


class Stopped(FoldmemError):
    """A role's run ended before its answer."""

    def __init__(self, role: str, result: events.Result) -> None:
        super().__init__(f"{role} stopped: {result.error or result.stop.replace('_', ' ') + '.'}")
        self.stop = result.stop


class Refused(FoldmemError):
    """It has been sent back as often as it may be."""


class Stage(NamedTuple):
    """What the roles of one run share."""

    blueprint: Blueprint
    crew: Crew
    policy: PolicyGate
    model: str | None
    watch: Callable[[str, events.Event | Verdict], object]


class Seat:
    def __init__(
        self,
        stage: Stage,
        role: Role,
        session: str,
        instructions: str,
        *,
        under: "Seat | None" = None,
        abilities: list[Ability] | None = None,
        functions: Sequence[Callable[..., Any]] = (),
        max_turns: int | None = None,
    ) -> None:
        """One that is `under` the lead can only read memory, and what it is told never counts as the user's words."""
        self.stage, self.role, self.under = stage, role, under
        named = [*tool_names("foldmem", abilities or []), *READING_TOOLS, *(each.__name__ for each in functions)]
        self.agent: Agent = Agent(
            stage.model,
            functions,
            instructions=instructions,
            session=session,
            max_turns=max_turns,
            only=None if abilities is None else named,
            _crew=stage.crew,
            _parent=under.agent if under else None,
        )
        self.agent.subscribe(partial(stage.watch, role.id))
        self.agent.subscribe(self._stop_if_held)

    def turns(self) -> list[Turn]:
        return self.stage.crew.memory.session(self.agent.session).turns()

    async def answer(self, request: str, form: type[M], gate: Callable[[M], Awaitable[list[Fault] | None]]) -> M:
        """Its first answer in which the gate finds no fault. A gate that returns None gives no verdict."""
        for _ in range(self.stage.blueprint.retries + 1):
            result, request = await self.agent.run(request), ""
            if result.stop != "done":
                raise Stopped(self.role.id, result)
            reply = self.turns()[-1]
            try:
                value = typed(result.text, form)
            except BadInput as error:
                faults: list[Fault] | None = [Fault("form", "", f"Your reply cannot be read: {error}")]
            else:
                faults = await gate(value)
            if faults is not None:
                self._record(faults)
            if not faults:
                await self._close(reply)
                return value
        await self._close(None)
        raise Refused(" ".join([f"{self.role.id}'s result did not pass.", *(fault.gist for fault in faults or ())]))

    def _record(self, faults: list[Fault]) -> None:
        verdict, told = "failed" if faults else "passed", [fault.told for fault in faults]
        text = "\n".join(["The gate refused this result.", *told, "Put that right, and answer again in full."])
        meta = {"generated": True, "verdict": verdict, "role": self.role.id, "faults": [f[:2] for f in faults]}
        self.agent._journal.store(Message("user", text if faults else "The gate passed this result.", meta=meta))
        self.stage.watch(self.role.id, Verdict(verdict, [fault.gist for fault in faults]))

    async def _close(self, reply: Turn | None) -> None:
        """The curator gets the Memory Events of the reply that stands. The runtime has passed on the lead's."""
        crew, aides = self.stage.crew, Aides(self.stage.crew, self.agent._bus.emit)
        if reply and self.under:
            namespace = crew.namespace
            await asyncio.to_thread(submit_blocks, namespace, [reply], self.role.id, aides.second_opinion)
        if self.role.kind == "worker":
            await aides.learn(self.agent.session)

    def _stop_if_held(self, event: events.Event) -> None:
        if isinstance(event, events.ToolFinished) and self.stage.policy.held:
            self.agent.abort()
