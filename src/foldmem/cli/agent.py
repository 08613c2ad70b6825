"""Commands that run an agent: `run`, `chat` and `workflow`. The agent extra is imported only when one of them runs."""

import asyncio
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from foldmem.cli.command import Call, UsageError, command
from foldmem.cli.flags import BUDGET, MainText, flag, number, positional, switch
from foldmem.cli.output import write
from foldmem.cli.stdin import read_piped_text
from foldmem.core.errors import FoldmemError
from foldmem.messages.text import fenced

if TYPE_CHECKING:
    from foldmem.agent import Result

AGENT_FLAGS = (
    flag("--model -m", "such as anthropic:claude-sonnet-5-5, or deepseek/deepseek-v4.1-flash on OpenRouter"),
    flag("--base-url", "any OpenAI-compatible chat endpoint", metavar="URL"),
    BUDGET,
    flag("--max-cost-usd", "stop once this is spent, summarisers and sub-agents included", type=float, metavar="USD"),
    flag("--memory-key", "the namespace", dest="namespace", metavar="NAME"),
    switch("--verbose -v", "show thinking, tool output, folds and costs"),
    switch("--dangerously-skip-permissions", "never ask; what is denied stays denied"),
)
SESSION_FLAGS = (
    flag("--session-id --session", "resume this session, or create it", dest="session", metavar="NAME"),
    number("--max-turns", "stop after so many replies", minimum=1),
)


@command(
    'foldmem run "fix the failing test" -m anthropic:claude-sonnet-5-5',
    MainText("prompt", "what to do (default: standard input, or go on with the session)", required=False),
    *AGENT_FLAGS,
    *SESSION_FLAGS,
    flag(
        "--file",
        "attach a text, an image or a PDF, or - for standard input; may be repeated",
        action="append",
        default=[],
    ),
    switch("--subprocess", "run the agent in a child process, over JSON-RPC"),
)
def run(call: Call) -> None:
    """Run an agent until it is done. With --json, print each event as a line."""
    from foldmem.cli.run_view import why_stopped

    prompt = _read_prompt(call)
    files = [name for name in call.file if name != "-"]
    if not prompt.strip() and not files and not call.session:
        raise UsageError("give a prompt. See: foldmem run --help")
    result = asyncio.run(_run_agent(call, prompt, files))
    if result.stop != "done":
        how_to_resume = _how_to_resume(call, "run", result.session, call.model)
        raise FoldmemError(f"{why_stopped(result.stop, result.error)} {how_to_resume}")
    knows_session = call.session or call.json or call.verbose
    if not knows_session:
        write(f"Session {result.session}", sys.stderr)


@command("foldmem chat -m deepseek/deepseek-v4.1-flash", *AGENT_FLAGS, *SESSION_FLAGS)
def chat(call: Call) -> None:
    """Talk with an agent. Ctrl-C stops a turn, and Ctrl-D leaves."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError("chat needs a terminal. From a script, use: foldmem run")
    import foldmem.agent  # noqa: F401  If the extra is missing, this import is the one that says how to install it.
    from foldmem.cli.chat import Chat

    options = agent_options(call) | {"max_turns": call.max_turns}
    conversation = Chat(call.memory, options, call.model, call.session, call.verbose)
    asyncio.run(conversation.talk())
    write(_how_to_resume(call, "chat", conversation.agent.session, conversation.agent.model))


@command(
    'foldmem workflow release.yaml "version 2.1"',
    positional("file", "the steps, in YAML, JSON or TOML"),
    MainText("input", "what stands for {input} in their prompts", required=False),
    *AGENT_FLAGS,
)
def workflow(call: Call) -> None:
    """Run steps in a row, each with its role and model. Run it again to resume at the step that failed."""
    from foldmem.agent import run_workflow
    from foldmem.cli.run_view import WorkflowView, approver, why_stopped

    on_event = None if call.json else WorkflowView(verbose=call.verbose).show_step_event
    steps = run_workflow(
        call.file,
        call.input or "",
        model=call.model,
        memory=call.memory,
        approve=approver(),
        on_event=on_event,
        **agent_options(call),
    )
    outcome = asyncio.run(steps)
    call.report(outcome._asdict() | {"usage": outcome.usage.model_dump()}, lines=[])
    if outcome.failed:
        reason = why_stopped(outcome.stop, outcome.error)
        raise FoldmemError(f"step {outcome.failed}: {reason} Run this again to resume there.")


def agent_options(call: Call) -> dict[str, Any]:
    """Return the keyword arguments for an agent that every command with AGENT_FLAGS passes on unchanged."""
    return {
        "base_url": call.base_url,
        "budget": call.budget,
        "max_cost_usd": call.max_cost_usd,
        "skip_permissions": call.dangerously_skip_permissions,
    }


async def _run_agent(call: Call, prompt: str, files: list[str]) -> "Result":
    """Run an agent, in this process or in a child, and show its events as they come."""
    from foldmem.agent import Agent, rpc
    from foldmem.cli.run_view import RunView, approver, on_interrupt, print_as_json

    options = agent_options(call) | {"model": call.model, "session": call.session, "max_turns": call.max_turns}
    on_event = print_as_json if call.json else RunView(verbose=call.verbose).show_event
    if call.subprocess:
        parameters = options | {"prompt": prompt, "files": files, "namespace": call.namespace}
        return await rpc.run_in_child(parameters, on_event, approver(), on_interrupt)
    agent = Agent(**options, memory=call.memory, approve=approver())
    agent.subscribe(on_event)
    on_interrupt(agent.abort)
    return await agent.run(prompt, files)


def _read_prompt(call: Call) -> str:
    """Return the prompt. Beside one, standard input is read only if asked for, as a script's pipe may never close."""
    if "-" in call.file:
        attached = fenced(read_piped_text(allow_empty=True))
        return f"{call.prompt or ''}\n\nStandard input:\n{attached}".lstrip()
    if call.prompt in (None, "-"):
        return read_piped_text(allow_empty=True)
    if not call.json and Path("/dev/stdin").is_fifo():
        write("Standard input was not read. To attach it, add: --file -", sys.stderr)
    return str(call.prompt)


def _how_to_resume(call: Call, command_name: str, session: str, model: str | None) -> str:
    """Say which command continues the session, with the same limits as this call."""
    flags = {
        "--session-id": session,
        "--model": model,
        "--namespace": call.namespace,
        "--base-url": call.base_url,
        "--budget": call.budget,
        "--max-cost-usd": call.max_cost_usd,
        "--max-turns": call.max_turns,
    }
    words = ["foldmem", command_name]
    for name, value in flags.items():
        if value is not None:
            words += [name, str(value)]
    return f"To go on: {shlex.join(words)}"
