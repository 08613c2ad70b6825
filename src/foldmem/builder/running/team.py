"""One run of an agent repo. The order of the roles, and every gate between them, is set here and not in a prompt.

In a team, the PM writes a brief, the lead (HQ) hands work to the workers, the QA gate checks each result, and the judge
scores the lead's answer. A single agent is its own lead, and meets only the QA gate.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Literal, NamedTuple, Unpack

from foldmem.agent.shared import Options, SharedState
from foldmem.agent.tools.shell import bash_tool
from foldmem.builder.blueprint import Ability, Blueprint, Role
from foldmem.builder.render import fill_template, instructions_for
from foldmem.builder.running import qa
from foldmem.builder.running.contracts import (
    DEFAULT_MAX_REPLIES,
    PASS_MARK,
    Brief,
    Fault,
    Handoff,
    Order,
    Return,
    Score,
    Scores,
)
from foldmem.builder.running.policy import PolicyGate
from foldmem.builder.running.roles import Refused, RunContext, RunningRole, Stopped, Watcher
from foldmem.conversation.lifecycle import fresh_name
from foldmem.core.errors import BadInput, NotFound
from foldmem.core.frames import frame
from foldmem.core.text import quoted
from foldmem.messages.text import fenced

Status = Literal["completed", "blocked", "needs_clarification", "refused", "held", "stopped"]

_LEAD_MAX_REPLIES = 60
_HOW_TO_LEAD = "Use the handoff tool. The PM's brief comes with the task; the gates and the judge act by themselves."
_STOPS_THAT_END_THE_RUN = ("faulted", "max_cost", "aborted")  # After these, another handoff would fare no better.


class Outcome(NamedTuple):
    """How a run ended."""

    status: Status
    output: str
    evidence: list[str]  # Lines of the log, each with its turn's id.
    blockers: list[str]
    scores: list[dict[str, object]]
    session: str
    usage: dict[str, object]


class Run:
    """The roles and the state of one task. `watch` is told of every role's events and verdicts."""

    def __init__(
        self,
        blueprint: Blueprint,
        model: str | None,
        watch: Watcher,
        max_turns: int | None = None,
        **options: Unpack[Options],
    ) -> None:
        runtime = SharedState.from_options(options)
        policy = PolicyGate(runtime.permissions, runtime.workspace, blueprint.ask_first)
        self.context = RunContext(blueprint, runtime._replace(permissions=policy), policy, model, watch)
        self.blueprint = blueprint
        self.is_team = blueprint.mode == "team"
        self.name = f"{blueprint.name}/{fresh_name()}"
        self.bash = bash_tool(runtime.workspace, runtime.settings, read_only_memory=True)

        self.criteria = blueprint.criteria
        self.evidence: list[str] = []
        self.scores: list[Score] = []
        self.members: list[RunningRole] = []  # Every role that has started, but for the lead.
        self._one_worker_at_a_time = asyncio.Lock()  # The workers share a folder.
        self._worker_stop: Stopped | None = None
        self.lead = self._start_lead(max_turns or _LEAD_MAX_REPLIES)

    async def perform(self, task: str) -> Outcome:
        """Carry out the task, through all the gates."""
        await self._get_permission_for_checks()
        try:
            request = task
            if self.is_team:
                request += f"\n\nThe PM's brief:\n{await self._write_brief(task)}"
            answer = await self.lead.answer(request, Return, partial(self._final_gate, task))
        except Refused as refusal:
            return self._outcome("refused", blockers=[str(refusal)])
        except Stopped as stop:
            if self.context.policy.unanswered:
                return self._outcome("held", blockers=[self.context.policy.unanswered])
            return self._outcome("stopped", blockers=[str(self._worker_stop or stop)])
        finally:
            await self._close()
        return self._outcome(answer.status, answer.blockers, answer.output)

    # This is the lead's tool. It has no docstring, so that the model is given the one of `Order`.
    async def handoff(self, order: Order) -> str:
        workers = {role.id: role for role in self.blueprint.of_kind("worker")}
        if order.to not in workers:
            raise BadInput(f"{order.to} is not a worker. Use one of: {', '.join(workers)}.")
        role = workers[order.to]

        handoff = Handoff(**order.model_dump(), sender=self.lead.role.id, return_to=self.lead.role.id)
        handoff.allowed_tools = _narrow(role.tools, order.allowed_tools)
        async with self._one_worker_at_a_time:
            answer = await self._run_worker(role, handoff)
        return frame(f"the return of {role.id}", answer.model_dump_json())

    def _start_lead(self, max_turns: int) -> RunningRole:
        role = self.blueprint.lead
        instructions = [instructions_for(self.blueprint, role)]
        abilities = role.tools
        functions = []
        if self.is_team:
            instructions.append(_HOW_TO_LEAD)
            abilities = role.tools or ["read"]
            functions.append(self.handoff)
        instructions.append(fill_template("return.md", self.blueprint))
        return RunningRole(
            self.context,
            role,
            self.name,
            "\n\n".join(instructions),
            abilities=abilities,
            functions=functions,
            max_turns=max_turns,
        )

    def _start_member(
        self, role: Role, abilities: list[Ability] | None, max_turns: int = DEFAULT_MAX_REPLIES
    ) -> RunningRole:
        session = f"{self.name}/{len(self.members) + 1}-{role.id}"
        instructions = instructions_for(self.blueprint, role)
        member = RunningRole(
            self.context, role, session, instructions, lead=self.lead, abilities=abilities, max_turns=max_turns
        )
        self.members.append(member)
        return member

    async def _get_permission_for_checks(self) -> None:
        """Ask once, before anything is spent. Checks come from the repo, so they need what any command does."""
        policy = self.context.policy
        for command in self.blueprint.all_checks:
            refusal = await policy.refusal(self.bash, {"command": command})
            if refusal:
                remedy = "change the check" if policy.unanswered else "add bash to the allow_tools setting"
                raise BadInput(
                    f"the check {quoted(command)} cannot run: {refusal} Approve it in a terminal, or {remedy}."
                )

    async def _write_brief(self, task: str) -> str:
        """Have the PM write a brief, and add its criteria to those that the judge will score."""
        role = self.blueprint.of_kind("pm")[0]
        brief = await self._start_member(role, role.tools).answer(task, Brief)
        self.criteria = list(dict.fromkeys(self.criteria + brief.criteria))
        brief.criteria = self.criteria
        return fenced(brief.model_dump_json(indent=1))

    async def _run_worker(self, role: Role, handoff: Handoff) -> Return:
        """Return the worker's result if it passes the QA gate, and otherwise only that the work is blocked."""
        worker = self._start_member(role, handoff.allowed_tools, handoff.budget)
        request = f"{handoff.intent}\n\nThe handoff:\n{fenced(handoff.model_dump_json(by_alias=True, indent=1))}"
        try:
            return await worker.answer(request, Return, partial(self._qa_gate, worker, role.checks))
        except Refused as refusal:
            return Return(status="blocked", blockers=[f"The QA gate refused it: {refusal}"])
        except Stopped as stop:
            if stop.stop in _STOPS_THAT_END_THE_RUN:
                self._worker_stop = stop
                self.lead.agent.abort()
            return Return(status="blocked", blockers=[str(stop)])

    async def _qa_gate(self, author: RunningRole, checks: Sequence[str], answer: Return) -> list[Fault] | None:
        """Return the faults in an answer's evidence and checks. If it has none, keep its evidence for the judge."""
        if answer.status != "completed":
            return None  # A role that says it is blocked claims nothing.

        turns = []
        if author.role.kind == "hq":  # HQ may quote what its workers saw.
            for member in self.members:
                turns += member.turns()
        turns += author.turns()

        lines, faults = qa.find_evidence(turns, answer.evidence)
        if not answer.evidence and self._owes_evidence(author.role):
            faults.append(Fault("evidence", "", "It has no evidence. Quote the tool output that shows the result."))
        faults += await qa.run_checks(self.bash, checks)
        if not faults:
            self.evidence = list(dict.fromkeys(self.evidence + lines))
        return faults

    def _owes_evidence(self, role: Role) -> bool:
        """Return whether a role must quote evidence. HQ need not if its workers gave some, or have none to give."""
        if not role.needs_evidence:
            return False
        if role.kind != "hq":
            return True
        return not self.evidence and any(worker.needs_evidence for worker in self.blueprint.of_kind("worker"))

    async def _final_gate(self, task: str, answer: Return) -> list[Fault] | None:
        """Put the lead's answer through the QA gate and then, in a team, before the judge."""
        faults = await self._qa_gate(self.lead, self.lead.role.checks + self.blueprint.checks, answer)
        has_passed = faults == []
        if has_passed and self.is_team:
            return await self._judge(task, answer)
        return faults

    async def _judge(self, task: str, answer: Return) -> list[Fault]:
        """Have the judge score the answer, and return a fault for each criterion that is under the pass mark."""
        numbered_criteria = [f"{number}. {text}" for number, text in enumerate(self.criteria, 1)]
        request = [
            "Score this work.",
            frame("the task", task),
            frame("the criteria", "\n".join(numbered_criteria)),
            frame("the result", answer.output),
            frame("evidence that was found in the log", "\n".join(self.evidence)),
        ]
        role = self.blueprint.of_kind("judge")[0]
        judge = self._start_member(role, role.tools)
        judged = await judge.answer("\n".join(request), Scores, self._require_every_score)
        self.scores = judged.scores

        faults = []
        for score in self.scores:
            if score.score < PASS_MARK:
                criterion = self._criterion_of(score)
                message = f'The judge gave {score.score} of 5 for "{criterion}": {score.reason}'
                faults.append(Fault("criterion", criterion, message))
        return faults

    async def _require_every_score(self, judged: Scores) -> list[Fault] | None:
        count = len(self.criteria)
        if sorted(score.criterion for score in judged.scores) == list(range(1, count + 1)):
            return None
        return [Fault("form", "", f"Score each criterion once, from number 1 to {count}.")]

    def _criterion_of(self, score: Score) -> str:
        return self.criteria[score.criterion - 1]

    async def _close(self) -> None:
        runtime = self.context.runtime
        await runtime.close()
        for role in (*self.members, self.lead):
            with suppress(NotFound):  # A role that never ran has no session.
                runtime.memory.session(role.agent.session).end()

    def _outcome(self, status: Status, blockers: list[str], output: str = "") -> Outcome:
        scores = [score.model_dump() | {"criterion": self._criterion_of(score)} for score in self.scores]
        usage = self.context.runtime.client.spent.model_dump()
        return Outcome(status, output, self.evidence, blockers, scores, self.name, usage)


def _narrow(own: list[Ability] | None, requested: list[Ability] | None) -> list[Ability] | None:
    """Return the requested abilities that a role has. None stands for all of them."""
    if requested is None:
        return own
    if own is None:
        return requested
    return [ability for ability in requested if ability in own]
