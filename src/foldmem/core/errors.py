"""The errors that foldmem raises on purpose. Each message names the cause and the way out."""


class FoldmemError(Exception):
    """The base class of every error that foldmem raises on purpose. Its message is fit to show to a user."""


class BadInput(FoldmemError, ValueError):
    """A value, file or setting cannot be used. Nothing was changed."""


class NotFound(FoldmemError, LookupError):
    """A session, handle, record or namespace does not exist."""


class StoreError(FoldmemError):
    """The database is locked, full, damaged, read-only or closed, or was written by a newer foldmem."""
