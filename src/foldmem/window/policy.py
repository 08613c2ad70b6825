"""How large a window may be, and when and how far it folds."""

from typing import NamedTuple


class Policy(NamedTuple):
    budget: int
    clip_chars: int = 12_000
    most_turns: int | None = None
    fold_at: float = 0.8
    fold_to: float = 0.5
    keep: int = 1  # So many recent steps stay through an automatic fold.

    def trigger(self, landed: int = 0) -> int:
        """The size past which to fold. If the last fold `landed` high, the next waits for a big step."""
        step = (self.fold_at - self.fold_to) * self.budget
        return int(min(self.budget, max(self.fold_at * self.budget, landed + step)))
