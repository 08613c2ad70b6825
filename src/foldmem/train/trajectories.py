"""Trajectories: episodes of work that succeeded, redacted and cleaned so that a model may be trained on them."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from foldmem.core.errors import BadInput, StoreError
from foldmem.core.frames import without_frames
from foldmem.core.text import to_json
from foldmem.core.turns import Message, Turn
from foldmem.machine.files import replacing
from foldmem.messages import openai
from foldmem.redaction.standard import redact_message
from foldmem.skills.episodes import episodes
from foldmem.store import known_copies, sessions, turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.window.clip import as_shown
from foldmem.window.steps import Step, steps_of


class Trajectory(NamedTuple):
    """One piece of work that succeeded."""

    session: str
    steps: list[Step]  # From the user's request to the last reply.


def successful(namespace: OpenNamespace) -> Iterator[Trajectory]:
    """Yield each piece of work in the namespace that succeeded, once, though forks may share it.

    Work that has lost a turn is left out whole, since its other turns are likely to repeat what that one said.
    """
    with namespace.read():
        all_sessions = sessions.listing(namespace)
    seen_endings = set()
    for session in reversed(all_sessions):
        if session.info.state == "erased":
            continue
        with namespace.read():
            history = turns.load(namespace, turns.path(namespace, session.position))
        for episode in episodes(history):
            if episode.outcome != "succeeded" or any(turn.removal for turn in episode.turns):
                continue
            steps = _cleaned_steps(episode.turns)
            if steps and steps[-1].first.id not in seen_endings:
                seen_endings.add(steps[-1].first.id)
                yield Trajectory(session.info.name, steps)


def families(namespace: OpenNamespace) -> dict[str, str]:
    """Return, for each session, a key that it shares with its forks and sub-agents, which have seen the same task."""
    parents = {}
    own_keys = {}  # A fork starts with the same turn as its source.
    with namespace.read():
        for session in sessions.listing(namespace):
            name = session.info.name
            first_turn = turns.load(namespace, turns.path(namespace, session.position)[:1])
            own_keys[name] = first_turn[0].id if first_turn else name
            parents[name] = session.info.parent
    return {name: own_keys[_top_ancestor(name, parents)] for name in parents}


def export(namespace: OpenNamespace, path: str, *, dry_run: bool = False) -> int:
    """Write a line for each trajectory, in the chat format of OpenAI's fine-tuning, and return how many there are."""
    _check_target(namespace, path)
    trajectories = list(successful(namespace))
    if not trajectories:
        raise BadInput(
            f"namespace {namespace.name} has no work that succeeded. Come back after more, or: foldmem import"
        )
    if dry_run:
        return len(trajectories)

    with replacing(path) as file:
        for trajectory in trajectories:
            file.write(to_json({"messages": _as_openai_messages(trajectory)}) + "\n")
    with suppress(StoreError), namespace.write():  # A read-only store may be exported too.
        known_copies.add(namespace, path)
    return len(trajectories)


def _check_target(namespace: OpenNamespace, path: str) -> None:
    if path == "-":
        raise BadInput("the data set is not written to standard output. Name a file.")
    target = os.path.realpath(path)
    if os.path.isdir(target):
        raise BadInput(f"{target} is a folder. Name a file.")
    if namespace.db.path and target.startswith(os.path.realpath(namespace.db.path)):
        raise BadInput(f"{path} is the store itself. Export to another file.")


def _top_ancestor(name: str, parents: Mapping[str, str | None]) -> str:
    """Follow a sub-agent's session up to the one that started it all. Imported parents may be missing, or circular."""
    visited = set()
    while True:
        parent = parents[name]
        if parent is None or parent not in parents or parent in visited:
            return name
        visited.add(name)
        name = parent


def _as_openai_messages(trajectory: Trajectory) -> list[dict[str, Any]]:
    messages: list[Message] = []
    for step in trajectory.steps:
        messages += step.messages(lambda turn: as_shown(turn, None))
    while messages[-1].role == "tool":  # Hosted trainers want the last message to be a reply.
        messages.pop()
    return [openai.message(message) for message in messages]


def _cleaned_steps(episode_turns: Sequence[Turn]) -> list[Step]:
    """Return the steps from the first request to the last reply, without system messages or empty ones."""
    steps = [step for step in steps_of(map(_cleaned, episode_turns)) if _says_something(step.first)]
    while steps and steps[0].first.role != "user":
        steps.pop(0)
    while steps and steps[-1].first.role != "assistant":
        steps.pop()
    return steps


def _cleaned(turn: Turn) -> Turn:
    """Keep only a turn's text and calls, redacted. Recalled text goes: it may be from a held-out or erased session."""
    bare = turn.message._replace(text=without_frames(turn.text), thinking=(), attachments=(), speaker=None, meta=None)
    return turn._replace(message=redact_message(bare))


def _says_something(turn: Turn) -> bool:
    return turn.role in ("user", "assistant") and bool(turn.text.strip() or turn.tool_calls)
