"""One training: plan it, fit a LoRA adapter, and promote that only if it beats what would be used without it."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import cycle, islice
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from foldmem.core.errors import BadInput, FoldmemError
from foldmem.core.progress import Progress
from foldmem.core.times import format_iso, now
from foldmem.machine import extras, lora_versions
from foldmem.machine.lora_versions import AdapterVersions, Version
from foldmem.store import turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.train import chat, tokens, trajectories
from foldmem.train.examples import DataSet, split

if TYPE_CHECKING:
    from foldmem.train.network import Network

T = TypeVar("T")
ProgressBar = Callable[[str], AbstractContextManager[Progress | None]]  # Given a stage's title, it shows a bar.

MAX_PASSES = 3  # Over the examples. With little data, more steps would only memorise it.
MAX_EXAMPLE_TOKENS = 1_024  # The memory that training takes grows with this.


class Recipe(NamedTuple):
    """The hyperparameters of a training. One step reads one example."""

    steps: int = 200
    rank: int = 8
    learning_rate: float = 5e-4


class Plan(NamedTuple):
    """Everything that is decided before a model is loaded."""

    base_model: str
    training: DataSet
    held_out: DataSet
    recipe: Recipe
    to_beat: Version | None  # The current version, unless it was trained on something that has since been erased.
    repeats: Version | None  # An earlier version from this same plan. Redoing it wastes a night or undoes a rollback.


def plan(namespace: OpenNamespace, base_model: str, recipe: Recipe) -> Plan:
    """Choose the data for a training, and the version that it must beat. Raise BadInput with too little data."""
    adapters = AdapterVersions(namespace.name)
    work = list(trajectories.successful(namespace))
    earlier = adapters.versions()
    to_beat = adapters.current(base_model)
    training, held_out = split(work, trajectories.families(namespace), earlier, max_examples=recipe.steps)
    recipe = recipe._replace(steps=min(recipe.steps, MAX_PASSES * len(training.examples)))
    if to_beat and erased_turns(namespace, to_beat):
        to_beat = None
    planned = Plan(base_model, training, held_out, recipe, to_beat, repeats=None)
    return planned._replace(repeats=_already_made(planned, earlier))


def train(namespace: OpenNamespace, planned: Plan, progress_bar: ProgressBar = lambda _: nullcontext()) -> Version:
    """Carry out a plan, and record and return the new version, whether it was promoted or not. Call it under `alone`.

    It starts from the base model and not from the current version, so that nothing erased is handed on.
    """
    adapters = AdapterVersions(namespace.name)
    recipe = planned.recipe
    with progress_bar("Loading the model"):
        from foldmem.train.network import Network  # It imports PyTorch, which takes seconds.

        network = Network(planned.base_model)
    training = _encode(network, planned.training)
    held_out = _encode(network, planned.held_out)

    def held_out_loss(name: str) -> float:
        """Return the network's mean loss for each held-out token."""
        losses = _run_with_bar(map(network.total_loss, held_out), len(held_out), progress_bar, f"Scoring {name}")
        return sum(losses) / sum(len(example.learned) for example in held_out)

    losses_to_beat = {"base": held_out_loss("the base model")}
    if planned.to_beat:
        network.load_adapter(adapters.verified_folder(planned.to_beat))
        losses_to_beat[planned.to_beat.name] = held_out_loss(planned.to_beat.name)
        network.remove_adapter()

    examples = list(islice(cycle(training), recipe.steps))
    _run_with_bar(network.fit(examples, recipe.rank, recipe.learning_rate), recipe.steps, progress_bar, "Training")
    name = adapters.next_name()
    loss = held_out_loss(name)
    version = Version(
        name=name,
        at=format_iso(now()),
        base_model=planned.base_model,
        trained=planned.training.turn_ids(),
        held_out=planned.held_out.turn_ids(),
        recipe=recipe._asdict(),
        loss=loss if math.isfinite(loss) else None,
        rivals=losses_to_beat,
        promoted=loss < min(losses_to_beat.values()),
    )
    return adapters.publish(version, network.save)


@contextmanager
def training_lock() -> Iterator[None]:
    """Hold the lock that allows one training at a time, in all namespaces. The system frees it if its holder dies."""
    extras.require("train")
    from filelock import FileLock, Timeout

    folder = lora_versions.root()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / "lock").acquire(blocking=False)
    except Timeout:
        raise FoldmemError("another training is running. Try again when it has ended.") from None
    with lock:
        yield


def erased_turns(namespace: OpenNamespace, version: Version) -> list[str]:
    """Return the ids of turns that a version was trained on and that have since been erased, here or elsewhere."""
    if not version.promoted:
        return []  # Its weights were not kept.
    with namespace.read():
        positions = [turns.position_of(namespace, turn_id) for turn_id in sorted(version.turn_ids)]
        rows = [position.row for position in positions if position]
        return [turn.id for _, turn in turns.stream(namespace, rows) if turn.removal == "erased"]


def _already_made(planned: Plan, earlier: Iterable[Version]) -> Version | None:
    """Return an earlier version with the same model, data and recipe, unless doing it again could end otherwise."""
    inputs = (planned.base_model, planned.training.turn_ids(), planned.held_out.turn_ids(), planned.recipe._asdict())
    still_to_beat = {"base"}
    if planned.to_beat:
        still_to_beat.add(planned.to_beat.name)
    for version in earlier:
        if (version.base_model, version.trained, version.held_out, version.recipe) != inputs:
            continue
        # One that lost to a version which is no longer in use deserves another try.
        if version.promoted or set(version.rivals) <= still_to_beat:
            return version
    return None


def _encode(network: "Network", data: DataSet) -> list[tokens.Tokens]:
    """Return the tokens of each example that has a reply to learn."""
    limit = min(MAX_EXAMPLE_TOKENS, network.context_size)
    encoded = []
    for example in data.examples:
        lines = chat.lines(example.context) + chat.lines(example.messages, learn=True)
        example_tokens = tokens.encode(network.tokenizer, lines)
        if example_tokens.learned:
            encoded.append(example_tokens.within(limit))
    if not encoded:
        raise BadInput(
            "too little data: every reply on one side of the split held a secret. Come back after more work."
        )
    return encoded


def _run_with_bar(work: Iterable[T], total: int, progress_bar: ProgressBar, title: str) -> list[T]:
    """Run lazy work to its end while showing its progress, and return its results."""
    results: list[T] = []
    with progress_bar(title) as progress:
        for result in work:
            results.append(result)
            if progress:
                progress(len(results), total)
    return results
