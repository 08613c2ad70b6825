"""Run a workflow: steps in a row, each an agent with its own role and model. A second run resumes where one failed.

The store is the only record of progress. A step's session is named `WORKFLOW-N/STEP-HASH`, where N counts the runs and
HASH covers what the step and those before it are asked. A step is done when its session has ended. A run is finished
when its last session has a checkpoint that says so.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Unpack

from foldmem.activity.person import is_prompt
from foldmem.agent.events import Event, Stop, Usage, Warned
from foldmem.agent.loop import Agent
from foldmem.agent.recorder import is_final_answer
from foldmem.agent.shared import Options, SharedState
from foldmem.agent.workflow_file import Step, Workflow, read_workflow
from foldmem.core.errors import BadInput, NotFound
from foldmem.core.ids import make_id
from foldmem.formats.memory_blocks import without_blocks
from foldmem.memory import Memory
from foldmem.messages.text import fenced

_EMPTY_ANSWER = "its answer was empty, and a later step needs it."
_FINISHED = "the workflow finished"  # The reason of the checkpoint that marks a finished run.
_HASH_CHARS = 8


class Outcome(NamedTuple):
    """How a workflow's run ended.

    `outputs` has the answer of each step that is done, by its name. `stop` is "done" if they all are. Otherwise
    `failed` names the step that stopped, and `stop` and `error` are as in its `Result`. `usage` covers this call.
    """

    outputs: dict[str, str]
    stop: Stop
    failed: str | None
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
    """Run a workflow's steps in order, until all are done or one stops. If its last run did not finish, resume that.

    Args:
        workflow: A YAML, JSON or TOML file, or a mapping, with `steps` and perhaps a `name`. A step has a `name`, and
            may have a `prompt`, `role`, `model`, `tools` and `max_turns`. In a prompt, {input} is `text`, {previous} is
            the last step's answer, and {NAME} is the answer of the earlier step with that name.
        text: The workflow's input.
        model: The model of each step that names none.
        on_event: A function to call with a step's name and each event of that step's agent.
        options: `memory`, `workspace`, `max_cost_usd` and the rest, as for `Agent`. The cost cap covers all the steps.

    Raises BadInput, before any step runs, if the workflow is malformed or a model's key is missing.
    """
    definition = read_workflow(workflow)
    shared = SharedState.from_options(options)
    if definition.needs_input and not text.strip():
        raise BadInput("this workflow has a prompt with {input}, and there is no input. Give it after the file.")
    for step in definition.steps:
        Agent(step.model or model, _shared=shared)  # A missing key should stop the first step, and not the last.

    keys = _step_keys(definition, text)
    run = _run_name(shared.memory, definition.name, first_step_key=keys[0])
    outputs: dict[str, str] = {}
    slot_values = {"input": text, "previous": text}
    for step, key in zip(definition.steps, keys, strict=True):
        session = f"{run}/{key}"
        answer = _stored_answer(shared.memory, session)
        if answer is None:
            agent = _agent_for(step, session, model, shared)
            if on_event:
                agent.subscribe(partial(on_event, step.name))
            result = await agent.run(_prompt_to_send(shared.memory, session, step.filled_prompt(slot_values)))
            if result.stop != "done":
                return Outcome(outputs, result.stop, step.name, result.error, shared.client.spent)
            if not result.text.strip() and definition.needs_answer_of(step.name):
                return Outcome(outputs, "faulted", step.name, _EMPTY_ANSWER, shared.client.spent)
            shared.memory.session(session).end()
            answer = result.text
        elif on_event:
            on_event(step.name, Warned(text=f"its answer is reused from {run}, which did not finish."))

        outputs[step.name] = answer
        slot_values[step.name] = f"\n{fenced(answer)}"  # In a code block, it never counts as the user's own words.
        slot_values["previous"] = slot_values[step.name]

    shared.memory.session(f"{run}/{keys[-1]}").checkpoint(_FINISHED)
    return Outcome(outputs, "done", None, None, shared.client.spent)


def _agent_for(step: Step, session: str, default_model: str | None, shared: SharedState) -> Agent:
    return Agent(
        step.model or default_model,
        instructions=step.role,
        session=session,
        max_turns=step.max_turns,
        only=step.tools,
        _shared=shared,
    )


def _step_keys(workflow: Workflow, text: str) -> list[str]:
    """Return `STEP-HASH` for each step.

    Each hash builds on the last, so an answer is reused only if the input, its step and all before it are unchanged.
    """
    keys = []
    running_hash = text
    for step in workflow.steps:
        running_hash = make_id("step", running_hash, step.name, step.role, step.prompt)
        keys.append(f"{step.name}-{running_hash[-_HASH_CHARS:]}")
    return keys


def _run_name(memory: Memory, workflow_name: str, first_step_key: str) -> str:
    """Return the name of the last run that began with this step, unless that finished. Otherwise name a new run."""
    sessions_by_run = defaultdict(list)
    for info in memory.sessions():
        run, _, _ = info.name.rpartition("/")
        sessions_by_run[run].append(info.name)

    last_matching = None
    number = 1
    while f"{workflow_name}-{number}" in sessions_by_run:
        run = f"{workflow_name}-{number}"
        if f"{run}/{first_step_key}" in sessions_by_run[run]:
            last_matching = run
        number += 1

    if last_matching and not _is_finished(memory, sessions_by_run[last_matching]):
        return last_matching
    return f"{workflow_name}-{number}"


def _is_finished(memory: Memory, sessions_of_run: Sequence[str]) -> bool:
    for session in sessions_of_run:
        if any(checkpoint.reason == _FINISHED for checkpoint in memory.session(session).checkpoints()):
            return True
    return False


def _stored_answer(memory: Memory, session: str) -> str | None:
    """Return the answer of the step in this session, or None if that step is not done."""
    try:
        found = memory.session(session)
    except NotFound:
        return None
    if found.info.state != "ended":
        return None
    last_turn = found.turns(1)[0]
    return without_blocks(last_turn.text).strip()


def _prompt_to_send(memory: Memory, session: str, prompt: str) -> str:
    """Return the step's prompt, or "" to have it go on if it was stopped while it worked on that very prompt."""
    if _is_in_progress(memory, session, prompt):
        return ""
    return prompt or "Begin."


def _is_in_progress(memory: Memory, session: str, prompt: str) -> bool:
    """Return whether this prompt was the session's last, and has no final answer yet."""
    try:
        turns = memory.session(session).turns()
    except NotFound:
        return False
    prompts = [turn.text for turn in turns if is_prompt(turn.message)]
    if not prompts or prompts[-1] != prompt:
        return False
    return not is_final_answer(turns[-1])
