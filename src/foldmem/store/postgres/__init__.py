"""What is particular to PostgreSQL. It needs the `server` extra."""
