"""Applying another store's records to this one. Sync, import and `namespaces merge` all use it."""
