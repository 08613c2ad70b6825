"""Running an agent: `run`, `chat` and `workflow`. The extra is imported only when one of them runs."""

import asyncio
import shlex
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from foldmem.cli.command import Call, UsageError, command
from foldmem.cli.flags import BUDGET, MainText, flag, number, switch
from foldmem.cli.output import as_json, write
from foldmem.cli.stdin import read_piped_text
from foldmem.core.errors import FoldmemError
from foldmem.messages.text import fenced

COMMON = (
    flag("--model -m", "such as anthropic:claude-sonnet-5-5, or deepseek/deepseek-chat on OpenRouter"),
    flag("--base-url", "any OpenAI-compatible chat endpoint", metavar="URL"),
    BUDGET,
    flag("--max-cost-usd", "stop once this is spent, summarisers and sub-agents included", type=float, metavar="USD"),
    flag("--memory-key", "the namespace", dest="namespace", metavar="NAME"),
    switch("--verbose -v", "show thinking, tool output, folds and costs"),
    switch("--dangerously-skip-permissions", "never ask; what is denied stays denied"),
)
OF_SESSION = (
    flag("--session-id --session", "resume this session, or create it", dest="session", metavar="NAME"),
    number("--max-turns", "stop after so many replies", 1),
)


@command(
    'foldmem run "fix the failing test" -m anthropic:claude-sonnet-5-5',
    MainText("prompt", "what to do (default: standard input, or go on with the session)", required=False),
    *COMMON,
    *OF_SESSION,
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
    from foldmem.agent import Agent, Result, rpc
    from foldmem.cli.run_view import Watcher, approver, why_stopped

    text, files = _prompt(call), [name for name in call.file if name != "-"]
    if not (text.strip() or call.session or files):
        raise UsageError("give a prompt. See: foldmem run --help")
    given = options(call) | {"model": call.model, "session": call.session, "max_turns": call.max_turns}
    watcher = Watcher(as_json=call.json, verbose=call.verbose)

    async def main() -> Result:
        if call.subprocess:
            parameters = given | {"prompt": text, "files": files, "namespace": call.namespace}
            return await rpc.run_in_child(parameters, watcher, approver(), on_interrupt)
        agent = Agent(**given, memory=call.memory, approve=approver())
        agent.subscribe(watcher)
        on_interrupt(agent.abort)
        return await agent.run(text, files)

    if (result := asyncio.run(main())).stop != "done":
        again = _again(call, "run", result.session, call.model)
        raise FoldmemError(f"{why_stopped(result.stop, result.error)} {again}")
    if not (call.session or call.json or call.verbose):
        write(f"Session {result.session}", sys.stderr)


@command("foldmem chat -m deepseek/deepseek-chat", *COMMON, *OF_SESSION)
def chat(call: Call) -> None:
    """Talk with an agent. Ctrl-C stops a turn, and Ctrl-D leaves."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError("chat needs a terminal. From a script, use: foldmem run")
    import foldmem.agent  # noqa: F401  It says how to install the extra.
    from foldmem.cli.chat import Chat

    talking = Chat(call.memory, options(call) | {"max_turns": call.max_turns}, call.model, call.session, call.verbose)
    asyncio.run(talking.talk())
    write(_again(call, "chat", talking.agent.session, talking.agent.model))


@command(
    'foldmem workflow release.yaml "version 2.1"',
    flag("file", "the steps, in YAML, JSON or TOML", metavar="FILE"),
    MainText("input", "what stands for {input} in their prompts", required=False),
    *COMMON,
)
def workflow(call: Call) -> None:
    """Run steps in a row, each with its role and model. Run it again to resume at the step that failed."""
    from foldmem.agent import events, run_workflow
    from foldmem.cli.run_view import Watcher, approver, why_stopped

    watcher, begun = Watcher(as_json=False, verbose=call.verbose), set[str]()

    def watch(step: str, event: events.Event) -> None:
        if step not in begun:
            begun.add(step)
            write(f"Step {step}", sys.stderr)
        watcher(event)

    given: dict[str, Any] = options(call) | {
        "memory": call.memory,
        "approve": approver(),
        "on_event": None if call.json else watch,
    }
    outcome = asyncio.run(run_workflow(call.file, call.input or "", model=call.model, **given))
    if call.json:
        write(as_json(outcome._asdict() | {"usage": outcome.usage.model_dump()}))
    if outcome.failed:
        raise FoldmemError(
            f"step {outcome.failed}: {why_stopped(outcome.stop, outcome.error)} Run this again to resume there."
        )


def options(call: Call) -> dict[str, Any]:
    given = {name: getattr(call, name) for name in ("base_url", "budget", "max_cost_usd")}
    return given | {"skip_permissions": call.dangerously_skip_permissions}


def _prompt(call: Call) -> str:
    """Beside a prompt, standard input is read only when asked for: a script's pipe may never close."""
    if "-" in call.file:
        return f"{call.prompt or ''}\n\nStandard input:\n{fenced(read_piped_text(allow_empty=True))}".lstrip()
    if call.prompt in (None, "-"):
        return read_piped_text(allow_empty=True)
    if not call.json and Path("/dev/stdin").is_fifo():
        write("Standard input was not read. To attach it, add: --file -", sys.stderr)
    return str(call.prompt)


def _again(call: Call, name: str, session: str, model: str | None) -> str:
    """A command that keeps the limits which this one had."""
    kept = {key: getattr(call, key) for key in ("namespace", "base_url", "budget", "max_cost_usd", "max_turns")}
    words = ["--session-id", session]
    for key, value in {"model": model, **kept}.items():
        words += [] if value is None else [f"--{key.replace('_', '-')}", str(value)]
    return f"To go on: foldmem {name} {shlex.join(words)}"


def on_interrupt(action: Callable[[], None]) -> None:
    with suppress(NotImplementedError, ValueError, RuntimeError):  # Windows, or not the main thread.
        asyncio.get_running_loop().add_signal_handler(signal.SIGINT, action)
