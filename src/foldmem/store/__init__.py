"""All of the SQL: a module for each kind of record, over one interface to SQLite and PostgreSQL."""
