"""Running an agent repo on foldmem's runtime, where its gates are code. It needs the `agent` extra."""

from foldmem.machine.extras import require

require("agent")
