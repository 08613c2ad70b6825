"""The turns that are in a window, how each is shown and what each costs."""

from collections.abc import Sequence
from itertools import takewhile

from foldmem.core.tokens import message_tokens
from foldmem.core.turns import NEVER_FOLDS, UNFOLDED, Message, Turn
from foldmem.window.clip import shown
from foldmem.window.layout import Layout
from foldmem.window.policy import Policy
from foldmem.window.steps import Step, steps_of


class Scene:
    """`turns` are the layout's held turns and all that follow its cut, in order."""

    def __init__(self, layout: Layout, turns: Sequence[Turn], policy: Policy) -> None:
        self.policy = policy
        self.caps = dict(layout.caps)
        self.unfolded = {turn_id: order for order, turn_id in enumerate(layout.unfolded)}
        steps = steps_of(turns)
        self.request = next((step for step in reversed(steps) if step.first.role == "user"), None)
        opening = takewhile(
            lambda pair: pair[1].first.role == "system" and pair[0] == pair[1].first.number, enumerate(steps, 1)
        )
        self.opening = [step for _, step in opening]  # The session's system prompt.
        self.costs = {step: self.cost(step) for step in steps}
        self.tokens = sum(self.costs.values())
        self.turns = len(turns)

    @property
    def steps(self) -> list[Step]:
        return list(self.costs)

    def priority(self, step: Step) -> int:
        floor = NEVER_FOLDS if step in self.opening else UNFOLDED if step.first.id in self.unfolded else 0
        return max(floor, *(turn.priority for turn in step.turns))

    def messages(self, step: Step, cap: int | None = None) -> list[Message]:
        """The step as it is shown, or as it would be with each of its turns cut to `cap` characters."""
        whole = step is self.request or step in self.opening or step.first.id in self.unfolded
        usual = None if whole else self.policy.clip_chars

        def show(turn: Turn) -> Message:
            limits = (usual, cap, self.caps.get(turn.id))
            return shown(turn, min((limit for limit in limits if limit is not None), default=None))

        return step.messages(show)

    def cost(self, step: Step, cap: int | None = None) -> int:
        return sum(map(message_tokens, self.messages(step, cap)))

    def shorten(self, step: Step, turns: Sequence[Turn], cap: int) -> None:
        self.caps |= {turn.id: min(cap, self.caps.get(turn.id, cap)) for turn in turns}
        self.tokens -= self.costs[step]
        self.costs[step] = self.cost(step)
        self.tokens += self.costs[step]

    def remove(self, step: Step) -> None:
        self.tokens -= self.costs.pop(step)
        self.turns -= len(step.turns)
