"""Deciding what leaves the window. It happens rarely and in big steps, so that prompt caches keep working."""

from bisect import bisect_left
from collections.abc import Collection, Sequence

from foldmem.core.errors import BadInput
from foldmem.core.tokens import PER_MESSAGE, message_tokens, text_tokens
from foldmem.core.turns import FOLDS_FIRST, NEVER_FOLDS, ORDINARY, UNFOLDED, Turn
from foldmem.window.contents import Scene
from foldmem.window.fold_map import LEAST_TOKENS, fold_map
from foldmem.window.folds import split
from foldmem.window.layout import Layout
from foldmem.window.policy import Policy
from foldmem.window.steps import Step

MAP_SHARE = 0.15
MAP_MOST_TOKENS = 6_000
BULKY_TOKENS = 200
BULKY_CAP = 180
SPARE_TOKENS = 8  # For the opening message that Anthropic's shape may need.


def map_tokens(layout: Layout) -> int:
    return text_tokens(layout.map) + PER_MESSAGE if layout.map else 0


def fold_is_due(layout: Layout, scene: Scene, fixed: int) -> bool:
    """`fixed` is the tokens of what never folds: pins, the caller's system prompt, tool schemas."""
    policy = scene.policy
    limit = min(policy.trigger(layout.landed), policy.budget - SPARE_TOKENS)
    return fixed + map_tokens(layout) + scene.tokens > limit or scene.turns > (policy.most_turns or scene.turns)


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
    """The layout after one fold: down to the policy's share of the budget, or to a `target` that was asked for."""
    plan = _Plan(layout, turns, fixed, policy)
    steps = plan.scene.steps
    # What the model is about to act on stays as long as anything can.
    fresh = {step for step in steps if step.first.id in just_unfolded}
    fresh.update(step for step in steps[-1:] if step.waiting)
    fresh.update(steps[-policy.keep :] if target is None or keep_recent else ())
    plan.shed(int(policy.fold_to * policy.budget) if target is None else target, fresh)
    plan.squeeze()
    return plan.result()


class _Plan:
    def __init__(self, layout: Layout, turns: Sequence[Turn], fixed: int, policy: Policy) -> None:
        self.before, self.turns, self.fixed, self.policy = layout, turns, fixed, policy
        self.scene = Scene(layout._replace(caps=()), turns, policy)
        self.cut = layout.cut
        # A map grows by at most an eighth of what it stands for: a longer digest would not be worth its tokens.
        grown = map_tokens(layout) + 100 + sum(message_tokens(turn.message) for turn in turns) // 8
        self.map_room = min(int(MAP_SHARE * policy.budget), MAP_MOST_TOKENS, grown)

    @property
    def tokens(self) -> int:
        return self.fixed + (self.map_room if self.cut else 0) + self.scene.tokens

    def shed(self, target: int, fresh: set[Step]) -> None:
        """Give up what matters least until the target is met or nothing more may go."""
        scene, policy = self.scene, self.policy
        most_turns = policy.most_turns * policy.fold_to / policy.fold_at if policy.most_turns else scene.turns
        loose = [
            s for s in scene.steps if s not in fresh and s is not scene.request and scene.priority(s) < NEVER_FOLDS
        ]
        # Turns that were asked back go last, but only half of the room is theirs, or the present would have none.
        asked = sorted((step for step in loose if step.first.id in scene.unfolded), key=self._leaving_order)
        while self.tokens > target and len(asked) > 1 and sum(scene.costs[step] for step in asked) > target // 2:
            loose.remove(asked[0])
            self._remove(asked.pop(0))
        for step, turn, cap in self._stubs(loose, recent=target // 2):
            if self.tokens > target:
                scene.shorten(step, [turn], cap)
        for step in sorted(loose, key=self._leaving_order):
            if self.tokens > target or scene.turns > most_turns:
                self._remove(step)

    def squeeze(self) -> None:
        """If what may not go is still too much, clip it: ordinary turns first and the latest request last."""
        scene, ceiling = self.scene, self.policy.budget - SPARE_TOKENS
        if self.tokens <= ceiling:
            return
        steps = scene.steps
        if scene.request and self.fixed + LEAST_TOKENS + scene.costs[scene.request] <= ceiling:
            steps.remove(scene.request)
        least = {step: scene.cost(step, 0) for step in steps}
        floor = self.fixed + scene.tokens - sum(scene.costs[step] - cost for step, cost in least.items())
        for step in sorted(steps, key=self._leaving_order):
            if floor + (LEAST_TOKENS if self.cut else 0) > ceiling and step is not scene.request:
                self._remove(step)
                steps.remove(step)
                floor -= least[step]
        self.map_room = max(LEAST_TOKENS, min(self.map_room, (ceiling - floor) // 2))

        ordinary = [s for s in steps if scene.priority(s) < NEVER_FOLDS and s is not scene.request]
        roomy = int(self.policy.fold_at * self.policy.budget)
        attempts = (ordinary, roomy, 400), (ordinary, ceiling, 200), (steps, roomy, 400), (steps, ceiling, 0)
        for chosen, goal, least_cap in attempts:
            if (cap := self._largest_cap(chosen, goal)) >= least_cap:
                for step in chosen:
                    scene.shorten(step, step.turns, cap)
                return
        raise BadInput(
            f"pins, system prompt and tools take {self.fixed:,} of {self.policy.budget:,} tokens, "
            "which leaves no room for the conversation. Raise the budget."
        )

    def result(self) -> Layout:
        before, budget = self.before, self.policy.budget
        leaving = [turn for turn in self.turns if before.cut < turn.number <= self.cut]
        folds, text = fold_map([*before.folds, *split(leaving, budget // 16, budget)], self.map_room)
        staying = {turn.id: turn.number for step in self.scene.steps for turn in step.turns}
        layout = Layout(
            self.cut,
            tuple(folds),
            text,
            held=tuple(turn_id for turn_id, number in staying.items() if number <= self.cut),
            caps=tuple(item for item in self.scene.caps.items() if item[0] in staying),
            unfolded=tuple(turn_id for turn_id in before.unfolded if turn_id in staying),
            serial=before.serial,
        )
        return layout._replace(landed=self.fixed + map_tokens(layout) + self.scene.tokens)

    def _stubs(self, steps: list[Step], recent: int) -> list[tuple[Step, Turn, int]]:
        """Turns to shorten where they stand: those of priority 0, then bulky tool output that is not recent."""
        old = [step for step in steps if self.scene.priority(step) < UNFOLDED]
        first = [(step, turn, 0) for step in old for turn in step.turns if turn.priority == FOLDS_FIRST]
        while old and (recent := recent - self.scene.costs[old[-1]]) > 0:
            old.pop()
        results = ((step, turn) for step in old for turn in step.turns if turn.role == "tool")
        return first + [(step, turn, BULKY_CAP) for step, turn in results if text_tokens(turn.text) > BULKY_TOKENS]

    def _leaving_order(self, step: Step) -> tuple[int, int, int]:
        return max(self.scene.priority(step), ORDINARY), self.scene.unfolded.get(step.first.id, -1), step.first.number

    def _remove(self, step: Step) -> None:
        self.scene.remove(step)
        self.cut = max(self.cut, step.turns[-1].number)

    def _largest_cap(self, steps: list[Step], goal: int) -> int:
        """The most characters that each of these steps' turns may keep within `goal` tokens, or -1."""
        others = self.tokens - sum(self.scene.costs[step] for step in steps)
        caps = range(4 * self.policy.budget)
        return bisect_left(caps, True, key=lambda cap: others + sum(self.scene.cost(s, cap) for s in steps) > goal) - 1
