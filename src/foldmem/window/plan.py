"""Planning a fold: deciding what leaves a window that has grown too large.

A fold is rare and takes a big step, because each one changes the start of the request, and so empties the
provider's prompt cache. It does the following in order, and each stage stops once the window meets the target.

1. Evict the earliest unfolded steps, if together they take more than their share.
2. Clip turns of the lowest priority, and bulky tool output that is not recent.
3. Evict steps: ordinary ones oldest first, and then unfolded ones.

The latest request, the newest steps and whatever never folds are protected from all three. If they alone exceed
the budget, they are clipped as a last resort. docs/window.md works through an example.
"""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from typing import NamedTuple

from foldmem.core.errors import BadInput
from foldmem.core.tokens import BYTES_PER_TOKEN, TOKENS_PER_MESSAGE, message_tokens, text_tokens
from foldmem.core.turns import FOLDS_FIRST, NEVER_FOLDS, ORDINARY, UNFOLDED, Turn
from foldmem.window.contents import Contents
from foldmem.window.fold_map import MIN_MAP_TOKENS, fold_map
from foldmem.window.folds import split
from foldmem.window.layout import Layout
from foldmem.window.policy import Policy
from foldmem.window.steps import Step

SPARE_TOKENS = 8  # Kept free for the opening message that Anthropic's shape may need.

# The map of folds takes at most this share of the budget, and at most this many tokens of a large one.
MAP_SHARE = 0.15
MAX_MAP_TOKENS = 6_000
# In one fold, the map grows by at most an allowance for headings plus one token for every eight in the window.
# A longer digest would not be worth its tokens.
MAP_HEADING_TOKENS = 100
TOKENS_PER_MAP_TOKEN = 8
# A new fold ends at the first new request after it has a sixteenth of the budget, so short tasks share a fold.
FOLDS_PER_BUDGET = 16

UNFOLDED_SHARE = 0.5  # Of the target. Unfolded steps leave last, so with no limit they would crowd out new ones.
RECENT_SHARE = 0.5  # Of the target. The newest steps that fit in it keep their tool output whole.

BULKY_TOKENS = 200  # Tool output that is longer than this is worth clipping.
BULKY_CLIP_CHARS = 180  # Enough of its head and tail to recognise it.

# As a last resort, protected turns are clipped. This much of a turn is still useful, so it is worth clipping
# that far to leave the window room to grow. The shorter length is accepted only to stay within the budget.
USEFUL_CLIP_CHARS = 400
SHORT_CLIP_CHARS = 200


def map_tokens(layout: Layout) -> int:
    """Return the tokens that the layout's map of folds takes in the window."""
    if not layout.map:
        return 0
    return text_tokens(layout.map) + TOKENS_PER_MESSAGE


def fold_is_due(layout: Layout, contents: Contents, fixed: int) -> bool:
    """Say whether the window has too many tokens or too many turns.

    `fixed` is the tokens of what is not in the log: pins, the caller's system prompt, and tool schemas.
    """
    policy = contents.policy
    if policy.max_turns and contents.turn_count > policy.max_turns:
        return True
    limit = min(policy.trigger(layout.tokens_after_fold), policy.budget - SPARE_TOKENS)
    return fixed + map_tokens(layout) + contents.tokens > limit


def fold(
    layout: Layout,
    turns: Sequence[Turn],
    fixed: int,
    policy: Policy,
    *,
    target: int | None = None,
    just_unfolded: Collection[str] = (),
    keep_recent: bool = False,
) -> Layout:
    """Return the layout after one fold. Raise BadInput if the `fixed` tokens leave no room for any turn.

    `turns` are those in the window now. The fold aims for the policy's share of the budget, and keeps the
    newest steps. Given a `target` in tokens, it aims for that, and keeps them only with `keep_recent`.
    The turns whose ids are in `just_unfolded` stay either way.
    """
    if target is None:
        target = int(policy.fold_to * policy.budget)
        keep_recent = True

    planner = _Planner(layout, turns, fixed, policy)
    candidates = planner.free_to_leave(just_unfolded, keep_recent)
    candidates = planner.evict_excess_unfolded(candidates, target)
    planner.clip_expendable_turns(candidates, target)
    planner.evict_down_to(candidates, target)
    planner.force_within_budget()
    return planner.new_layout()


class _ClipAttempt(NamedTuple):
    """One way to make protected steps fit: clip the turns of `steps`, all to one length."""

    steps: list[Step]
    goal: int  # The window must come down to this many tokens.
    min_chars: int  # The attempt fails if that takes a shorter length than this.


class _Planner:
    """One fold in progress. Its methods shrink a working copy of the window, and `new_layout` records the result."""

    def __init__(self, layout: Layout, turns: Sequence[Turn], fixed: int, policy: Policy) -> None:
        self.old_layout = layout
        self.turns = turns
        self.fixed = fixed
        self.policy = policy
        self.ceiling = policy.budget - SPARE_TOKENS
        self.contents = Contents(layout._replace(clips=()), turns, policy)  # Each fold decides anew what to clip.
        self.folded_through = layout.folded_through
        self.map_room = _room_for_map(layout, turns, policy.budget)

    @property
    def tokens(self) -> int:
        """The window's size as planned so far. The map is written last, so all of its room counts."""
        if self.folded_through:
            return self.fixed + self.map_room + self.contents.tokens
        return self.fixed + self.contents.tokens

    def free_to_leave(self, just_unfolded: Collection[str], keep_recent: bool) -> list[Step]:
        """Return the steps that are not protected, oldest first. What the model is about to act on is protected."""
        steps = self.contents.steps
        protected = {self.contents.latest_request}
        for step in steps:
            if step.first.id in just_unfolded or self.contents.priority(step) >= NEVER_FOLDS:
                protected.add(step)
        if steps and steps[-1].unanswered:
            protected.add(steps[-1])  # Its results are still to come.
        if keep_recent:
            protected.update(steps[-self.policy.keep_steps :])
        return [step for step in steps if step not in protected]

    def evict_excess_unfolded(self, candidates: list[Step], target: int) -> list[Step]:
        """Evict the earliest unfolded steps, all but one, until they fit their share. Return the other candidates."""
        unfolded = sorted(filter(self.contents.was_unfolded, candidates), key=self._eviction_order)
        share = int(target * UNFOLDED_SHARE)
        remaining = list(candidates)
        while self.tokens > target and len(unfolded) > 1 and self.contents.tokens_of(unfolded) > share:
            earliest = unfolded.pop(0)
            self._evict(earliest)
            remaining.remove(earliest)
        return remaining

    def clip_expendable_turns(self, candidates: list[Step], target: int) -> None:
        """Clip turns of the lowest priority to a bare handle, and then old bulky tool output to its two ends."""
        ordinary = [step for step in candidates if self.contents.priority(step) < UNFOLDED]
        old = self._without_newest(ordinary, int(target * RECENT_SHARE))
        for step in ordinary:
            for turn in step.turns:
                if self.tokens > target and turn.priority == FOLDS_FIRST:
                    self.contents.clip(step, [turn], 0)
        for step in old:
            for turn in step.turns:
                if self.tokens > target and _is_bulky_output(turn):
                    self.contents.clip(step, [turn], BULKY_CLIP_CHARS)

    def evict_down_to(self, candidates: list[Step], target: int) -> None:
        """Evict steps until the window meets the target, and the policy's limit on turns if it has one."""
        target_turns: float = self.contents.turn_count
        if self.policy.max_turns:  # The number of turns falls in the same proportion as the tokens do.
            target_turns = self.policy.max_turns * self.policy.fold_to / self.policy.fold_at
        for step in sorted(candidates, key=self._eviction_order):
            if self.tokens <= target and self.contents.turn_count <= target_turns:
                return
            self._evict(step)

    def force_within_budget(self) -> None:
        """If the protected steps alone exceed the budget, clip them, and evict those that even so do not fit."""
        if self.tokens <= self.ceiling:
            return
        steps = self.contents.steps
        request = self.contents.latest_request
        if request and self.fixed + MIN_MAP_TOKENS + self.contents.step_tokens[request] <= self.ceiling:
            steps.remove(request)  # It can stay whole, so everything else gives way to it.
        steps = self._make_room_for_handles(steps)
        self._clip_to_fit(steps)

    def new_layout(self) -> Layout:
        """Make folds of the turns that were evicted, write the map, and return it all as a layout."""
        old = self.old_layout
        budget = self.policy.budget
        newly_folded = [turn for turn in self.turns if old.folded_through < turn.number <= self.folded_through]
        new_folds = split(newly_folded, min_tokens=budget // FOLDS_PER_BUDGET, max_tokens=budget)
        folds, map_text = fold_map([*old.folds, *new_folds], self.map_room)

        staying: list[Turn] = []
        for step in self.contents.steps:
            staying += step.turns
        staying_ids = {turn.id for turn in staying}
        layout = Layout(
            folded_through=self.folded_through,
            folds=tuple(folds),
            map=map_text,
            kept=tuple(turn.id for turn in staying if turn.number <= self.folded_through),
            clips=tuple((turn_id, chars) for turn_id, chars in self.contents.clips.items() if turn_id in staying_ids),
            unfolded=tuple(turn_id for turn_id in old.unfolded if turn_id in staying_ids),
            last_unfold=old.last_unfold,
        )
        return layout._replace(tokens_after_fold=self.fixed + map_tokens(layout) + self.contents.tokens)

    def _make_room_for_handles(self, steps: list[Step]) -> list[Step]:
        """Evict steps until the rest would fit if each were clipped to a bare handle, and return the rest."""
        bare = {step: self.contents.measure(step, clip_chars=0) for step in steps}
        smallest = self.fixed + self.contents.tokens - self.contents.tokens_of(steps) + sum(bare.values())
        remaining = list(steps)
        for step in sorted(steps, key=self._eviction_order):
            smallest_map = MIN_MAP_TOKENS if self.folded_through else 0
            if smallest + smallest_map > self.ceiling and step is not self.contents.latest_request:
                self._evict(step)
                remaining.remove(step)
                smallest -= bare[step]
        half_of_spare = (self.ceiling - smallest) // 2  # The other half is for the turns' text.
        self.map_room = max(MIN_MAP_TOKENS, min(self.map_room, half_of_spare))
        return remaining

    def _clip_to_fit(self, steps: list[Step]) -> None:
        """Clip these steps until the window fits. The latest request and what never folds are clipped last."""
        lesser = []
        for step in steps:
            if self.contents.priority(step) < NEVER_FOLDS and step is not self.contents.latest_request:
                lesser.append(step)
        with_room_to_grow = int(self.policy.fold_at * self.policy.budget)
        attempts = [
            _ClipAttempt(lesser, goal=with_room_to_grow, min_chars=USEFUL_CLIP_CHARS),
            _ClipAttempt(lesser, goal=self.ceiling, min_chars=SHORT_CLIP_CHARS),
            _ClipAttempt(steps, goal=with_room_to_grow, min_chars=USEFUL_CLIP_CHARS),
            _ClipAttempt(steps, goal=self.ceiling, min_chars=0),
        ]
        for attempt in attempts:
            chars = self._longest_clip(attempt.steps, attempt.goal)
            if chars >= attempt.min_chars:
                for step in attempt.steps:
                    self.contents.clip(step, step.turns, chars)
                return
        raise BadInput(
            f"pins, system prompt and tools take {self.fixed:,} of {self.policy.budget:,} tokens, "
            "which leaves no room for the conversation. Raise the budget."
        )

    def _longest_clip(self, steps: list[Step], goal: int) -> int:
        """Return the most characters that each turn of these steps can keep in a window of `goal` tokens, or -1."""
        other_tokens = self.tokens - self.contents.tokens_of(steps)

        def is_too_long(chars: int) -> bool:
            return other_tokens + sum(self.contents.measure(step, chars) for step in steps) > goal

        lengths = range(self.policy.budget * BYTES_PER_TOKEN)
        first_too_long = bisect_left(lengths, True, key=is_too_long)
        return first_too_long - 1

    def _without_newest(self, steps: list[Step], tokens: int) -> list[Step]:
        """Return the steps without the newest ones that together take fewer than `tokens`."""
        older = list(steps)
        while older and self.contents.step_tokens[older[-1]] < tokens:
            tokens -= self.contents.step_tokens[older.pop()]
        return older

    def _eviction_order(self, step: Step) -> tuple[int, int, int]:
        """Return a sort key: lower priority first, then unfolded longer ago, then older."""
        # A turn of the lowest priority is clipped early, but its step is evicted like any other.
        priority = max(self.contents.priority(step), ORDINARY)
        unfold_order = self.contents.unfold_order.get(step.first.id, -1)
        return priority, unfold_order, step.first.number

    def _evict(self, step: Step) -> None:
        """Take the step out of the window. The folds will cover it, and every turn before it."""
        self.contents.remove(step)
        self.folded_through = max(self.folded_through, step.turns[-1].number)


def _room_for_map(layout: Layout, turns: Sequence[Turn], budget: int) -> int:
    """Return the most tokens that the map may take after this fold."""
    limit = min(int(MAP_SHARE * budget), MAX_MAP_TOKENS)
    room: float = map_tokens(layout) + MAP_HEADING_TOKENS
    for turn in turns:
        room += message_tokens(turn.message) / TOKENS_PER_MAP_TOKEN
        if room >= limit:
            break  # The rest need not be counted.
    return min(int(room), limit)


def _is_bulky_output(turn: Turn) -> bool:
    return turn.role == "tool" and text_tokens(turn.text) > BULKY_TOKENS
