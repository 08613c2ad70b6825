"""One run of an agent repo. The order of the roles and every gate between them are here, and not in a prompt."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Literal, NamedTuple, Unpack

from foldmem.agent import events
from foldmem.agent.shared import Crew, Options
from foldmem.agent.tools.shell import bash_tool
from foldmem.builder.blueprint import Ability, Blueprint, Role
from foldmem.builder.faults import Fault
from foldmem.builder.render import charter, filled
from foldmem.builder.running import qa
from foldmem.builder.running.contracts import PASS_MARK, Brief, Handoff, Order, Return, Score, Scores
from foldmem.builder.running.policy import PolicyGate
from foldmem.builder.running.roles import Refused, Seat, Stage, Stopped, Verdict
from foldmem.conversation.lifecycle import fresh_name
from foldmem.core.errors import BadInput, NotFound
from foldmem.core.frames import frame
from foldmem.core.text import quoted
from foldmem.messages.text import fenced

MOST_TURNS = 60
Status = Literal["completed", "blocked", "needs_clarification", "refused", "held", "stopped"]


class Outcome(NamedTuple):
    status: Status
    output: str
    evidence: list[str]  # Lines of the log, each with its turn's id.
    blockers: list[str]
    scores: list[dict[str, object]]
    session: str
    usage: dict[str, object]


class Run:
    def __init__(
        self,
        blueprint: Blueprint,
        model: str | None,
        watch: Callable[[str, events.Event | Verdict], object],
        max_turns: int | None = None,
        **options: Unpack[Options],
    ) -> None:
        crew = Crew.of(options)
        policy = PolicyGate(crew.gate, crew.workspace, blueprint.ask_first)
        self.blueprint, self.stage = blueprint, Stage(blueprint, crew._replace(gate=policy), policy, model, watch)
        self.name, self.seats = f"{blueprint.name}/{fresh_name()}", list[Seat]()
        self.bash = bash_tool(crew.workspace, crew.settings, read_only_memory=True)
        self.criteria, self.evidence, self.scores = blueprint.criteria, list[str](), list[Score]()
        self._one_at_a_time = asyncio.Lock()  # The workers share a folder.
        self._stopped: Stopped | None = None
        is_team, role = blueprint.mode == "team", blueprint.lead
        leading = "Use the handoff tool. The PM's brief comes with the task; the gates and the judge act by themselves."
        self.lead = Seat(
            self.stage,
            role,
            self.name,
            "\n\n".join([charter(blueprint, role), *[leading] * is_team, filled("return.md", blueprint)]),
            abilities=role.tools or ["read"] if is_team else role.tools,
            functions=[self.handoff] * is_team,
            max_turns=max_turns or MOST_TURNS,
        )

    async def perform(self, task: str) -> Outcome:
        await self._allow_checks()
        status: Status
        answer = Return(status="blocked")
        try:
            request = f"{task}\n\nThe PM's brief:\n{await self._brief(task)}" if self.blueprint.mode == "team" else task
            answer = await self.lead.answer(request, Return, partial(self._final_gate, task))
            status = answer.status
        except Refused as refusal:
            status, answer.blockers = "refused", [str(refusal)]
        except Stopped as stop:
            held = self.stage.policy.held
            status, answer.blockers = "held" if held else "stopped", [held or str(self._stopped or stop)]
        finally:
            await self.stage.crew.close()
            for seat in (*self.seats, self.lead):
                with suppress(NotFound):
                    self.stage.crew.memory.session(seat.agent.session).end()
        scores = [each.model_dump() | {"criterion": self.criteria[each.criterion - 1]} for each in self.scores]
        used = self.stage.crew.asker.spent.model_dump()
        return Outcome(status, answer.output, self.evidence, answer.blockers, scores, self.name, used)

    async def handoff(self, order: Order) -> str:
        workers = {role.id: role for role in self.blueprint.of_kind("worker")}
        if not (role := workers.get(order.to)):
            raise BadInput(f"{order.to} is not a worker. Use one of: {', '.join(workers)}.")
        wished = role.tools if order.allowed_tools is None else order.allowed_tools
        order.allowed_tools = wished and [each for each in wished if role.tools is None or each in role.tools]
        sent = Handoff(**order.model_dump(), sender=self.lead.role.id, return_to=self.lead.role.id)
        async with self._one_at_a_time:
            seat = self._seat(role, order.allowed_tools, order.budget)
            request = f"{order.intent}\n\nThe handoff:\n{fenced(sent.model_dump_json(by_alias=True, indent=1))}"
            try:
                answer = await seat.answer(request, Return, partial(self._qa_gate, seat, role.checks))
            except Refused as refusal:
                answer = Return(status="blocked", blockers=[f"The QA gate refused it: {refusal}"])
            except Stopped as stop:
                if stop.stop in ("faulted", "max_cost", "aborted"):  # Another handoff would fare no better.
                    self._stopped = stop
                    self.lead.agent.abort()
                answer = Return(status="blocked", blockers=[str(stop)])
        return frame(f"the return of {role.id}", answer.model_dump_json())

    async def _allow_checks(self) -> None:
        """They come from the repo, so they need what any command does. It is asked once, before anything is spent."""
        own = (check for role in self.blueprint.roles for check in role.checks)
        for command in dict.fromkeys([*self.blueprint.checks, *own]):
            if refusal := await self.stage.policy.refusal(self.bash, {"command": command}):
                remedy = "change the check" if self.stage.policy.held else "add bash to the allow_tools setting"
                raise BadInput(
                    f"the check {quoted(command)} cannot run: {refusal} Approve it in a terminal, or {remedy}."
                )

    async def _brief(self, task: str) -> str:
        async def no_gate(_: Brief) -> None:
            return None

        role = self.blueprint.of_kind("pm")[0]
        brief = await self._seat(role, role.tools).answer(task, Brief, no_gate)
        brief.criteria = self.criteria = list(dict.fromkeys([*self.criteria, *brief.criteria]))
        return fenced(brief.model_dump_json(indent=1))

    async def _qa_gate(self, seat: Seat, checks: Sequence[str], answer: Return) -> list[Fault] | None:
        """HQ may rest on what its workers have shown. A role that says it is blocked claims nothing."""
        if answer.status != "completed":
            return None
        is_hq = seat.role.kind == "hq"
        turns = [turn for each in (*self.seats * is_hq, seat) for turn in each.turns()]
        lines, faults = qa.found_in(turns, answer.evidence)
        is_owed = any(role.needs_evidence for role in self.blueprint.of_kind("worker")) or not is_hq
        if seat.role.needs_evidence and is_owed and not (answer.evidence or (is_hq and self.evidence)):
            faults.append(Fault("evidence", "", "It has no evidence. Quote the tool output that shows the result."))
        faults += await qa.failed_checks(self.bash, checks)
        self.evidence = list(dict.fromkeys(self.evidence + lines * (not faults)))
        return faults

    async def _final_gate(self, task: str, answer: Return) -> list[Fault] | None:
        faults = await self._qa_gate(self.lead, [*self.lead.role.checks, *self.blueprint.checks], answer)
        return await self._judged(task, answer) if faults == [] and self.blueprint.mode == "team" else faults

    async def _judged(self, task: str, answer: Return) -> list[Fault]:
        """The judge scores, and the pass mark is ours."""
        numbered = dict(enumerate(self.criteria, 1))

        async def is_whole(given: Scores) -> list[Fault] | None:
            if sorted(each.criterion for each in given.scores) == list(numbered):
                return None
            return [Fault("form", "", f"Score each criterion once, from number 1 to {len(numbered)}.")]

        role = self.blueprint.of_kind("judge")[0]
        parts = {"the task": task, "the criteria": "\n".join(f"{n}. {text}" for n, text in numbered.items())}
        parts |= {"the result": answer.output, "evidence that was found in the log": "\n".join(self.evidence)}
        request = "\n".join(["Score this work.", *(frame(label, text) for label, text in parts.items())])
        self.scores = (await self._seat(role, role.tools).answer(request, Scores, is_whole)).scores
        missed = ((numbered[each.criterion], each) for each in self.scores if each.score < PASS_MARK)
        return [
            Fault("criterion", text, f'The judge gave {each.score} of 5 for "{text}": {each.reason}')
            for text, each in missed
        ]

    def _seat(self, role: Role, abilities: list[Ability] | None, max_turns: int = 30) -> Seat:
        session, told = f"{self.name}/{len(self.seats) + 1}-{role.id}", charter(self.blueprint, role)
        seat = Seat(self.stage, role, session, told, under=self.lead, abilities=abilities, max_turns=max_turns)
        self.seats.append(seat)
        return seat
