"""Folds: cutting a history into spans of turns, and merging the spans as they age."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from foldmem.activity.person import typed_words
from foldmem.core.cover import cover
from foldmem.core.ids import fold_handle
from foldmem.core.tokens import message_tokens
from foldmem.core.turns import Turn
from foldmem.window.digest import Digest, digest_of, merge_digests
from foldmem.window.steps import steps_of

# A long fold opens into about 20 smaller ones: few enough for a page, and enough to reach any turn in a few steps.
MIN_CHILDREN = 14
MAX_CHILDREN = 32


class Fold(NamedTuple):
    """A span of consecutive turns that has left the window, and the digest that stands for it."""

    first: int  # The number of its first turn.
    last: int  # The number of its last turn.
    last_id: str
    leaves: int  # How many original folds were merged to make it: 1 for a new one.
    digest: Digest

    @property
    def handle(self) -> str:
        """The id by which to unfold it. It encodes the span, so no table of folds is needed."""
        return fold_handle(self.last_id, self.last - self.first + 1)


class _Span:
    """The turns of a fold that is still being filled."""

    def __init__(self, *, is_remainder: bool) -> None:
        self.is_remainder = is_remainder  # Whether it continues a task that was too long for the span before it.
        self.turns: list[Turn] = []
        self.tokens = 0

    def add(self, turns: list[Turn], tokens: int) -> None:
        """Append turns that have this many tokens."""
        self.turns += turns
        self.tokens += tokens

    def as_fold(self, following: Turn | None) -> Fold:
        """Return the finished fold, given the turn after it, if there is one."""
        last = self.turns[-1]
        goes_on = following is not None and following.role == "assistant"
        return Fold(self.turns[0].number, last.number, last.id, 1, digest_of(self.turns, self.tokens, goes_on=goes_on))


def split(turns: Sequence[Turn], min_tokens: int, max_tokens: int, following: Turn | None = None) -> list[Fold]:
    """Cut consecutive turns into folds of about `min_tokens` to `max_tokens`, each starting at a request if it can.

    `following` is the turn after the last, if there is one. It shows whether the work had ended there.
    """
    request_counts = Counter(turn.text for turn in turns if turn.role == "user")
    short_remainder = min(min_tokens, max_tokens // 4)
    spans: list[_Span] = []
    for step in steps_of(turns):
        step_tokens = _tokens_of(step.turns)
        # A request that is repeated word for word, such as "continue", starts no new task.
        is_new_task = request_counts[step.first.text] == 1 and _is_request(step.first)
        if not spans:
            spans.append(_Span(is_remainder=False))
        elif is_new_task and spans[-1].is_remainder:
            if spans[-1].tokens < short_remainder:  # The last few turns of a task stay with it.
                remainder = spans.pop()
                spans[-1].add(remainder.turns, remainder.tokens)
            spans.append(_Span(is_remainder=False))
        elif is_new_task and spans[-1].tokens >= min_tokens:
            spans.append(_Span(is_remainder=False))
        elif spans[-1].tokens + step_tokens > max_tokens:
            spans.append(_Span(is_remainder=not is_new_task))
        spans[-1].add(step.turns, step_tokens)
    next_turns = [*(span.turns[0] for span in spans[1:]), following]
    return [span.as_fold(next_turn) for span, next_turn in zip(spans, next_turns, strict=False)]


def children(turns: Sequence[Turn], page_tokens: int) -> list[Fold]:
    """Return the smaller folds to show in place of these turns, which are too long for one page."""
    total = _tokens_of(turns)
    one_page = min(page_tokens, total // 2)  # At most half, or opening a fold might show only the same fold again.
    min_tokens = max(total // MAX_CHILDREN, page_tokens // 4)
    max_tokens = max(total // MIN_CHILDREN, one_page)
    return split(turns, min_tokens, max_tokens)


def merge_old_folds(folds: Sequence[Fold], max_folds: int) -> list[Fold]:
    """Merge neighbours until at most `max_folds` are left: large ones far back, and small ones near the present.

    `cover` says where the borders should lie, counted in original folds. A border stays only if it is one of those.
    """
    total_leaves = sum(fold.leaves for fold in folds)
    borders = {block.stop for block in cover(total_leaves, max_folds)}
    result = []
    neighbours = []
    leaves_so_far = 0
    for fold in folds:
        neighbours.append(fold)
        leaves_so_far += fold.leaves
        if leaves_so_far in borders:
            result.append(_merge(neighbours))
            neighbours = []
    return result


def _merge(folds: Sequence[Fold]) -> Fold:
    if len(folds) == 1:
        return folds[0]
    return Fold(
        first=folds[0].first,
        last=folds[-1].last,
        last_id=folds[-1].last_id,
        leaves=sum(fold.leaves for fold in folds),
        digest=merge_digests([fold.digest for fold in folds]),
    )


def _is_request(turn: Turn) -> bool:
    return turn.role == "user" and bool(typed_words(turn.message))


def _tokens_of(turns: Sequence[Turn]) -> int:
    return sum(message_tokens(turn.message) for turn in turns)
