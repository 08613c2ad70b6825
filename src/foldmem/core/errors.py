"""The errors that foldmem raises on purpose. Each message names the cause and the way out."""


class FoldmemError(Exception):
    """The base of them all."""


class BadInput(FoldmemError, ValueError):
    """A value, file or setting that cannot be used. Nothing was changed."""


class NotFound(FoldmemError, LookupError):
    """A session, handle, pin or namespace that does not exist."""


class StoreError(FoldmemError):
    """The database is locked, full, damaged, read-only or too new."""
