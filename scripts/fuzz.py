"""Feed foldmem's parsers spoiled input for a bounded time, in a temporary home.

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
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir, closing, suppress
from functools import cache
from io import StringIO
from itertools import count, cycle
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import mutation
from isolation import isolated

import foldmem
from foldmem import FoldmemError, Memory
from foldmem.core import times
from foldmem.formats import jsonc
from foldmem.formats.bundles import read_bundle, write_bundle
from foldmem.merge.apply import take
from foldmem.sync.outbox import next_page

SEED_FOLDER = Path(__file__).resolve().parent / "fuzz-seeds"
SEEDS = sorted(SEED_FOLDER.iterdir())
MOST_LINES = 40
BLOCK = {"content": "The cart is in cart.py", "type": "fact", "scope": "project", "key": "cart", "importance": 2}
CONFIG = '// Mine.\n{\n  "a": [1, {"b": "//"}, ], /* Why. */\n  "hooks": {"Stop": [{"c": null}]} // Last.\n}\n'
TIMES = ["2026-03-01T10:00:00.5+01:00", "1 March 2026, 3:05 pm", "13/3/2026", "1772359200.5", "2 weeks ago"]
QUERIES = ['why "the cart" last week', "what did Ana say on 1 March 2026?", "cart.py in 2026, 3 days ago", "before May"]


def transcript(random: Random, memory: Memory, seeds: Sequence[Path]) -> None:
    """A seed called NAME.db.json holds the rows of a database, by table."""
    text = (seed := random.choice(seeds)).read_text("utf-8")
    if seed.name.endswith(".db.json"):
        _write_database("input", mutation.of_value(random, json.loads(text)))
    else:
        rows = text.split("\n")[:-1] if seed.suffix == ".jsonl" else [text]
        start = random.randint(1, max(1, len(rows) - MOST_LINES))
        Path("input").write_bytes(_spoiled(random, [rows[0], *rows[start : start + MOST_LINES]]))
    memory.ingest("input")


def export(random: Random, memory: Memory, _: object) -> None:
    if random.random() < 0.3:
        Path("whole").write_text("\n".join(_sample()[0]), "utf-8")
        memory.ingest("whole")
    Path("input").write_bytes(_spoiled(random, _sample()[0]))
    memory.ingest("input")


def bundle(random: Random, memory: Memory, _: object) -> None:
    whole = ["\n".join(_sample()[1]).encode()] * (random.random() < 0.3)
    for data in (*whole, _spoiled(random, _sample()[1])):
        take(memory._namespace, read_bundle(gzip.compress(data)))


def optmem(random: Random, memory: Memory, _: object) -> None:
    files = {"LOG.txt": [f"#{n} 2026-03-01 cart {n}" for n in range(4)], "TREE/2": ["one", "two"], "TREE/4": ["all"]}
    Path("input/TREE").mkdir(parents=True)
    for name, lines in files.items():
        length = 320 if name == "LOG.txt" else 288
        spoiled = (mutation.of_text(random, line) if random.random() < 0.3 else line for line in lines)
        records = (line.encode(errors="surrogatepass")[: length - 1].ljust(length - 1) + b"\n" for line in spoiled)
        Path("input", name).write_bytes(b"".join(records))
    memory.ingest("input")


def block(random: Random, memory: Memory, _: object) -> None:
    body = json.dumps(mutation.of_value(random, [BLOCK | {"tags": ["shop"], "evidence": ["cart.py", "turn_0"]}]))
    text = random.choice([f"<memory_update>{body}</memory_update>", f"## Memory Events\n```json\n{body}\n```"])
    memory.start().capture("assistant", mutation.of_text(random, text) if random.random() < 0.3 else text)


def query(random: Random, memory: Memory, _: object) -> None:
    memory.ingest(SEED_FOLDER / "plain.jsonl")
    for _ in range(20):
        text, moment = (mutation.of_text(random, random.choice(some)) for some in (QUERIES, TIMES))
        memory.context(text)
        for ask in (memory.search, memory.recall, memory.unfold):
            with suppress(FoldmemError):
                ask(text)
        with suppress(FoldmemError):
            memory.search("cart", **{random.choice(["since", "until"]): moment})


def moment(random: Random, memory: Memory, _: object) -> None:
    for _ in range(100):
        text = mutation.of_text(random, random.choice(TIMES))
        for parse in (times.parse_age, times.parse_time, times.parse_end, memory.facts):
            with suppress(FoldmemError):
                parse(text)


def config(random: Random, _: Memory, __: object) -> None:
    """Callers turn a ValueError into a message about their own file."""
    for _ in range(100):
        try:
            value = jsonc.loads(text := mutation.of_text(random, CONFIG))
        except ValueError:
            continue
        if isinstance(value, dict):
            wanted = value | {"hooks": {"Stop": [{"d": random.choice(mutation.TEXTS)}], "Start": []}}
            assert jsonc.loads(jsonc.patched(text, wanted)) == wanted


TARGETS: dict[str, Callable[[Random, Memory, Any], None]] = {
    each.__name__: each for each in (transcript, export, bundle, optmem, block, query, moment, config)
}


def attempt(target: str, number: int, seeds: Sequence[Path] = SEEDS) -> bool:
    """One round, which its number repeats. Returns whether the input was taken, and raises any fault."""
    with TemporaryDirectory() as folder, chdir(folder), foldmem.open("memory.db") as memory:
        try:
            TARGETS[target](Random(number), memory, seeds)
        except FoldmemError:
            return False
        for each in memory.namespaces():
            with foldmem.open("memory.db", namespace=each.name) as filled:
                _use(filled)
    return True


def _use(memory: Memory) -> None:
    for info in memory.sessions():
        session = memory.session(info.name)
        session.window(2_000).anthropic(), session.fold(0), memory.status(info.name), session.resume()
    (
        memory.search("cart"),
        memory.context("cart last week"),
        memory.brief(),
        memory.wake(2),
        memory.learn(),
        memory.skills(),
    )
    memory.export("export.md", format="markdown"), memory.export("export.jsonl")
    with foldmem.open("memory.db", namespace=f"imported {memory._namespace.row}") as copy:
        copy.ingest("export.jsonl")
    with foldmem.open(f"synced {memory._namespace.row}.db") as copy:
        take(copy._namespace, read_bundle(write_bundle(next_page(memory._namespace, {}).bundle)))
    memory.erase(matching="cart")


@cache
def _sample() -> tuple[list[str], list[str]]:
    """The lines of an export and of a bundle, each with every kind of record."""
    with TemporaryDirectory() as folder, foldmem.open(Path(folder, "memory.db"), namespace="shop") as memory:
        memory.ingest(SEED_FOLDER / "plain.jsonl")
        (session := memory.session("s1")).checkpoint("before the cart"), session.fork("s2").rewind(1), session.end()
        memory.pin("auth is frozen"), memory.unpin(memory.pin("a while").id), memory.erase(memory.note("oops").id)
        (
            [memory.note(f"cart {n}") for n in range(5)],
            memory.nap("2-3", "a pair"),
            memory.nap("4-5", "b"),
            memory.forget("4-5"),
        )
        [memory.remember(f"Orders live in {name}", key="db", by_person=True) for name in ("MySQL", "Postgres")]
        memory.remember("Be brief", scope="team_memory"), memory.task("fix the cart"), memory.master("A shop")
        memory.export(exported := StringIO())
        bundled = gzip.decompress(write_bundle(next_page(memory._namespace, {}).bundle)).decode()
    return exported.getvalue().splitlines(), bundled.splitlines()


def _spoiled(random: Random, rows: list[str]) -> bytes:
    text = "".join(f"{json.dumps(row)}\n" for row in mutation.of_value(random, list(map(json.loads, rows))))
    return (mutation.of_text(random, text) if random.random() < 0.1 else text).encode(errors="surrogatepass")


def _write_database(path: str, tables: dict[str, Any]) -> None:
    def cell(value: object) -> object:
        is_plain = isinstance(value, str | float | None) or (isinstance(value, int) and abs(value) < 1 << 63)
        plain = value if is_plain else json.dumps(value)
        return plain.encode(errors="surrogatepass") if isinstance(plain, str) and not plain.isprintable() else plain

    with closing(sqlite3.connect(path)) as db, db:
        for table, given in tables.items():
            rows = [row for row in given if isinstance(row, dict)] if isinstance(given, list) else []
            columns = sorted({"id"}.union(*rows) - {""})
            db.execute(f"CREATE TABLE {table} ({', '.join(map(json.dumps, columns))})")
            values = [[cell(row.get(column)) for column in columns] for row in rows]
            db.executemany(f"INSERT INTO {table} VALUES ({','.join('?' * len(columns))})", values)


def _rounds(targets: Sequence[str], first: int, seconds: float) -> Iterator[tuple[str, int]]:
    for target, number in zip(cycle(targets), count(first)):
        if time.process_time() > seconds:
            return
        yield target, number


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("targets", nargs="*", metavar="TARGET", default=list(TARGETS), help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=float, default=60, help="of processor time")
    parser.add_argument("--first", type=int, default=0, help="the number of the first round")
    parser.add_argument("--seeds", type=Path, help="a folder with more transcripts, as .jsonl files")
    given = parser.parse_args()
    seeds = SEEDS + (sorted(given.seeds.resolve().rglob("*.jsonl")) if given.seeds else [])
    tried, taken, faults = Counter[str](), Counter[str](), Counter[str]()
    with TemporaryDirectory() as home:
        environment = isolated(Path(home))
        os.environ.clear()
        os.environ.update(environment)
        for target, number in _rounds(given.targets, given.first, given.seconds):
            tried[target] += 1
            try:
                taken[target] += attempt(target, number, seeds)
            except Exception as error:
                frames = [f"{Path(f.filename).stem}.{f.name}" for f in traceback.extract_tb(error.__traceback__)]
                faults[kind := f"{type(error).__name__} in {' > '.join(frames[2:4] + frames[4:][-3:])}"] += 1
                if faults[kind] == 1:
                    print(f"{target} --first {number}: {kind}\n    {str(error)[:200]!a}", flush=True)
    print(*(f"{target}: {n:,} rounds, {taken[target]:,} taken" for target, n in tried.items()), sep="\n")
    print(f"{faults.total():,} faults of {len(faults)} kinds")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
