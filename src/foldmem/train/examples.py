"""Making a data set from trajectories: choosing the sessions to hold out, and cutting the work into short examples."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from foldmem.core.errors import BadInput
from foldmem.core.ids import make_id
from foldmem.core.text import counted
from foldmem.core.tokens import message_tokens
from foldmem.core.turns import Message, Turn
from foldmem.machine.lora_versions import Version
from foldmem.train.trajectories import Trajectory
from foldmem.window.clip import as_shown
from foldmem.window.steps import Step

HELD_OUT_ONE_IN = 5
MIN_SESSIONS = HELD_OUT_ONE_IN  # With fewer, none would be held out.
MIN_HELD_OUT_LIMIT = 8  # However short the training, it is scored on this many examples if there are that many.
EXAMPLE_TOKENS = 500  # By our estimate. A small model's tokenizer finds about half as many again.
CONTEXT_CHARS = 350  # A turn that is not learned is clipped to this.


class Example(NamedTuple):
    """A few consecutive steps of a trajectory, with enough context to make sense of them."""

    session: str
    turn_ids: list[str]
    context: list[Message]
    messages: list[Message]  # The assistant's replies among these are what is learned.


class DataSet(NamedTuple):
    """The examples to train on, or those that are held out, and the sessions that they were drawn from."""

    sessions: list[str]
    examples: list[Example]

    def turn_ids(self) -> dict[str, list[str]]:
        """Return, for each session, the ids of its turns that are in any example."""
        ids_by_session: dict[str, set[str]] = {name: set() for name in self.sessions}
        for example in self.examples:
            ids_by_session[example.session].update(example.turn_ids)
        return {name: sorted(ids) for name, ids in ids_by_session.items()}


def split(
    trajectories: Sequence[Trajectory], families: Mapping[str, str], earlier: Sequence[Version], max_examples: int
) -> tuple[DataSet, DataSet]:
    """Return a set to train on, of up to `max_examples`, and a set to hold out. Raise BadInput with too little data.

    `families` maps each session to a key that it shares with related ones. A family stays together, and on
    the side where the `earlier` versions put it.
    """
    present = {families[trajectory.session] for trajectory in trajectories}
    if len(present) < MIN_SESSIONS:
        raise BadInput(_too_few_sessions(len(present), len(trajectories)))

    held_out_families = _families_to_hold_out(present, families, earlier)
    to_train_on = []
    to_hold_out = []
    for trajectory in trajectories:
        if families[trajectory.session] in held_out_families:
            to_hold_out.append(trajectory)
        else:
            to_train_on.append(trajectory)

    training = _sample(to_train_on, max_examples)
    held_out = _sample(to_hold_out, max(max_examples // (HELD_OUT_ONE_IN - 1), MIN_HELD_OUT_LIMIT))
    if not training.examples:
        raise BadInput("too little data: no session is left to train on. Come back after more work.")
    if not held_out.examples:
        raise BadInput("too little data: no session is left to hold out. Come back after more work.")
    return training, held_out


def cut(trajectory: Trajectory) -> Iterator[Example]:
    """Yield examples in which each reply stands once, whole. Each has the request and the step before it as context."""
    request, *steps = trajectory.steps
    context_steps = [request]
    for group in _groups(request, steps):
        messages = _with_whole_replies(group)
        if any(message.role == "assistant" for message in messages):
            turn_ids = []
            for step in [*context_steps, *group]:
                turn_ids += [turn.id for turn in step.turns]
            yield Example(trajectory.session, turn_ids, _as_context(context_steps), messages)
        context_steps = [request, group[-1]]


def _groups(request: Step, steps: Sequence[Step]) -> list[list[Step]]:
    """Cut the steps into groups that each fill one example, counting its context. A long step makes a group alone."""
    groups: list[list[Step]] = []
    tokens = 0
    context_steps = [request]
    for step in steps:
        step_tokens = _tokens_of(_with_whole_replies([step]))
        if not groups or tokens + step_tokens > EXAMPLE_TOKENS:
            groups.append([])
            tokens = _tokens_of(_as_context(context_steps))
        groups[-1].append(step)
        tokens += step_tokens
        context_steps = [request, step]
    return groups


def _too_few_sessions(sessions: int, trajectories: int) -> str:
    message = (
        f"too little data: {counted(sessions, 'session')} with work that succeeded, and training needs "
        f"{MIN_SESSIONS}, since it holds out whole ones. Come back after more sessions, or run: foldmem import"
    )
    if trajectories:
        message += f"\nTo train elsewhere on {counted(trajectories, 'trajectory')}: foldmem skill-train --export FILE"
    return message


def _families_to_hold_out(present: set[str], families: Mapping[str, str], earlier: Sequence[Version]) -> set[str]:
    """Return those that were held out before, and enough new ones to keep up the share. None was ever trained on."""
    trained: set[str] = set()
    held_out: set[str] = set()
    for version in earlier:
        trained.update(families[name] for name in version.trained if name in families)
        held_out.update(families[name] for name in version.held_out if name in families)
    held_out -= trained

    missing = len(present) // HELD_OUT_ONE_IN - len(held_out & present)
    if missing > 0:
        held_out.update(_shuffled(present - held_out - trained)[:missing])
    return held_out


def _sample(trajectories: Sequence[Trajectory], limit: int) -> DataSet:
    by_last_turn = {}  # Forks share turns, and so give some of the same examples.
    for trajectory in trajectories:
        for example in cut(trajectory):
            by_last_turn[example.turn_ids[-1]] = example
    chosen = [by_last_turn[turn_id] for turn_id in _shuffled(set(by_last_turn))[:limit]]
    return DataSet(sorted({trajectory.session for trajectory in trajectories}), chosen)


def _as_context(steps: Sequence[Step]) -> list[Message]:
    """Return the steps' messages with every turn clipped."""
    messages = []
    for step in steps:
        messages += step.messages(lambda turn: as_shown(turn, CONTEXT_CHARS))
    return messages


def _with_whole_replies(steps: Sequence[Step]) -> list[Message]:
    """Return the steps' messages with every turn clipped but the assistant's."""

    def show(turn: Turn) -> Message:
        return as_shown(turn, None if turn.role == "assistant" else CONTEXT_CHARS)

    messages = []
    for step in steps:
        messages += step.messages(show)
    return messages


def _tokens_of(messages: Sequence[Message]) -> int:
    return sum(map(message_tokens, messages))


def _shuffled(keys: set[str]) -> list[str]:
    """Order the keys by their hashes, so that adding more leaves the others in the same order."""
    return sorted(keys, key=lambda key: make_id("order", key))
