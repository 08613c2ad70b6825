"""A real training of the default base model: two good adapters, a bad one, and a rollback.

python benchmarks/training.py TRANSCRIPT

TRANSCRIPT is one long session in the plain format. Each of its episodes becomes a session.
"""

import os
import sys
import time
from pathlib import Path

from harness import read_turns, sandbox, write_turns
from huggingface_hub import snapshot_download

import foldmem
from foldmem.agent import Agent
from foldmem.machine.lora_versions import WEIGHTS, AdapterVersions
from foldmem.machine.settings import Settings
from foldmem.skills.episodes import episodes
from foldmem.train import training
from foldmem.train.training import Recipe

TASK = "The test for parse_date fails on leap days. Fix it."


def as_sessions(transcript: Path, memory: foldmem.Memory) -> None:
    with foldmem.open(namespace="whole") as whole:
        (name,) = whole.ingest(transcript, session="whole").sessions
        found = list(episodes(whole.session(name, ended=True).turns()))
    lines = read_turns(transcript)
    cut = [lines[turn.number - 1] | {"session": f"task-{n}"} for n, each in enumerate(found) for turn in each.turns]
    memory.ingest(write_turns(Path("tasks.jsonl"), cut))


def trained(memory: foldmem.Memory, base_model: str, recipe: Recipe, scored: int = 8) -> bool:
    start = time.process_time()
    with training.training_lock():
        plan = training.plan(memory._namespace, base_model, recipe)
        plan = plan._replace(held_out=plan.held_out._replace(examples=plan.held_out.examples[:scored]))
        version = training.train(memory._namespace, plan)
    sizes = (
        f"{len(part.examples)} examples of {len(part.sessions)} sessions" for part in (plan.training, plan.held_out)
    )
    print(version.name, plan.recipe, " / ".join(sizes), f"{time.process_time() - start:.0f} s of CPU")
    print(f"  loss {version.loss} against {version.rivals}, promoted: {version.promoted}", flush=True)
    return version.promoted


def in_use(memory: foldmem.Memory, base_model: str) -> tuple[bytes, str]:
    """The current adapter's weights, and how an agent that wears it starts on a task."""
    adapters, quiet = (
        AdapterVersions(memory.namespace),
        {"brief_budget": 0, "skill_budget": 0, "learn": False, "max_output": 40},
    )
    version = adapters.current(base_model)
    reply = Agent(f"local:{base_model}", only=["bash"], max_turns=1, settings=quiet).run_sync(TASK).text
    print(f"{version.name} replies: {reply!r}", flush=True)
    return (adapters.verified_folder(version) / WEIGHTS).read_bytes(), reply


def main(transcript: Path) -> None:
    folder = snapshot_download(Settings().base_model, allow_patterns=["*.json", "*.txt", "model.safetensors"])
    base_model = os.path.realpath(folder)
    with sandbox(), foldmem.open() as memory:
        as_sessions(transcript, memory)
        assert trained(memory, base_model, Recipe(steps=8))
        first = in_use(memory, base_model)
        assert trained(memory, base_model, Recipe(steps=12))
        assert not trained(memory, base_model, Recipe(steps=2, learning_rate=0.1), scored=2)
        assert in_use(memory, base_model)[0] != first[0]
        AdapterVersions(memory.namespace).roll_back(base_model)
        assert in_use(memory, base_model) == first
        print("The rollback restored the weights exactly.")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
