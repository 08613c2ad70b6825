"""One training: plan it, fit an adapter, and promote that only if it beats what would be used without it."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import cycle, islice
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from foldmem.core.errors import BadInput, FoldmemError
from foldmem.core.progress import Progress
from foldmem.core.times import iso, now
from foldmem.machine import extras, lora_versions
from foldmem.machine.lora_versions import Shelf, Version
from foldmem.store import turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.train import chat, tokens, trajectories
from foldmem.train.examples import Part, split

if TYPE_CHECKING:
    from foldmem.train.network import Network

T = TypeVar("T")
Watch = Callable[[str], AbstractContextManager[Progress | None]]  # From a stage's title to its bar.

MOST_PASSES = 3
MOST_TOKENS = 1_024  # Of an example. Memory grows with it.


class Recipe(NamedTuple):
    steps: int = 200
    rank: int = 8
    learning_rate: float = 5e-4


class Plan(NamedTuple):
    base_model: str
    training: Part
    held_out: Part
    recipe: Recipe
    rival: Version | None  # The current version, unless it was trained on something since erased.
    repeats: Version | None  # One that was made just so. To make it again would waste a night, or undo a rollback.


def plan(namespace: OpenNamespace, base_model: str, recipe: Recipe) -> Plan:
    shelf, work = Shelf(namespace.name), list(trajectories.successful(namespace))
    earlier, current = shelf.versions(), shelf.current(base_model)
    training, held_out = split(work, trajectories.families(namespace), earlier, recipe.steps)
    recipe = recipe._replace(steps=min(recipe.steps, MOST_PASSES * len(training.examples)))
    rival = current if current and not erased(namespace, current) else None
    made = base_model, training.turn_ids(), held_out.turn_ids(), recipe._asdict()
    same = (each for each in earlier if (each.base_model, each.trained, each.held_out, each.recipe) == made)
    decided = (each for each in same if each.promoted or set(each.rivals) <= {"base", rival and rival.name})
    return Plan(base_model, training, held_out, recipe, rival, next(decided, None))


def train(namespace: OpenNamespace, planned: Plan, watch: Watch = lambda _: nullcontext()) -> Version:
    """Call it under `alone`. It starts from the base model, so that nothing erased is handed on."""
    shelf, recipe = Shelf(namespace.name), planned.recipe
    with watch("Loading the model"):
        from foldmem.train.network import Network

        network = Network(planned.base_model)
    training, held_out = _encoded(network, planned.training), _encoded(network, planned.held_out)

    def loss_of(name: str) -> float:
        losses = _watched(map(network.total_loss, held_out), len(held_out), watch, f"Scoring {name}")
        return sum(losses) / sum(len(example.learned) for example in held_out)

    rivals = {"base": loss_of("the base model")}
    if rival := planned.rival:
        network.wear(shelf.checked(rival))
        rivals[rival.name] = loss_of(rival.name)
        network.take_off()
    steps = network.fit(list(islice(cycle(training), recipe.steps)), recipe.rank, recipe.learning_rate)
    _watched(steps, recipe.steps, watch, "Training")
    loss = loss_of(name := shelf.next_name())
    version = Version(
        *(name, iso(now()), planned.base_model, planned.training.turn_ids(), planned.held_out.turn_ids()),
        recipe=recipe._asdict(),
        loss=loss if math.isfinite(loss) else None,
        rivals=rivals,
        promoted=loss < min(rivals.values()),
    )
    return shelf.publish(version, network.save)


@contextmanager
def alone() -> Iterator[None]:
    """One training at a time, in all namespaces. The system frees the lock when its holder dies."""
    extras.require("train")
    from filelock import FileLock, Timeout

    lora_versions.root().mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        held = FileLock(lora_versions.root() / "lock").acquire(blocking=False)
    except Timeout:
        raise FoldmemError("another training is running. Try again when it has ended.") from None
    with held:
        yield


def erased(namespace: OpenNamespace, version: Version) -> list[str]:
    """The turns that its weights were trained on, and that have been erased since, here or on another machine."""
    with namespace.read():
        places = (turns.place(namespace, turn_id) for turn_id in sorted(version.turn_ids) if version.promoted)
        read = turns.stream(namespace, [place.row for place in places if place])
        return [turn.id for _, turn in read if turn.removal == "erased"]


def _encoded(network: "Network", part: Part) -> list[tokens.Tokens]:
    spoken = ([*chat.lines(each.context), *chat.lines(each.messages, learn=True)] for each in part.examples)
    encoded = [tokens.encode(network.tokenizer, lines) for lines in spoken]
    if not any(example.learned for example in encoded):
        raise BadInput(
            "too little data: every reply on one side of the split held a secret. Come back after more work."
        )
    return [example.within(min(MOST_TOKENS, network.context_size)) for example in encoded if example.learned]


def _watched(work: Iterable[T], total: int, watch: Watch, title: str) -> list[T]:
    done: list[T] = []
    with watch(title) as progress:
        for result in work:
            done.append(result)
            if progress:
                progress(len(done), total)
    return done
