"""An agent's run at the terminal: showing its events, asking before a tool runs, and stopping it at Ctrl-C."""

import asyncio
import re
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from foldmem.agent import events
from foldmem.agent.permissions import Approver
from foldmem.cli.output import escape_controls, write
from foldmem.core.text import counted, one_line, to_json
from foldmem.formats.memory_blocks import without_blocks

if TYPE_CHECKING:
    from foldmem.builder.running.roles import Verdict

_TOOL_CALL_BYTES = 160  # How much of a tool's name and input is shown.
_DETAIL_BYTES = 300  # How much of a tool's output, or of a fault that a gate found, is shown.

_STOP_REASONS = {
    "max_turns": "it reached --max-turns.",
    "max_cost": "it reached --max-cost-usd.",
    "looping": "it was making the same calls over and over.",
    "aborted": "interrupted.",
    "output_limit": "the reply was cut at the model's limit. Raise the max_output setting.",
    "refused": "the provider refused to answer.",
}

# A reply may hold blocks that are meant for memory and not for the user. This matches a block's opening tag or heading,
# or, at the end of the text so far, what may yet become one.
_MEMORY_BLOCK_START = r"(?im)<memory_update|^#+ *memory events|<[a-z_]*\Z|^#+ *[a-z ]{0,13}\Z"


class RunView:
    """Shows a run as it happens. Replies go to standard output, and all else to standard error."""

    def __init__(self, *, verbose: bool) -> None:
        self._verbose = verbose
        self._reply = ""  # As much of the current reply as has arrived.
        self._printed = ""  # As much of it as has been printed.

    def show_event(self, event: events.Event) -> None:
        """Print whatever the user should see of one event."""
        match event:
            case events.TextDelta():
                self._reply += event.text
                if sys.stdout.isatty():  # A pipe cannot take back half a reply that is then retried.
                    self._show_reply(_before_memory_block(self._reply))
            case events.ThinkingDelta() if self._verbose:
                write(event.text, sys.stderr, end="")
            case events.Stored(role="assistant"):
                self._show_reply(without_blocks(self._reply).rstrip())
                self._end_reply()
            case events.Retrying() | events.Result():
                self._end_reply()
        line = self._status_line(event)
        if line:
            write(line, sys.stderr)
        if isinstance(event, events.Result) and event.denied:
            write(_denial_warning(event.denied), sys.stderr)

    def _show_reply(self, text: str) -> None:
        """Bring the screen up to date with `text`, which is all of the reply that can be shown so far."""
        if len(text) > len(self._printed):
            write(text[len(self._printed) :], end="")
            self._printed = text

    def _end_reply(self) -> None:
        if self._printed:
            write("")
        self._reply = ""
        self._printed = ""

    def _status_line(self, event: events.Event) -> str | None:
        """Return the line that reports an event, or None if it needs none."""
        match event:
            case events.ToolStarted():
                tool_call = f"{event.name} {to_json(event.input)}"
                return f"→ {one_line(tool_call, _TOOL_CALL_BYTES)}"
            case events.ToolFinished() if event.is_error or self._verbose:
                return f"  {one_line(event.output, _DETAIL_BYTES)}"
            case events.Retrying() if event.seconds:
                return f"Trying again in {event.seconds:.1f} s: {event.reason}"
            case events.Retrying():
                return f"Trying again: {event.reason}"
            case events.Warned():
                return f"foldmem: {event.text}"
            case events.Folded() if self._verbose:
                return f"Folded to {event.tokens:,} tokens."
            case events.Spent() if self._verbose:
                return f"{event.model}: {describe_usage(event.usage)}"
            case events.Result() if self._verbose:
                this_run = describe_usage(event.usage)
                in_all = describe_usage(event.session_usage)
                return f"Session {event.session}: {this_run} in this run, {in_all} in all."
        return None


class WorkflowView(RunView):
    """Shows a workflow's runs, with a heading for each step."""

    def __init__(self, *, verbose: bool) -> None:
        super().__init__(verbose=verbose)
        self._started_steps: set[str] = set()

    def show_step_event(self, step: str, event: events.Event) -> None:
        """Print an event, after the step's name if it is that step's first."""
        if step not in self._started_steps:
            self._started_steps.add(step)
            write(f"Step {step}", sys.stderr)
        self.show_event(event)


class TeamView(RunView):
    """Shows the run of an agent repo's roles. Replies are not shown, since they have yet to pass the repo's gates."""

    def show_role_event(self, role: str, event: "events.Event | Verdict") -> None:
        """Print an event, or a gate's verdict with its faults, after the name of the role that it belongs to."""
        if isinstance(event, tuple):  # A verdict. Importing its class would load the builder into every run.
            write(f"{role}: {event.verdict} the gate", sys.stderr)
            for fault in event.faults:
                write(f"  {one_line(fault, _DETAIL_BYTES)}", sys.stderr)
        elif isinstance(event, events.ThinkingDelta):
            self.show_event(event)
        elif line := self._status_line(event):
            write(f"{role}: {line}", sys.stderr)


def print_as_json(event: events.Event) -> None:
    """Print an event as one line of JSON."""
    write(to_json(event.model_dump()))


def describe_usage(usage: events.Usage) -> str:
    """Return the tokens that went in and out, and their cost."""
    cost = "price unknown" if usage.cost_usd is None else f"${usage.cost_usd:.4f}"
    return f"{usage.input:,} tokens in, {usage.output:,} out, {cost}"


def why_stopped(stop: events.Stop, error: str | None) -> str:
    """Say why a run stopped before it was done."""
    return error or f"stopped ({stop}): {_STOP_REASONS[stop]}"


def on_interrupt(action: Callable[[], None]) -> None:
    """Have Ctrl-C call `action` in the running event loop. On Windows, or off the main thread, do nothing."""
    with suppress(NotImplementedError, ValueError, RuntimeError):
        asyncio.get_running_loop().add_signal_handler(signal.SIGINT, action)


def approver() -> Approver | None:
    """Return a function that asks the user whether a tool may run. Without a terminal, return None, which denies."""
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        return None
    always_allowed: set[str] = set()

    async def approve(tool: str, arguments: object) -> bool:
        if tool in always_allowed:
            return True
        answer = await _ask_about_tool(tool, arguments)
        if answer in ("a", "always"):
            always_allowed.add(tool)
            return True
        return answer in ("y", "yes")

    return approve


async def _ask_about_tool(tool: str, arguments: object) -> str:
    """Show a tool's call, and return the user's answer in lower case."""
    from prompt_toolkit import PromptSession
    from prompt_toolkit.output import create_output

    lines = [f"{tool} wants to run:"]
    if isinstance(arguments, dict):
        lines += [f"  {key}: {value}" for key, value in arguments.items()]
    write(escape_controls("\n".join(lines)), sys.stderr)

    prompt = PromptSession[str](output=create_output(sys.stderr), interrupt_exception=EOFError)
    try:
        answer = await prompt.prompt_async(f"Allow? [y]es, [N]o, [a]lways for {tool}: ", handle_sigint=False)
    except EOFError:
        signal.raise_signal(signal.SIGINT)  # Ctrl-C here stops the turn, as it does anywhere else.
        return "no"
    return answer.strip().lower()


def _denial_warning(denied: list[str]) -> str:
    tools = ", ".join(dict.fromkeys(denied))
    return (
        f"foldmem: the work may not be done: {counted(len(denied), 'call')} of {tools} did not get permission."
        " See the allow_tools and deny_tools settings."
    )


def _before_memory_block(reply: str) -> str:
    """Return the reply up to anything that starts a memory block, or may turn out to."""
    start = re.search(_MEMORY_BLOCK_START, reply)
    return reply[: start.start()] if start else reply
