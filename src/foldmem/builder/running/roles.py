"""One role at work: its agent and session, and the loop that sends its answers back until a gate passes one."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from foldmem.agent import Agent, events
from foldmem.agent.shared import SharedState
from foldmem.agent.side_tasks import SideTasks
from foldmem.builder.blueprint import Ability, Blueprint, Role
from foldmem.builder.documents import ModelT
from foldmem.builder.host_files import tool_names
from foldmem.builder.replies import parse_reply
from foldmem.builder.running.contracts import Fault
from foldmem.builder.running.policy import PolicyGate
from foldmem.core.errors import BadInput, FoldmemError
from foldmem.core.turns import Message, Turn
from foldmem.facts.curator import submit_blocks
from foldmem.integrations.tools import READING_TOOLS


class Verdict(NamedTuple):
    """What a gate decided about an answer, for whoever watches the run."""

    verdict: str  # "passed" or "failed"
    faults: list[str]


Watcher = Callable[[str, events.Event | Verdict], object]  # It is given a role's id, and what happened to that role.

# A gate returns an answer's faults. An empty list passes it, and None lets it through with no verdict in the log.
AnswerGate = Callable[[ModelT], Awaitable[list[Fault] | None]]


class Stopped(FoldmemError):
    """A role's run ended before it answered."""

    def __init__(self, role: str, result: events.Result) -> None:
        cause = result.error or result.stop.replace("_", " ") + "."
        super().__init__(f"{role} stopped: {cause}")
        self.stop = result.stop


class Refused(FoldmemError):
    """A role's answer failed its gate, and has been sent back as often as the blueprint allows."""


class RunContext(NamedTuple):
    """What all the roles of one run share."""

    blueprint: Blueprint
    runtime: SharedState
    policy: PolicyGate
    model: str | None
    watch: Watcher


class RunningRole:
    """A role with an agent and a session of its own.

    A role that has a `lead` can only read memory, and what it is told never counts as the user's words.
    `abilities` limits its tools, unless it is None. `functions` are more tools.
    """

    def __init__(
        self,
        context: RunContext,
        role: Role,
        session: str,
        instructions: str,
        *,
        lead: "RunningRole | None" = None,
        abilities: list[Ability] | None = None,
        functions: Sequence[Callable[..., Any]] = (),
        max_turns: int | None = None,
    ) -> None:
        self.context = context
        self.role = role
        self.lead = lead

        allowed_tools = None
        if abilities is not None:
            allowed_tools = [*tool_names("foldmem", abilities), *READING_TOOLS]
            allowed_tools += [function.__name__ for function in functions]
        self.agent: Agent = Agent(
            context.model,
            functions,
            instructions=instructions,
            session=session,
            max_turns=max_turns,
            only=allowed_tools,
            _shared=context.runtime,
            _parent=lead.agent if lead else None,
        )
        self.agent.subscribe(partial(context.watch, role.id))
        self.agent.subscribe(self._stop_if_approval_is_missing)

    def turns(self) -> list[Turn]:
        """Return the turns of this role's session."""
        return self.context.runtime.memory.session(self.agent.session).turns()

    async def answer(self, request: str, form: type[ModelT], gate: AnswerGate[ModelT] | None = None) -> ModelT:
        """Return the role's first answer that fits the form and passes the gate. Raises Stopped or Refused."""
        faults: list[Fault] | None = None
        for _ in range(self.context.blueprint.retries + 1):
            result = await self.agent.run(request)
            if result.stop != "done":
                raise Stopped(self.role.id, result)
            reply = self.turns()[-1]

            try:
                answer = parse_reply(result.text, form)
            except BadInput as error:
                faults = [Fault("form", "", f"Your reply cannot be read: {error}")]
            else:
                faults = await gate(answer) if gate else None

            if faults is not None:
                self._record_verdict(faults)
            if not faults:
                await self._finish(reply)
                return answer
            request = ""  # The verdict, now the last turn of the session, tells it what to do next.

        await self._finish(None)
        reasons = " ".join(fault.first_line for fault in faults or ())
        raise Refused(f"{self.role.id}'s result did not pass. {reasons}")

    def _record_verdict(self, faults: list[Fault]) -> None:
        """Add the gate's verdict to the session, where the role reads it, and tell the watcher."""
        if faults:
            verdict = "failed"
            messages = [fault.message for fault in faults]
            text = "\n".join(["The gate refused this result.", *messages, "Put that right, and answer again in full."])
        else:
            verdict = "passed"
            text = "The gate passed this result."
        meta = {
            "generated": True,
            "verdict": verdict,
            "role": self.role.id,
            "faults": [(fault.kind, fault.subject) for fault in faults],
        }
        self.agent._recorder.store(Message("user", text, meta=meta))
        self.context.watch(self.role.id, Verdict(verdict, [fault.first_line for fault in faults]))

    async def _finish(self, accepted_reply: Turn | None) -> None:
        """Give the curator the Memory Events of the reply that passed, and learn skills from a worker's session."""
        runtime = self.context.runtime
        side_tasks = SideTasks(runtime, self.agent._bus.emit)
        if accepted_reply and self.lead:  # The runtime has already submitted the lead's own.
            await asyncio.to_thread(
                submit_blocks, runtime.namespace, [accepted_reply], self.role.id, side_tasks.second_opinion
            )
        if self.role.kind == "worker":
            await side_tasks.learn(self.agent.session)

    def _stop_if_approval_is_missing(self, event: events.Event) -> None:
        if isinstance(event, events.ToolFinished) and self.context.policy.unanswered:
            self.agent.abort()
