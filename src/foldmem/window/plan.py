"""Planning a fold: deciding what leaves a window that has grown too large.

A fold is rare and takes a big step, because each one changes the start of the request, and so empties the
provider's prompt cache. It does the following in order, and each stage stops once the window meets the target.

1. Evict the earliest unfolded steps, if together they take more than their share.
2. Clip turns of the lowest priority.
3. Drop the line numbers of files that were read. Then clip tool output and evict steps, whichever is worth least
   (see `worth`). The newest steps may lose their output, but stay.
4. Evict what is left: ordinary steps oldest first, and then unfolded ones. If that stops a little short of where a
   user's turn starts, go on to there.

The latest request, the newest steps and whatever never folds are protected from all four. If they alone exceed
the budget, they are clipped as a last resort. docs/window.md works through an example.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from foldmem.activity.person import typed_words
from foldmem.core.tokens import TokenCounter
from foldmem.core.turns import FOLDS_FIRST, NEVER_FOLDS, UNFOLDED, Turn
from foldmem.window.clip import MIN_LISTING_CHARS
from foldmem.window.contents import Contents
from foldmem.window.draft import SPARE_TOKENS, Draft
from foldmem.window.last_resort import force_within_budget
from foldmem.window.layout import Layout
from foldmem.window.line_numbers import without_line_numbers
from foldmem.window.policy import Policy
from foldmem.window.steps import Step
from foldmem.window.worth import IN_USE, SPENT, Worth, is_bulky

CLIPPED_OUTPUT_CHARS = 120  # Enough of its head and tail to recognise it.

UNFOLDED_SHARE = 0.5  # Of the room for turns. Unfolded steps leave last, and must not crowd out new ones.

# These are shares of a fold's target.
THREAD_SHARE = 0.3  # The newest steps that fit in this without their bulky output stay, so the agent keeps its thread.
REST_SHARE = 0.1  # A fold may take this much more, in order to end where a user's turn starts.
DEEP_SHARE = 0.75  # The cache is lost anyway, so an automatic fold of tool work goes this far, but for files in use.

# Of a long backlog, only this many budgets' worth of the newest steps is judged. The rest leaves unseen.
JUDGED_BUDGETS = 3


def map_tokens(layout: Layout, counter: TokenCounter | None = None) -> int:
    """Return the tokens of all that stands for the folded turns in the window."""
    counter = counter or TokenCounter()
    return sum(map(counter.message, layout.messages()))


def fold_is_due(layout: Layout, contents: Contents, fixed: int) -> bool:
    """Say whether the window has too many tokens or too many turns.

    `fixed` is the tokens of what is not in the log: pins, the caller's system prompt, and tool schemas.
    """
    policy = contents.policy
    if policy.max_turns and contents.turn_count > policy.max_turns:
        return True
    limit = min(policy.trigger(layout.tokens_after_fold), policy.budget - SPARE_TOKENS)
    return fixed + map_tokens(layout, policy.counter) + contents.tokens > limit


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
    is_automatic = target is None
    if target is None:
        target = int(policy.fold_to * policy.budget)
        keep_recent = True

    draft = Draft(layout, turns, fixed, policy, target)
    planner = _Planner(draft, _protected(draft.contents, just_unfolded, keep_recent))
    planner.evict_backlog()
    planner.evict_excess_unfolded()
    planner.clip_lowest_priority()
    planner.give_up_least_worth(is_automatic)
    planner.evict_oldest()
    planner.evict_up_to_request()
    force_within_budget(draft)
    return draft.layout()


def _protected(contents: Contents, just_unfolded: Collection[str], keep_recent: bool) -> set[Step]:
    """Return the steps that a fold leaves alone, which are mainly those that the model is about to act on."""
    steps = contents.steps
    protected = set()
    for step in steps:
        is_permanent = contents.priority(step) >= NEVER_FOLDS
        if is_permanent or step is contents.latest_request or step.first.id in just_unfolded:
            protected.add(step)
    if steps and steps[-1].unanswered:
        protected.add(steps[-1])  # Its results are still to come.
    if keep_recent:
        protected.update(steps[-contents.policy.keep_steps :])
    return protected


class _Saving(NamedTuple):
    """One way to free tokens: clip an `output` of the step or, with none, evict the step."""

    worth: float
    step: Step
    output: Turn | None

    def order(self) -> tuple[float, bool, int]:
        """Return a sort key: the least worth first, then clipping before evicting, then the older."""
        return self.worth, self.output is None, self.step.first.number


class _Planner:
    """The stages of one fold. Each shrinks the draft, and leaves the `protected` steps alone."""

    def __init__(self, draft: Draft, protected: set[Step]) -> None:
        self.draft = draft
        self.contents = draft.contents
        self.protected = protected

    def evict_backlog(self) -> None:
        """Evict the oldest steps of a history that is many times the budget. None of them could stay."""
        for step in self._ordinary_steps():
            if self.contents.tokens - self.contents.step_tokens[step] <= JUDGED_BUDGETS * self.draft.policy.budget:
                return
            self.draft.evict(step)

    def evict_excess_unfolded(self) -> None:
        """Evict the earliest unfolded steps, all but one, until they fit their share."""
        unfolded = sorted(filter(self.contents.was_unfolded, self._free_steps()), key=self.draft.eviction_order)
        share = int(self.draft.room_for_turns * UNFOLDED_SHARE)
        while self._is_over_target() and len(unfolded) > 1 and self.contents.tokens_of(unfolded) > share:
            self.draft.evict(unfolded.pop(0))

    def clip_lowest_priority(self) -> None:
        """Clip turns of the lowest priority to a bare handle."""
        for step in self._ordinary_steps():
            for turn in step.turns:
                if turn.priority == FOLDS_FIRST and self._is_over_target():
                    self.contents.clip(step, [turn], 0)

    def give_up_least_worth(self, is_automatic: bool) -> None:
        """Clip outputs and evict steps, the least worth first."""
        worth = Worth(self.contents.steps)
        is_tool_work = is_automatic and any(worth.actions.values())
        if self._is_over_target():
            self._drop_line_numbers(worth)
        for saving in sorted(self._savings(worth), key=_Saving.order):
            goal = self._automatic_goal(saving) if is_tool_work else self.draft.target
            if self.draft.tokens > goal:
                self._give_up(saving, worth, excess=self.draft.tokens - goal)
            if self.draft.tokens <= goal:
                self.draft.target = max(self.draft.target, goal)  # The later stages must not take what was spared.
                return

    def evict_oldest(self) -> None:
        """Evict steps until the window meets the target, and the policy's limit on turns if it has one."""
        policy = self.draft.policy
        target_turns: float = self.contents.turn_count
        if policy.max_turns:  # The number of turns falls in the same proportion as the tokens do.
            target_turns = policy.max_turns * policy.fold_to / policy.fold_at
        for step in sorted(self._free_steps(), key=self.draft.eviction_order):
            if not self._is_over_target() and self.contents.turn_count <= target_turns:
                return
            self.draft.evict(step)

    def evict_up_to_request(self) -> None:
        """End the folds where a user's turn starts, if the rest of the exchange that they cut into is short."""
        if self.draft.folded_through == self.draft.old.folded_through:
            return
        ordinary = set(self._ordinary_steps())
        rest: list[Step] = []
        for step in self.contents.steps:
            if step.first.number <= self.draft.folded_through:
                continue
            if step.first.role == "user":
                break
            rest.append(step)
        else:
            return  # No request follows.
        if ordinary.issuperset(rest) and self.contents.tokens_of(rest) <= REST_SHARE * self.draft.target:
            for step in rest:
                self.draft.evict(step)

    def _drop_line_numbers(self, worth: Worth) -> None:
        for step in self._ordinary_steps():
            for output in _clippable_outputs(step):
                if output.id in worth.file_reads:
                    text, numbers = without_line_numbers(output.text)
                    if numbers:
                        self.contents.clip(step, [output], max(len(text), MIN_LISTING_CHARS))

    def _automatic_goal(self, saving: _Saving) -> int:
        """Return the size past which a window of tool work makes this saving."""
        if saving.worth >= IN_USE:
            return self.draft.target + self.draft.policy.leeway
        return int(DEEP_SHARE * self.draft.target)

    def _give_up(self, saving: _Saving, worth: Worth, excess: int) -> None:
        """Make the saving. A file that is still of use loses only its middle, if that frees the `excess` tokens."""
        step, output = saving.step, saving.output
        if output is None:
            self.draft.evict(step)
            return
        chars = CLIPPED_OUTPUT_CHARS
        if output.id in worth.file_reads and saving.worth > SPENT:
            chars = max(chars, self.contents.longest_clip(step, output, self.contents.step_tokens[step] - excess))
        self.contents.clip(step, [output], chars)

    def _savings(self, worth: Worth) -> list[_Saving]:
        thread = self._thread()
        savings = []
        for step in self._ordinary_steps():
            for output in _clippable_outputs(step):
                savings.append(_Saving(worth.of_output.get(output.id, 0), step, output))
            if step not in thread:
                savings.append(_Saving(worth.of_step[step], step, None))
        return savings

    def _thread(self) -> set[Step]:
        """Return the newest steps that fit in their share of the target, once their bulky output is clipped."""
        thread = set()
        tokens_left = THREAD_SHARE * self.draft.target
        for step in reversed(self._ordinary_steps()):
            tokens_left -= self.contents.measure_with_clipped(step, _clippable_outputs(step), CLIPPED_OUTPUT_CHARS)
            if tokens_left < 0:
                break
            thread.add(step)
        return thread

    def _is_over_target(self) -> bool:
        return self.draft.tokens > self.draft.target

    def _free_steps(self) -> list[Step]:
        """Return the steps that are still in the window and are not protected, oldest first."""
        return [step for step in self.contents.steps if step not in self.protected]

    def _ordinary_steps(self) -> list[Step]:
        """Return the free steps that were not unfolded and have no higher priority, oldest first."""
        return [step for step in self._free_steps() if self.contents.priority(step) < UNFOLDED]


def _clippable_outputs(step: Step) -> list[Turn]:
    """Return the step's bulky results, other than those that hold the person's own words."""
    return [turn for turn in step.turns if turn.role == "tool" and is_bulky(turn) and not typed_words(turn.message)]
