"""Reading Codex's rollouts."""
