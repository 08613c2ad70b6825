"""The HTTP API and the dashboard. Importing this package needs the `server` extra."""

from foldmem.machine.extras import require

require("server")
