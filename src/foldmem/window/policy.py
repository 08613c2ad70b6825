"""The policy for a window: how large it may be, and when and how far it folds."""

from typing import NamedTuple

from foldmem.core.tokens import TokenCounter

LEEWAY_SHARE = 1 / 3  # Of the way from a fold's aim to its trigger.


class Policy(NamedTuple):
    """The limits of one window. Their values, and their defaults, come from the settings."""

    budget: int  # The window never has more tokens than this.
    clip_chars: int  # A longer turn shows only its head and its tail.
    max_turns: int | None  # The window also folds when it holds more turns than this.
    fold_at: float  # The window folds when it passes this share of the budget.
    fold_to: float  # A fold aims for this share of the budget.
    keep_steps: int  # This many recent steps stay through an automatic fold.
    counter: TokenCounter = TokenCounter()
    unseen: int = 0  # Tokens that the provider counts in each request, and that are not in the window.

    def unseen_beside(self, fixed: int) -> int:
        """Return the tokens to keep free for what is unseen, in a window whose pins, prompt and tools take `fixed`.

        It is at most half of what those leave, so that a wrong report cannot crowd out the conversation.
        """
        return max(0, min(self.unseen, (self.budget - fixed) // 2))

    @property
    def leeway(self) -> int:
        """The tokens by which an automatic fold may end above its aim, to keep the files that are in use."""
        return int(LEEWAY_SHARE * (self.fold_at - self.fold_to) * self.budget)

    def trigger(self, after_last_fold: int = 0) -> int:
        """Return the number of tokens past which the window folds, given how many the last fold left.

        A fold may end above its aim, when little is free to leave. The window then gets the usual room to grow, or it
        would fold on every turn. It gets up to `leeway` more, since such a fold sends more tokens past the cache.
        """
        excess = max(0, after_last_fold - self.fold_to * self.budget)
        return int(min(self.budget, self.fold_at * self.budget + excess + min(excess, self.leeway)))
