"""Whether an agent is running this command, as far as its host's variables tell."""

import os

_MARKS = {
    "CLAUDECODE": "claude-code",
    "CODEX_THREAD_ID": "codex",
    "CODEX_SANDBOX": "codex",
    "FOLDMEM_AGENT": "foldmem's agent",
    "GEMINI_CLI": "gemini",
    "OPENCODE": "opencode",
    "FOLDMEM_HOST_SESSION": "opencode",
}
_SESSIONS = ("CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "FOLDMEM_HOST_SESSION")


def calling_session() -> str | None:
    return next(filter(None, map(os.environ.get, _SESSIONS)), None)


def calling_agent() -> str | None:
    return next((host for name, host in _MARKS.items() if os.environ.get(name)), None)
