"""The turns that are in a window: how each is shown, and how many tokens it takes."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence

from foldmem.activity.person import is_prompt
from foldmem.activity.tools import COMMAND, argument, kind_of
from foldmem.core.tokens import BYTES_PER_TOKEN
from foldmem.core.turns import NEVER_FOLDS, UNFOLDED, Message, Turn
from foldmem.messages.thinking import has_bound_thinking, must_go_back_whole, without_bound_thinking
from foldmem.window.clip import as_shown
from foldmem.window.layout import Layout
from foldmem.window.policy import Policy
from foldmem.window.steps import Step, steps_of

# A file is read or written in order to be worked on, so its text is whole until it takes this share of the budget.
FILE_SHARE = 0.5


class Contents:
    """The turns in a window, grouped into steps, with a running count of their tokens.

    This is a working copy in memory. Planning a fold changes it with `clip` and `remove`, and rendering reads it.
    `turns` are the turns that stay under the layout, in order. Those up to the number `stale_through` are shown
    without their signed thinking.
    """

    def __init__(self, layout: Layout, turns: Sequence[Turn], policy: Policy, stale_through: int = 0) -> None:
        steps = steps_of(turns)
        self.policy = policy
        self.stale_through = max(stale_through, layout.thinking_dropped_through)
        self.clips = dict(layout.clips)  # By turn id: its length in characters, where that is less than usual.
        self.unfold_order = {turn_id: order for order, turn_id in enumerate(layout.unfolded)}
        self.system_prompt = _system_prompt(steps)
        self.latest_request = _latest_request(steps)
        self.step_tokens = {step: self.measure(step) for step in steps}
        self.tokens = sum(self.step_tokens.values())
        self.turn_count = len(turns)

    @property
    def steps(self) -> list[Step]:
        """The steps that have not been removed, oldest first."""
        return list(self.step_tokens)

    def was_unfolded(self, step: Step) -> bool:
        """Say whether someone asked for this step to be brought back into the window."""
        return step.first.id in self.unfold_order

    def priority(self, step: Step) -> int:
        """Return the highest priority among the step's turns, raised if it is the system prompt or was unfolded."""
        own = max(turn.priority for turn in step.turns)
        if step in self.system_prompt:
            return max(own, NEVER_FOLDS)
        if self.was_unfolded(step):
            return max(own, UNFOLDED)
        return own

    def messages(self, step: Step, clip_chars: int | None = None) -> list[Message]:
        """Return the step as it is shown, or as it would be with each of its turns clipped to `clip_chars`."""

        def show(turn: Turn) -> Message:
            if turn.number <= self.stale_through and has_bound_thinking(turn.message):
                turn = turn._replace(message=without_bound_thinking(turn.message))
            limit = _shorter(clip_chars, self.clips.get(turn.id))
            return as_shown(turn, _shorter(limit, self._usual_limit(step, turn)))

        return step.messages(show)

    def is_whole(self, step: Step) -> bool:
        """Say whether none of the step's turns is clipped."""
        return self.messages(step) == step.messages(lambda turn: as_shown(turn, None))

    def measure(self, step: Step, clip_chars: int | None = None) -> int:
        """Return the step's tokens as it is shown, or as it would be with each of its turns clipped to `clip_chars`."""
        return sum(map(self.policy.counter.message, self.messages(step, clip_chars)))

    def measure_with_clipped(self, step: Step, turns: Iterable[Turn], chars: int) -> int:
        """Return the tokens that the step would take if only these of its turns were clipped to `chars`."""
        clips = self.clips
        self.clips = clips | {turn.id: chars for turn in turns}
        tokens = self.measure(step)
        self.clips = clips
        return tokens

    def longest_clip(self, step: Step, turn: Turn, max_tokens: int) -> int:
        """Return the most characters that the turn can keep if its step is to take at most `max_tokens`, or -1."""

        def is_too_long(chars: int) -> bool:
            return self.measure_with_clipped(step, [turn], chars) > max_tokens

        return bisect_left(range(len(turn.text)), True, key=is_too_long) - 1

    def tokens_of(self, steps: Iterable[Step]) -> int:
        """Return the tokens that these steps take now."""
        return sum(self.step_tokens[step] for step in steps)

    def clip(self, step: Step, turns: Iterable[Turn], chars: int) -> None:
        """Show at most about `chars` characters of each of these turns of the step."""
        for turn in turns:
            self.clips[turn.id] = min(chars, self.clips.get(turn.id, chars))
        self.tokens -= self.step_tokens[step]
        self.step_tokens[step] = self.measure(step)
        self.tokens += self.step_tokens[step]

    def drop_thinking_through(self, number: int) -> None:
        """Show the turns up to this number without their signed thinking, if any of them has some."""
        if any(has_bound_thinking(step.first.message) for step in self.steps):
            self.stale_through = max(self.stale_through, number)
            self.step_tokens = {step: self.measure(step) for step in self.steps}
            self.tokens = sum(self.step_tokens.values())

    def remove(self, step: Step) -> None:
        """Take the step out of the window."""
        self.tokens -= self.step_tokens.pop(step)
        self.turn_count -= len(step.turns)

    def _usual_limit(self, step: Step, turn: Turn) -> int | None:
        """Return the length at which the turn is clipped without any fold, or None if it is shown whole.

        Later turns must not change this, or a window would not extend the one before.
        """
        if turn.role == "user" or step in self.system_prompt or self.was_unfolded(step):
            return None
        if must_go_back_whole(turn.message):
            return None
        if _holds_a_file(step, turn):
            return max(self.policy.clip_chars, int(FILE_SHARE * self.policy.budget * BYTES_PER_TOKEN))
        return self.policy.clip_chars


def _holds_a_file(step: Step, turn: Turn) -> bool:
    """Return whether the turn is an edit, a command with a here-document, or the result of reading a file."""
    if turn is step.first:
        return any(kind_of(call) == "edit" or "<<" in argument(call, COMMAND) for call in turn.tool_calls)
    return any(call.id == turn.tool_call_id and kind_of(call) == "read" for call in step.first.tool_calls)


def _shorter(first: int | None, second: int | None) -> int | None:
    """Return the stricter of two limits, where None means no limit."""
    if first is None:
        return second
    if second is None:
        return first
    return min(first, second)


def _system_prompt(steps: Sequence[Step]) -> list[Step]:
    """Return the system messages with which the session began. A later one is an ordinary turn."""
    prompt = []
    for number, step in enumerate(steps, start=1):
        if step.first.role != "system" or step.first.number != number:
            break
        prompt.append(step)
    return prompt


def _latest_request(steps: Sequence[Step]) -> Step | None:
    for step in reversed(steps):
        if is_prompt(step.first.message):
            return step
    return None
