"""Readers of the transcripts that Claude Code, Codex, Gemini CLI and opencode keep. They never write."""
