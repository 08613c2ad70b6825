"""The parts of the store that are particular to SQLite."""
