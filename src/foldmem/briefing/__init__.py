"""What a model is told without asking: the brief, recovery after a compaction, and recall on a prompt."""
