"""Reading Claude Code's transcripts and memory files."""
