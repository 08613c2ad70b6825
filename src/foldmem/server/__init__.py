"""The HTTP API and the dashboard. They need the `server` extra."""

from foldmem.machine.extras import require

require("server")
