"""Run an agent repo on foldmem's own runtime, where code enforces its gates. This needs the `agent` extra."""

from foldmem.machine.extras import require

require("agent")
