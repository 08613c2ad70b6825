"""The turns that are in a window: how each is shown, and how many tokens it takes."""

from collections.abc import Iterable, Sequence

from foldmem.core.tokens import message_tokens
from foldmem.core.turns import NEVER_FOLDS, UNFOLDED, Message, Turn
from foldmem.window.clip import as_shown
from foldmem.window.layout import Layout
from foldmem.window.policy import Policy
from foldmem.window.steps import Step, steps_of


class Contents:
    """The turns in a window, grouped into steps, with a running count of their tokens.

    This is a working copy in memory. Planning a fold changes it with `clip` and `remove`, and rendering reads it.
    `turns` are the turns that stay under the layout, in order.
    """

    def __init__(self, layout: Layout, turns: Sequence[Turn], policy: Policy) -> None:
        steps = steps_of(turns)
        self.policy = policy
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
        limit = clip_chars
        if not self._is_shown_whole(step):
            limit = _shorter(limit, self.policy.clip_chars)

        def show(turn: Turn) -> Message:
            return as_shown(turn, _shorter(limit, self.clips.get(turn.id)))

        return step.messages(show)

    def measure(self, step: Step, clip_chars: int | None = None) -> int:
        """Return the step's tokens as it is shown, or as it would be with each of its turns clipped to `clip_chars`."""
        return sum(map(message_tokens, self.messages(step, clip_chars)))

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

    def remove(self, step: Step) -> None:
        """Take the step out of the window."""
        self.tokens -= self.step_tokens.pop(step)
        self.turn_count -= len(step.turns)

    def _is_shown_whole(self, step: Step) -> bool:
        """Say whether the step is exempt from the policy's limit on the length of a turn."""
        return step is self.latest_request or step in self.system_prompt or self.was_unfolded(step)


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
        if step.first.role == "user":
            return step
    return None
