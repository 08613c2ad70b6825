"""From trajectories to a data set: which sessions are held out, and the short examples that a training reads."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from foldmem.core.errors import BadInput
from foldmem.core.ids import make_id
from foldmem.core.text import counted
from foldmem.core.tokens import message_tokens
from foldmem.core.turns import Message
from foldmem.machine.lora_versions import Version
from foldmem.train.trajectories import Trajectory
from foldmem.window.clip import shown
from foldmem.window.steps import Step

LEAST_SESSIONS = HELD_OUT_ONE_IN = 5
EXAMPLE_TOKENS = 500  # By our estimate. A small model's tokenizer finds about half as many again.
CONTEXT_CHARS = 350


class Example(NamedTuple):
    session: str
    turn_ids: list[str]
    context: list[Message]
    messages: list[Message]  # The replies among these are what is learned.


class Part(NamedTuple):
    """One side of the split."""

    sessions: list[str]
    examples: list[Example]

    def turn_ids(self) -> dict[str, list[str]]:
        read: dict[str, set[str]] = {name: set() for name in self.sessions}
        for example in self.examples:
            read[example.session].update(example.turn_ids)
        return {name: sorted(ids) for name, ids in read.items()}


def split(
    work: Sequence[Trajectory], families: Mapping[str, str], earlier: Sequence[Version], most: int
) -> tuple[Part, Part]:
    """Up to `most` examples to train on, and some to hold out. A family stays on the side that it was first put on."""
    present = _shuffled({families[each.session] for each in work})
    if len(present) < LEAST_SESSIONS:
        raise BadInput(
            f"too little data: {counted(len(present), 'session')} with work that succeeded, and training needs "
            f"{LEAST_SESSIONS}, since it holds out whole ones. Come back after more sessions, or run: foldmem import"
            + f"\nTo train elsewhere on {counted(len(work), 'trajectory')}: foldmem skill-train --export FILE"
            * bool(work)
        )
    trained = {families.get(name) for version in earlier for name in version.trained}
    held = {families.get(name) for version in earlier for name in version.held_out} - trained
    lacking = len(present) // HELD_OUT_ONE_IN - len(held.intersection(present))
    held.update([family for family in present if family not in held and family not in trained][: max(lacking, 0)])
    training = _part([each for each in work if families[each.session] not in held], most)
    held_out = _part([each for each in work if families[each.session] in held], max(most // 4, 8))
    if not (training.examples and held_out.examples):
        side = "hold out" if training.examples else "train on"
        raise BadInput(f"too little data: no session is left to {side}. Come back after more work.")
    return training, held_out


def cut(trajectory: Trajectory) -> Iterator[Example]:
    """Each reply is in one example, whole. Before it stand the request and at least one step, in brief."""
    request, *steps = trajectory.steps
    start = 0
    while start < len(steps):
        before = [request, *steps[max(start - 1, 0) : start]]
        context = [message for step in before for message in step.messages(lambda turn: shown(turn, CONTEXT_CHARS))]
        stop, messages = start + 1, _whole(steps[start])
        while stop < len(steps) and _fits([*context, *messages, *(following := _whole(steps[stop]))]):
            stop, messages = stop + 1, messages + following
        if any(message.role == "assistant" for message in messages):
            ids = [turn.id for step in (*before, *steps[start:stop]) for turn in step.turns]
            yield Example(trajectory.session, ids, context, messages)
        start = stop


def _part(work: Sequence[Trajectory], most: int) -> Part:
    by_last_turn = {example.turn_ids[-1]: example for trajectory in work for example in cut(trajectory)}
    chosen = [by_last_turn[key] for key in _shuffled(set(by_last_turn))[:most]]
    return Part(sorted({trajectory.session for trajectory in work}), chosen)


def _whole(step: Step) -> list[Message]:
    return step.messages(lambda turn: shown(turn, None if turn.role == "assistant" else CONTEXT_CHARS))


def _fits(messages: Sequence[Message]) -> bool:
    return sum(map(message_tokens, messages)) <= EXAMPLE_TOKENS


def _shuffled(keys: set[str]) -> list[str]:
    """By hash, so that more data leaves the order of the rest as it was."""
    return sorted(keys, key=lambda key: make_id("order", key))
