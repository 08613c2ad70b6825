"""Workflows: steps in a row, each an agent with its own role and model. A second run resumes where one failed."""

import re
import tomllib
from collections.abc import Callable, Mapping
from functools import partial
from itertools import accumulate, count, pairwise, takewhile
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import yaml
from pydantic import BaseModel, Field, ValidationError, model_validator

from foldmem.agent.events import Event, Stop, Usage, Warned
from foldmem.agent.loop import Agent
from foldmem.agent.shared import Crew, Options
from foldmem.core.errors import BadInput, NotFound
from foldmem.core.ids import make_id
from foldmem.formats.memory_blocks import without_blocks
from foldmem.messages.text import fenced

_EMPTY = "its answer was empty, and a later step needs it."
_FINISHED = "the workflow finished"
_SLOT = r"(?<!\$)\{(\{[\w-]+\}|[\w-]+)\}"  # ${NAME} is a shell's.


class Step(BaseModel, extra="forbid"):
    """Nothing here can widen permissions: `tools` only narrows them."""

    name: str = Field(pattern=r"^[\w-]{1,40}$")
    prompt: str = "{previous}"
    role: str = ""
    model: str | None = None
    tools: list[str] | None = None
    max_turns: int | None = Field(None, ge=1)


class Workflow(BaseModel, extra="forbid"):
    name: str = Field("workflow", pattern=r"^[\w -]{1,60}$")
    steps: list[Step] = Field(min_length=1)

    @model_validator(mode="after")
    def _names_differ(self) -> "Workflow":
        if len({"input", "previous", *(step.name for step in self.steps)}) != len(self.steps) + 2:
            raise ValueError("each step needs a name of its own, other than input and previous")
        return self

    @model_validator(mode="after")
    def _slots_are_known(self) -> "Workflow":
        known = ["input", "previous"]
        for step in self.steps:
            if unknown := [name for name in re.findall(_SLOT, step.prompt) if name not in known and name[0] != "{"]:
                raise ValueError(
                    f"{{{unknown[0]}}} in the prompt of {step.name} is not one of {', '.join(known)}."
                    " To send it as it is, double its braces"
                )
            known.append(step.name)
        return self


class Outcome(NamedTuple):
    outputs: dict[str, str]  # By step, for those that are done.
    stop: Stop
    failed: str | None  # The step to resume at.
    error: str | None
    usage: Usage


async def run_workflow(
    workflow: str | Path | Mapping[str, Any],
    text: str = "",
    *,
    model: str | None = None,
    on_event: Callable[[str, Event], object] | None = None,
    **options: Unpack[Options],
) -> Outcome:
    """In a prompt, {input} is `text`, {previous} the last step's answer, and {NAME} that of any earlier step."""
    plan, crew, outputs = _read(workflow), Crew.of(options), dict[str, str]()
    if not text.strip() and any("input" in re.findall(_SLOT, step.prompt) for step in plan.steps):
        raise BadInput("this workflow has a prompt with {input}, and there is no input. Give it after the file.")
    for step in plan.steps:  # A missing key should stop the first step, not the last.
        Agent(step.model or model, _crew=crew)
    # A step's answer is reused only if it and all before it were asked the same.
    asked_so_far = accumulate(plan.steps, lambda key, s: make_id("step", key, s.name, s.role, s.prompt), initial=text)
    names = {step.name: f"{step.name}-{key[-8:]}" for step, key in zip(plan.steps, list(asked_so_far)[1:], strict=True)}
    run = _run_for(crew, plan.name, names[plan.steps[0].name])
    slots = {"input": text, "previous": text}
    for step in plan.steps:
        if (output := _answer(crew, name := f"{run}/{names[step.name]}")) is None:
            agent = Agent(
                step.model or model,
                instructions=step.role,
                session=name,
                max_turns=step.max_turns,
                only=step.tools,
                _crew=crew,
            )
            if on_event:
                agent.subscribe(partial(on_event, step.name))
            asked = re.sub(_SLOT, lambda found: slots.get(found[1], found[1]), step.prompt)
            result = await agent.run("" if _is_under_way(crew, name, asked) else asked or "Begin.")
            if result.stop != "done":
                return Outcome(outputs, result.stop, step.name, result.error, crew.asker.spent)
            if not result.text.strip() and _is_awaited(plan, step.name):
                return Outcome(outputs, "faulted", step.name, _EMPTY, crew.asker.spent)
            crew.memory.session(name).end()
            output = result.text
        elif on_event:
            on_event(step.name, Warned(text=f"its answer is reused from {run}, which did not finish."))
        outputs[step.name] = output
        slots[step.name] = slots["previous"] = f"\n{fenced(output)}"  # So that it never counts as the user's words.
    crew.memory.session(name).checkpoint(_FINISHED)
    return Outcome(outputs, "done", None, None, crew.asker.spent)


def _read(workflow: str | Path | Mapping[str, Any]) -> Workflow:
    where = "the workflow" if isinstance(workflow, Mapping) else workflow
    try:
        if isinstance(workflow, Mapping):
            return Workflow.model_validate(workflow)
        text = Path(workflow).read_text("utf-8-sig")
        return Workflow.model_validate(
            (tomllib.loads if str(workflow).lower().endswith(".toml") else yaml.safe_load)(text)
        )
    except ValidationError as error:
        first = error.errors()[0]
        raise BadInput(
            f"{where}: {'.'.join(map(str, first['loc'])) or 'steps'}: {first['msg'].removeprefix('Value error, ')}."
        ) from None
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise BadInput(f"{where} cannot be read: {' '.join(str(error).split())}") from None


def _is_awaited(plan: Workflow, name: str) -> bool:
    """Whether a later step's prompt holds that step's answer."""
    return any(
        slot == name or (slot, before.name) == ("previous", name)
        for before, step in pairwise(plan.steps)
        for slot in re.findall(_SLOT, step.prompt)
    )


def _run_for(crew: Crew, workflow: str, first_step: str) -> str:
    """The last run that began with this step, unless it finished. Otherwise a new one."""
    runs: dict[str, list[str]] = {}
    for info in crew.memory.sessions():
        runs.setdefault(info.name.rpartition("/")[0], []).append(info.name)
    numbered = (f"{workflow}-{number}" for number in count(1))
    earlier = list(takewhile(runs.__contains__, numbered))
    for run in [each for each in earlier if f"{each}/{first_step}" in runs[each]][-1:]:
        reasons = (saved.reason for name in runs[run] for saved in crew.memory.session(name).checkpoints())
        if _FINISHED not in reasons:
            return run
    return f"{workflow}-{len(earlier) + 1}"


def _answer(crew: Crew, session: str) -> str | None:
    """A step is done when its session has ended."""
    try:
        found = crew.memory.session(session)
    except NotFound:
        return None
    return without_blocks(found.turns(1)[0].text).strip() if found.info.state == "ended" else None


def _is_under_way(crew: Crew, session: str, asked: str) -> bool:
    """It was asked just this, and has yet to answer."""
    try:
        said = crew.memory.session(session).turns()
    except NotFound:
        return False
    requests = [turn.text for turn in said if turn.role == "user"]
    return requests[-1:] == [asked] and (said[-1].role != "assistant" or bool(said[-1].tool_calls))
