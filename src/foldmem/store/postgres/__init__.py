"""The parts of the store that are particular to PostgreSQL. They need the `server` extra."""
