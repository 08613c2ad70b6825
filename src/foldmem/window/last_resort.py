"""Making a window fit when the steps that a fold protects are alone too large for it.

They are clipped, all to one length. The latest request and whatever never folds are clipped last.
"""

from bisect import bisect_left
from typing import NamedTuple

from foldmem.core.errors import BadInput
from foldmem.core.tokens import BYTES_PER_TOKEN
from foldmem.core.turns import NEVER_FOLDS
from foldmem.window.draft import Draft
from foldmem.window.steps import Step

# This much of a turn is still useful, so it is worth clipping that far to leave the window room to grow.
USEFUL_CLIP_CHARS = 400
SHORT_CLIP_CHARS = 200  # This is accepted only to stay within the budget.


class _Attempt(NamedTuple):
    """One way to make the window fit: clip the turns of `steps`, all to one length."""

    steps: list[Step]
    goal: int  # The window must come down to this many tokens.
    min_chars: int  # The attempt fails if that takes a shorter length than this.


def force_within_budget(draft: Draft) -> None:
    """Clip the steps that are left until the window fits, and evict those that even so do not."""
    if draft.tokens <= draft.ceiling:
        return
    draft.give_up_extras()
    if draft.tokens <= draft.ceiling:
        return
    contents = draft.contents
    steps = contents.steps
    request = contents.latest_request
    if request and draft.fixed + draft.min_map_room + contents.step_tokens[request] <= draft.ceiling:
        steps.remove(request)  # It can stay whole, so everything else gives way to it.
    _clip_to_fit(draft, _make_room_for_handles(draft, steps))


def _make_room_for_handles(draft: Draft, steps: list[Step]) -> list[Step]:
    """Evict steps until the rest would fit if each were clipped to a bare handle, and return the rest."""
    contents = draft.contents
    bare = {step: contents.measure(step, clip_chars=0) for step in steps}
    smallest = draft.fixed + contents.tokens - contents.tokens_of(steps) + sum(bare.values())
    remaining = list(steps)
    for step in sorted(steps, key=draft.eviction_order):
        smallest_map = draft.min_map_room if draft.folded_through else 0
        if smallest + smallest_map > draft.ceiling and step is not contents.latest_request:
            draft.evict(step)
            remaining.remove(step)
            smallest -= bare[step]
    half_of_spare = (draft.ceiling - smallest) // 2  # The other half is for the turns' text.
    draft.map_room = max(draft.min_map_room, min(draft.map_room, half_of_spare))
    return remaining


def _clip_to_fit(draft: Draft, steps: list[Step]) -> None:
    contents = draft.contents
    policy = contents.policy
    lesser = []
    for step in steps:
        if contents.priority(step) < NEVER_FOLDS and step is not contents.latest_request:
            lesser.append(step)
    with_room_to_grow = int(policy.fold_at * policy.budget)
    attempts = [
        _Attempt(lesser, goal=with_room_to_grow, min_chars=USEFUL_CLIP_CHARS),
        _Attempt(lesser, goal=draft.ceiling, min_chars=SHORT_CLIP_CHARS),
        _Attempt(steps, goal=with_room_to_grow, min_chars=USEFUL_CLIP_CHARS),
        _Attempt(steps, goal=draft.ceiling, min_chars=0),
    ]
    for attempt in attempts:
        chars = _longest_clip(draft, attempt.steps, attempt.goal)
        if chars >= attempt.min_chars:
            for step in attempt.steps:
                contents.clip(step, step.turns, chars)
            return
    raise BadInput(
        f"pins, system prompt and tools take {draft.fixed:,} of {policy.budget:,} tokens, "
        "which leaves no room for the conversation. Raise the budget."
    )


def _longest_clip(draft: Draft, steps: list[Step], goal: int) -> int:
    """Return the most characters that each turn of these steps can keep in a window of `goal` tokens, or -1."""
    contents = draft.contents
    other_tokens = draft.tokens - contents.tokens_of(steps)

    def is_too_long(chars: int) -> bool:
        return other_tokens + sum(contents.measure(step, chars) for step in steps) > goal

    lengths = range(contents.policy.budget * BYTES_PER_TOKEN)
    first_too_long = bisect_left(lengths, True, key=is_too_long)
    return first_too_long - 1
