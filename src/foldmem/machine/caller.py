"""Whether an agent is running this command, as far as its host's variables tell."""

import os

_MARKS = {
    "CLAUDECODE": "claude-code",
    "CODEX_THREAD_ID": "codex",
    "CODEX_SANDBOX": "codex",
    "GEMINI_CLI": "gemini",
    "OPENCODE": "opencode",
}


def calling_agent() -> str | None:
    return next((host for name, host in _MARKS.items() if os.environ.get(name)), None)
