"""Learning from the log: what worked, and the skills in it."""
