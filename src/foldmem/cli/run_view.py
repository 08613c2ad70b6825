"""Showing a run as it happens, and asking the user before a tool runs."""

import re
import signal
import sys
from typing import TYPE_CHECKING

from foldmem.agent import events
from foldmem.agent.permissions import Approver
from foldmem.cli.output import escape_controls, write
from foldmem.core.text import one_line, to_json
from foldmem.formats.memory_blocks import without_blocks

if TYPE_CHECKING:
    from foldmem.builder.running.roles import Verdict

_STOPS = {
    "max_turns": "it reached --max-turns.",
    "max_cost": "it reached --max-cost-usd.",
    "looping": "it was making the same calls over and over.",
    "aborted": "interrupted.",
    "output_limit": "the reply was cut at the model's limit. Raise the max_output setting.",
    "refused": "the provider refused to answer.",
}
_MAY_OPEN_A_BLOCK = r"(?im)<memory_update|^#+ *memory events|<[a-z_]*\Z|^#+ *[a-z ]{0,13}\Z"


class Watcher:
    """Replies go to standard output, and all else to standard error."""

    def __init__(self, *, as_json: bool, verbose: bool) -> None:
        self.as_json, self.verbose = as_json, verbose
        self.reply = self.printed = ""

    def __call__(self, event: events.Event) -> None:
        if self.as_json:
            return write(to_json(event.model_dump()))
        match event:
            case events.TextDelta():
                self.reply += event.text
                if sys.stdout.isatty():  # A pipe cannot take back half a reply that is then retried.
                    held = re.search(_MAY_OPEN_A_BLOCK, self.reply)
                    self.show(self.reply[: held.start()] if held else self.reply)
            case events.Stored(role="assistant"):
                self.show(without_blocks(self.reply).rstrip())
                self.end_reply()
            case events.Retrying() | events.Result():
                self.end_reply()
        if remark := self.remark(event):
            write(remark, sys.stderr, end="" if isinstance(event, events.ThinkingDelta) else "\n")
        return None

    def show(self, text: str) -> None:
        """All of the reply that can be shown so far."""
        if len(text) > len(self.printed):
            write(text[len(self.printed) :], end="")
            self.printed = text

    def end_reply(self) -> None:
        write("", end="\n" * bool(self.printed))
        self.reply = self.printed = ""

    def remark(self, event: events.Event) -> str | None:
        match event:
            case events.ToolStarted():
                return f"→ {one_line(f'{event.name} {to_json(event.input)}', 160)}"
            case events.ToolFinished() if event.is_error or self.verbose:
                return f"  {one_line(event.output, 300)}"
            case events.Retrying():
                return f"Trying again{f' in {event.seconds:.1f} s' * bool(event.seconds)}: {event.reason}"
            case events.Warned():
                return f"foldmem: {event.text}"
            case events.ThinkingDelta() if self.verbose:
                return event.text
            case events.Folded() if self.verbose:
                return f"Folded to {event.tokens:,} tokens."
            case events.Spent() if self.verbose:
                return f"{event.model}: {spent(event.usage)}"
            case events.Result() if self.verbose:
                return (
                    f"Session {event.session}: {spent(event.usage)} in this run, {spent(event.session_usage)} in all."
                )
        return None


class RoleWatcher(Watcher):
    """For an agent repo. A reply is not shown, since it has yet to pass the gates."""

    def __init__(self, *, verbose: bool) -> None:
        super().__init__(as_json=False, verbose=verbose)

    def tell(self, role: str, event: "events.Event | Verdict") -> None:
        if isinstance(event, tuple):
            faults = (f"  {one_line(fault, 300)}" for fault in event.faults)
            write("\n".join([f"{role}: {event.verdict} the gate", *faults]), sys.stderr)
        elif isinstance(event, events.ThinkingDelta):
            self(event)
        elif remark := self.remark(event):
            write(f"{role}: {remark}", sys.stderr)


def spent(usage: events.Usage) -> str:
    cost = "price unknown" if usage.cost_usd is None else f"${usage.cost_usd:.4f}"
    return f"{usage.input:,} tokens in, {usage.output:,} out, {cost}"


def why_stopped(stop: events.Stop, error: str | None) -> str:
    return error or f"stopped ({stop}): {_STOPS[stop]}"


def approver() -> Approver | None:
    """None without a terminal, where to ask is to deny."""
    always: set[str] = set()

    async def approve(tool: str, given: object) -> bool:
        from prompt_toolkit import PromptSession
        from prompt_toolkit.output import create_output

        if tool in always:
            return True
        shown = (f"  {key}: {value}" for key, value in given.items()) if isinstance(given, dict) else ()
        write(escape_controls("\n".join([f"{tool} wants to run:", *shown])), sys.stderr)
        asking = PromptSession[str](output=create_output(sys.stderr), interrupt_exception=EOFError)
        question = f"Allow? [y]es, [N]o, [a]lways for {tool}: "
        try:
            answer = (await asking.prompt_async(question, handle_sigint=False)).strip().lower()
        except EOFError:
            signal.raise_signal(signal.SIGINT)  # Ctrl-C here stops the turn, as it does anywhere else.
            return False
        always.update([tool] * (answer in ("a", "always")))
        return answer in ("y", "yes", "a", "always")

    return approve if sys.stdin.isatty() and sys.stderr.isatty() else None
