"""A cache that keeps only what was stored last."""

import threading
from typing import Generic, TypeVar

T = TypeVar("T")


class Recent(Generic[T]):
    """The latest `limit` values, by key. Threads may share it."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._values: dict[str, T] = {}
        self._lock = threading.Lock()

    def get(self, key: str) -> T | None:
        """Return the value under this key, if it is still here."""
        return self._values.get(key)

    def put(self, key: str, value: T) -> None:
        """Store a value as the latest, and drop the oldest if there are too many."""
        with self._lock:
            self._values.pop(key, None)
            self._values[key] = value
            if len(self._values) > self._limit:
                del self._values[next(iter(self._values))]
