"""Finding text again: analysis, the index and ranking."""
