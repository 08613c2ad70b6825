"""The tables that a server keeps about its callers."""

TABLES = ""
