"""Claude Code, Codex, Gemini CLI and opencode: installing into them, their hooks, and MCP."""
