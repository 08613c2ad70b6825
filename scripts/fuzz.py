"""Feed foldmem's parsers damaged input for a bounded time, in a temporary home.

A fault is any error but a FoldmemError, or input that leaves a store which cannot be read, exported or synced.

    python3 scripts/dev.py run python scripts/fuzz.py --seconds 60 [--seeds FOLDER] [TARGET ...]
"""

import argparse
import gzip
import json
import os
import sqlite3
import sys
import time
import traceback
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import chdir, closing, suppress
from functools import cache
from io import StringIO
from itertools import cycle
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import mutation
from isolation import isolated

import foldmem
from foldmem import FoldmemError, Memory
from foldmem.api.base import namespace_of
from foldmem.core import times
from foldmem.formats import jsonc
from foldmem.formats.bundles import read_bundle, write_bundle
from foldmem.sync.inbox import take
from foldmem.sync.outbox import next_page

SEED_FOLDER = Path(__file__).resolve().parent / "fuzz-seeds"
SEEDS = sorted(SEED_FOLDER.iterdir())
MAX_LINES = 40  # Of a long transcript, each round takes the first line and this many more.
SOMETIMES = 0.3
RARELY = 0.1

BLOCK = {"content": "The cart is in cart.py", "type": "fact", "scope": "project", "key": "cart", "importance": 2}
CONFIG = '// Mine.\n{\n  "a": [1, {"b": "//"}, ], /* Why. */\n  "hooks": {"Stop": [{"c": null}]} // Last.\n}\n'
TIMES = ["2026-03-01T10:00:00.5+01:00", "1 March 2026, 3:05 pm", "13/3/2026", "1772359200.5", "2 weeks ago"]
QUERIES = ['why "the cart" last week', "what did Ana say on 1 March 2026?", "cart.py in 2026, 3 days ago", "before May"]

Seeds = Sequence[Path]


class Sample(NamedTuple):
    """The lines of an export and of a sync bundle, each with every kind of record."""

    export: list[str]
    bundle: list[str]


def transcript(random: Random, memory: Memory, seeds: Seeds) -> None:
    """Import a damaged seed. One called NAME.db.json holds the rows of a database, by table."""
    seed = random.choice(seeds)
    text = seed.read_text("utf-8")
    if seed.name.endswith(".db.json"):
        _write_database("input", mutation.of_value(random, json.loads(text)))
    else:
        rows = text.split("\n")[:-1] if seed.suffix == ".jsonl" else [text]
        start = random.randint(1, max(1, len(rows) - MAX_LINES))
        Path("input").write_bytes(_damaged(random, [rows[0], *rows[start : start + MAX_LINES]]))
    memory.ingest("input")


def export(random: Random, memory: Memory, _seeds: Seeds) -> None:
    """Import a damaged export, sometimes into a store that has the good one."""
    if random.random() < SOMETIMES:
        Path("whole").write_text("\n".join(_sample().export), "utf-8")
        memory.ingest("whole")
    Path("input").write_bytes(_damaged(random, _sample().export))
    memory.ingest("input")


def bundle(random: Random, memory: Memory, _seeds: Seeds) -> None:
    """Merge a damaged sync bundle, sometimes into a store that has the good one."""
    if random.random() < SOMETIMES:
        _merge(memory, gzip.compress("\n".join(_sample().bundle).encode()))
    _merge(memory, gzip.compress(_damaged(random, _sample().bundle)))


def optmem(random: Random, memory: Memory, _seeds: Seeds) -> None:
    """Import an OptMem folder whose records have the right size and damaged text."""
    Path("input/TREE").mkdir(parents=True)
    _write_records(random, "input/LOG.txt", [f"#{number} 2026-03-01 cart {number}" for number in range(4)], size=320)
    _write_records(random, "input/TREE/2", ["one", "two"], size=288)
    _write_records(random, "input/TREE/4", ["all"], size=288)
    memory.ingest("input")


def block(random: Random, memory: Memory, _seeds: Seeds) -> None:
    """Capture a reply that has a damaged memory block."""
    body = json.dumps(mutation.of_value(random, [BLOCK | {"tags": ["shop"], "evidence": ["cart.py", "turn_0"]}]))
    text = random.choice([f"<memory_update>{body}</memory_update>", f"## Memory Events\n```json\n{body}\n```"])
    memory.start().capture("assistant", _maybe_damaged(random, text, SOMETIMES))


def query(random: Random, memory: Memory, _seeds: Seeds) -> None:
    """Search with damaged queries and time filters. `context` must take any text."""
    memory.ingest(SEED_FOLDER / "plain.jsonl")
    for _ in range(20):
        text = mutation.of_text(random, random.choice(QUERIES))
        bound = mutation.of_text(random, random.choice(TIMES))
        memory.context(text)
        for ask in (memory.search, memory.recall, memory.unfold):
            with suppress(FoldmemError):
                ask(text)
        with suppress(FoldmemError):
            memory.search("cart", **{random.choice(["since", "until"]): bound})


def moment(random: Random, memory: Memory, _seeds: Seeds) -> None:
    """Parse damaged times."""
    for _ in range(100):
        text = mutation.of_text(random, random.choice(TIMES))
        for parse in (times.parse_age, times.parse_time, times.parse_end, memory.facts):
            with suppress(FoldmemError):
                parse(text)


def config(random: Random, _memory: Memory, _seeds: Seeds) -> None:
    """Patch a damaged file of JSON with comments, and check that it then holds what was wanted."""
    for _ in range(100):
        text = mutation.of_text(random, CONFIG)
        try:
            value = jsonc.loads(text)
        except ValueError:  # Callers turn this into a message about their own file.
            continue
        if isinstance(value, dict):
            wanted = value | {"hooks": {"Stop": [{"d": random.choice(mutation.TEXTS)}], "Start": []}}
            assert jsonc.loads(jsonc.patched(text, wanted)) == wanted


TARGETS: dict[str, Callable[[Random, Memory, Seeds], None]] = {
    target.__name__: target for target in (transcript, export, bundle, optmem, block, query, moment, config)
}


def attempt(target: str, number: int, seeds: Seeds = SEEDS) -> bool:
    """Run one round, whose number decides its input. Return whether the input was accepted, and raise any fault."""
    with TemporaryDirectory() as folder, chdir(folder), foldmem.open("memory.db") as memory:
        try:
            TARGETS[target](Random(number), memory, seeds)
        except FoldmemError:
            return False
        for index, namespace in enumerate(memory.namespaces()):
            with foldmem.open("memory.db", namespace=namespace.name) as filled:
                _read_everything(filled)
                _export_and_sync(filled, f"copy {index}")
                filled.erase(matching="cart")
    return True


def _read_everything(memory: Memory) -> None:
    for info in memory.sessions():
        session = memory.session(info.name)
        session.window(2_000).anthropic()
        session.fold(0)
        memory.status(info.name)
        session.resume()
    memory.search("cart")
    memory.context("cart last week")
    memory.brief()
    memory.wake(2)
    memory.learn()
    memory.skills()


def _export_and_sync(memory: Memory, copy_name: str) -> None:
    memory.export("export.md", format="markdown")
    memory.export("export.jsonl")
    with foldmem.open("memory.db", namespace=copy_name) as copy:
        copy.ingest("export.jsonl")
    with foldmem.open(f"{copy_name}.db") as copy:
        _merge(copy, _bundle_of(memory))


def _bundle_of(memory: Memory) -> bytes:
    return write_bundle(next_page(namespace_of(memory), {}).bundle)


def _merge(memory: Memory, compressed: bytes) -> None:
    take(namespace_of(memory), read_bundle(compressed))


@cache
def _sample() -> Sample:
    with TemporaryDirectory() as folder, foldmem.open(Path(folder, "memory.db"), namespace="shop") as memory:
        _add_every_kind_of_record(memory)
        exported = StringIO()
        memory.export(exported)
        bundled = gzip.decompress(_bundle_of(memory)).decode()
    return Sample(exported.getvalue().splitlines(), bundled.splitlines())


def _add_every_kind_of_record(memory: Memory) -> None:
    memory.ingest(SEED_FOLDER / "plain.jsonl")
    session = memory.session("s1")
    session.checkpoint("before the cart")
    session.fork("s2").rewind(1)
    session.end()
    memory.pin("auth is frozen")
    memory.unpin(memory.pin("a while").id)
    memory.erase(memory.note("oops").id)
    for number in range(5):
        memory.note(f"cart {number}")
    memory.nap("2-3", "a pair")
    memory.nap("4-5", "b")
    memory.forget("4-5")
    memory.remember("Orders live in MySQL", key="db", by_person=True)
    memory.remember("Orders live in Postgres", key="db", by_person=True)
    memory.remember("Be brief", scope="team_memory")
    memory.task("fix the cart")
    memory.master("A shop")


def _damaged(random: Random, lines: list[str]) -> bytes:
    """Return JSON Lines with a few values changed, and rarely the text itself too."""
    rows = mutation.of_value(random, [json.loads(line) for line in lines])
    text = "".join(f"{json.dumps(row)}\n" for row in rows)
    return _maybe_damaged(random, text, RARELY).encode(errors="surrogatepass")


def _maybe_damaged(random: Random, text: str, chance: float) -> str:
    if random.random() < chance:
        return mutation.of_text(random, text)
    return text


def _write_records(random: Random, path: str, texts: list[str], size: int) -> None:
    with open(path, "wb") as file:
        for text in texts:
            data = _maybe_damaged(random, text, SOMETIMES).encode(errors="surrogatepass")
            file.write(data[: size - 1].ljust(size - 1) + b"\n")


def _write_database(path: str, tables: dict[str, Any]) -> None:
    with closing(sqlite3.connect(path)) as database, database:
        for table, given in tables.items():
            rows = []
            if isinstance(given, list):
                rows = [row for row in given if isinstance(row, dict)]
            columns = sorted({"id"}.union(*rows) - {""})
            database.execute(f"CREATE TABLE {table} ({', '.join(map(json.dumps, columns))})")
            insert = f"INSERT INTO {table} VALUES ({','.join('?' * len(columns))})"
            for row in rows:
                database.execute(insert, [_cell(row.get(column)) for column in columns])


def _cell(value: object) -> object:
    """Return a value that SQLite can store: JSON for a container or a huge number, and bytes for unprintable text."""
    if isinstance(value, dict | list) or (isinstance(value, int) and abs(value) >= 1 << 63):
        value = json.dumps(value)
    if isinstance(value, str) and not value.isprintable():
        return value.encode(errors="surrogatepass")
    return value


def _kind_of(fault: Exception) -> str:
    """Return a fault's type with its outermost and innermost calls, so that repeats of one bug are counted together."""
    calls = [f"{Path(frame.filename).stem}.{frame.name}" for frame in traceback.extract_tb(fault.__traceback__)]
    below_attempt = calls[2:]
    shown = below_attempt[:2] + below_attempt[2:][-3:]
    return f"{type(fault).__name__} in {' > '.join(shown)}"


def _run(targets: Sequence[str], first: int, seconds: float, seeds: Seeds) -> int:
    """Run the targets in turn until the time is up, print the first fault of each kind, and return how many arose."""
    tried: Counter[str] = Counter()
    accepted: Counter[str] = Counter()
    faults: Counter[str] = Counter()
    for number, target in enumerate(cycle(targets), first):
        if time.process_time() > seconds:
            break
        tried[target] += 1
        try:
            if attempt(target, number, seeds):
                accepted[target] += 1
        except Exception as fault:
            kind = _kind_of(fault)
            if kind not in faults:
                print(f"{target} --first {number}: {kind}\n    {str(fault)[:200]!a}", flush=True)
            faults[kind] += 1
    for target, rounds in tried.items():
        print(f"{target}: {rounds:,} rounds, {accepted[target]:,} taken")
    print(f"{faults.total():,} faults of {len(faults)} kinds")
    return faults.total()


def main() -> int:
    """Run the fuzzer as the command line asks, and return 1 if it found a fault."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("targets", nargs="*", metavar="TARGET", default=list(TARGETS), help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=float, default=60, help="of processor time")
    parser.add_argument("--first", type=int, default=0, help="the number of the first round")
    parser.add_argument("--seeds", type=Path, help="a folder with more transcripts, as .jsonl files")
    given = parser.parse_args()
    seeds = list(SEEDS)
    if given.seeds:
        seeds += sorted(given.seeds.resolve().rglob("*.jsonl"))
    with TemporaryDirectory() as home:
        environment = isolated(Path(home))
        os.environ.clear()
        os.environ.update(environment)
        fault_count = _run(given.targets, given.first, given.seconds, seeds)
    return 1 if fault_count else 0


if __name__ == "__main__":
    sys.exit(main())
