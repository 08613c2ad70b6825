"""The callback by which a long operation reports how far it has come."""

from collections.abc import Callable

Progress = Callable[[int, int], None]  # Called with how much is done, and how much there is in all.
