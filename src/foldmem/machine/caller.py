"""Telling from environment variables whether an agent is running this command, and in which session."""

import os

_AGENTS_BY_VARIABLE = {
    "CLAUDECODE": "claude-code",
    "CODEX_THREAD_ID": "codex",
    "CODEX_SANDBOX": "codex",
    "FOLDMEM_AGENT": "foldmem's agent",
    "GEMINI_CLI": "gemini",
    "OPENCODE": "opencode",
    "FOLDMEM_HOST_SESSION": "opencode",
    "QWEN_CODE": "qwen",
    "COPILOT_CLI": "copilot",
    "PI_CODING_AGENT": "pi",
}
_SESSION_VARIABLES = (
    "CLAUDE_CODE_SESSION_ID",
    "CODEX_THREAD_ID",
    "FOLDMEM_HOST_SESSION",  # Our plugin sets it in opencode 1.
    "OPENCODE_SESSION_ID",
    "QWEN_CODE_SESSION_ID",
    "COPILOT_AGENT_SESSION_ID",
    "PI_SESSION_ID",
)


def calling_session() -> str | None:
    """Return the id of the host's session that is running this command, if the host tells it."""
    for variable in _SESSION_VARIABLES:
        if os.environ.get(variable):
            return os.environ[variable]
    return None


def calling_agent() -> str | None:
    """Return the name of the agent that is running this command, or None if there is no sign of one."""
    for variable, agent in _AGENTS_BY_VARIABLE.items():
        if os.environ.get(variable):
            return agent
    return None
