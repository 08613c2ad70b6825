"""The work that succeeded, as a model may see it: redacted, and without what foldmem itself put there."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import dropwhile
from typing import Any, NamedTuple

from foldmem.core.errors import BadInput, StoreError
from foldmem.core.frames import without_frames
from foldmem.core.text import to_json
from foldmem.core.turns import Turn
from foldmem.machine.files import replacing
from foldmem.messages import openai
from foldmem.redaction.standard import redact_message
from foldmem.skills.episodes import episodes
from foldmem.store import known_copies, sessions, turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.window.clip import shown
from foldmem.window.steps import Step, steps_of


class Trajectory(NamedTuple):
    session: str
    steps: list[Step]  # From a request to the last reply.


def successful(namespace: OpenNamespace) -> Iterator[Trajectory]:
    """One that has lost a turn is left out whole: the others are likely to repeat what that said."""
    with namespace.read():
        heads = [head for head in reversed(sessions.listing(namespace)) if head.info.state != "erased"]
    seen: set[str] = set()
    for head in heads:
        with namespace.read():
            path = turns.load(namespace, turns.path(namespace, head.position))
        for episode in episodes(path):
            is_fit = episode.outcome == "succeeded" and not any(turn.removal for turn in episode.turns)
            if is_fit and (steps := _steps(episode.turns)) and steps[-1].first.id not in seen:  # A fork has it too.
                seen.add(steps[-1].first.id)
                yield Trajectory(head.info.name, steps)


def families(namespace: OpenNamespace) -> dict[str, str]:
    """For each session, a key that it shares with its forks and sub-agents, which have seen the same task."""
    with namespace.read():
        heads = sessions.listing(namespace)
        firsts = {head.info.name: turns.load(namespace, turns.path(namespace, head.position)[:1]) for head in heads}
    parents = {head.info.name: head.info.parent for head in heads}

    def key(name: str, passed: frozenset[str]) -> str:
        if (parent := parents[name]) in parents and parent not in passed:
            return key(parent, passed | {name})
        return firsts[name][0].id if firsts[name] else name

    return {name: key(name, frozenset()) for name in parents}


def export(namespace: OpenNamespace, path: str, *, dry_run: bool = False) -> int:
    """Write a line for each trajectory, in the chat format of OpenAI's fine-tuning, and return how many."""
    if path == "-":
        raise BadInput("the data set is not written to standard output. Name a file.")
    if os.path.isdir(target := os.path.realpath(path)):
        raise BadInput(f"{target} is a folder. Name a file.")
    if namespace.db.path and target.startswith(os.path.realpath(namespace.db.path)):
        raise BadInput(f"{path} is the store itself. Export to another file.")
    if not (work := list(successful(namespace))):
        raise BadInput(
            f"namespace {namespace.name} has no work that succeeded. Come back after more, or: foldmem import"
        )
    if not dry_run:
        with replacing(path) as file:
            file.writelines(f"{to_json({'messages': _messages(trajectory)})}\n" for trajectory in work)
        with suppress(StoreError), namespace.write():  # A read-only store may be exported too.
            known_copies.add(namespace, path)
    return len(work)


def _messages(trajectory: Trajectory) -> list[dict[str, Any]]:
    """Hosted trainers want the last to be a reply, and not its tools' results."""
    *earlier, last = (step.messages(lambda turn: shown(turn, None)) for step in trajectory.steps)
    return [openai.message(message) for step in (*earlier, last[:1]) for message in step]


def _steps(episode: Sequence[Turn]) -> list[Step]:
    steps = [step for step in steps_of(map(_cleaned, episode)) if _says_something(step.first)]
    steps = list(dropwhile(lambda step: step.first.role != "user", steps))
    while steps and steps[-1].first.role != "assistant":
        steps.pop()
    return steps


def _cleaned(turn: Turn) -> Turn:
    """Recalled text would bring in other sessions, held-out and erased ones among them."""
    bare = turn.message._replace(text=without_frames(turn.text), thinking=(), attachments=(), speaker=None, meta=None)
    return turn._replace(message=redact_message(bare))


def _says_something(turn: Turn) -> bool:
    return turn.role in ("user", "assistant") and bool(turn.text.strip() or turn.tool_calls)
