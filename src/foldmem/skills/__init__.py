"""Learning skills from sessions that went well, and choosing skills for a task."""
