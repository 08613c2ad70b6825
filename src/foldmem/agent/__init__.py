"""An agent that never runs out of context, with its tools, events and workflows. It needs the `agent` extra."""

from foldmem.machine.extras import require

require("agent")

from foldmem.agent import events  # noqa: E402
from foldmem.agent.events import Result, Snapshot  # noqa: E402
from foldmem.agent.loop import Agent  # noqa: E402
from foldmem.agent.workflow import run_workflow  # noqa: E402

__all__ = ["Agent", "Result", "Snapshot", "events", "run_workflow"]
