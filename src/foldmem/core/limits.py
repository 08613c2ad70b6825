"""The documented limits on sizes. Input past one is refused before any of it is stored."""

MB = 1024 * 1024

TURN_BYTES = 64 * MB  # A turn, with its attachments.
RECORD_BYTES = 256 * MB  # One line of JSON Lines or one JSON document. Escapes and base64 make a turn longer.
MCP_LINE_BYTES = 16 * MB  # One message to `foldmem mcp`.
SOURCE_FILE_BYTES = MB  # A source file. A larger one is left out of the code index.
JSON_DEPTH = 100
NAME_CHARS = 200  # The name of a session or a namespace.
LABEL_BYTES = 16_000  # A goal, a reason, a task, an error or the master context.
NOTE_BYTES = 280  # A note, or a summary of notes.
FACT_BYTES = 2_000

# A window's budget, in tokens.
MIN_BUDGET = 2_000
MAX_BUDGET = 1_000_000_000

# All of a namespace's pins together. These keep the pins inside the smallest window.
PIN_BYTES = 4_000
PIN_COUNT = 400

# What an import or a sync writes in one transaction, for which other writers wait. A message costs its bytes too.
BATCH_COST = MB
RECORD_COST = 2_000
FACT_COST = 10_000  # It is compared with the facts that are near it.

HOOK_TEXT_BYTES = 8_200  # What a hook tells a model. Hosts cut its output at 10,000.
PAGE_BYTES = 20_000  # One page of output. Hosts cut tool output that is longer.
