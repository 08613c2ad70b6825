"""The stated limits. Input past one is refused before any of it is stored."""

MB = 1 << 20

TURN_BYTES = 64 * MB
RECORD_BYTES = 256 * MB  # One line of JSON Lines or one JSON document. Escapes and base64 make a turn longer.
SOURCE_BYTES = MB  # A larger file is left out of the code index.
JSON_DEPTH = 100
NAME_CHARS = 200
LABEL_BYTES = 16_000  # A goal or a checkpoint's reason.
NOTE_BYTES = 280
FACT_BYTES = 2_000

# Together these keep the pins inside the smallest window.
PIN_BYTES = 4_000
PIN_COUNT = 400
LEAST_BUDGET = 2_000
MOST_BUDGET = 1_000_000_000

PAGE_BYTES = 20_000  # Hosts cut longer tool output.
