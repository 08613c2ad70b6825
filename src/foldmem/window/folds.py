"""Folds: cutting a history into spans, and merging the spans as they age."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from foldmem.core.cover import cover
from foldmem.core.ids import fold_handle
from foldmem.core.tokens import message_tokens
from foldmem.core.turns import Turn
from foldmem.window.digest import Digest, digest_of, merged
from foldmem.window.steps import steps_of


class Fold(NamedTuple):
    first: int  # The numbers of its first and last turns.
    last: int
    last_id: str
    leaves: int  # How many of the smallest folds it was merged from.
    digest: Digest

    @property
    def handle(self) -> str:
        return fold_handle(self.last_id, self.last - self.first + 1)


def split(turns: Sequence[Turn], least: int, most: int) -> list[Fold]:
    """Folds over consecutive turns, each of about `least` to `most` tokens, starting at a new request if it can."""
    asked = Counter(turn.text for turn in turns if turn.role == "user")
    spans: list[list[Turn]] = []
    filled, is_overflow = 0, False
    for step in steps_of(turns):
        tokens = sum(message_tokens(turn.message) for turn in step.turns)
        # A request that is repeated word for word is a nudge, not a new subject.
        new_subject = step.first.role == "user" and asked[step.first.text] == 1
        if new_subject and is_overflow and filled < min(least, most // 4):
            spans[-2:] = [spans[-2] + spans[-1]]  # The last few turns of a subject stay with it.
        if not spans or filled + tokens > most or (new_subject and (is_overflow or filled >= least)):
            spans.append([])
            filled, is_overflow = 0, len(spans) > 1 and not new_subject
        spans[-1] += step.turns
        filled += tokens
    return [Fold(span[0].number, span[-1].number, span[-1].id, 1, digest_of(span)) for span in spans]


def children(turns: Sequence[Turn], page: int) -> list[Fold]:
    """The folds inside a fold that is longer than a `page` of tokens. Each step of zooming divides it by about 20."""
    total = sum(message_tokens(turn.message) for turn in turns)
    return split(turns, least=max(total // 32, page // 4), most=max(min(page, total // 2), total // 14))


def coarsened(folds: Sequence[Fold], most: int) -> list[Fold]:
    """At most `most` folds over the same turns. A border stays only where the cover has one too."""
    borders = {block.stop for block in cover(sum(fold.leaves for fold in folds), most)}
    result: list[Fold] = []
    start = leaves = 0
    for index, fold in enumerate(folds):
        leaves += fold.leaves
        if leaves in borders:
            result.append(_joined(folds[start : index + 1]))
            start = index + 1
    return result


def _joined(folds: Sequence[Fold]) -> Fold:
    if len(folds) == 1:
        return folds[0]
    leaves, digest = sum(fold.leaves for fold in folds), merged([fold.digest for fold in folds])
    return Fold(folds[0].first, folds[-1].last, folds[-1].last_id, leaves, digest)
