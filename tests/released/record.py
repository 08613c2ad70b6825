"""Record what a release promises: python3 scripts/dev.py run python tests/released/record.py

It adds to surface.txt and never takes away. It writes a folder for this format of the store, if there is none.
"""

import gzip
import json
import os
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing, redirect_stdout
from datetime import UTC, datetime
from io import StringIO
from pathlib import Path
from unittest import mock

HERE = Path(__file__).resolve().parent
sys.path[:0] = str(HERE.parent), str(HERE.parent.parent / "scripts")

from isolation import isolated  # noqa: E402
from released.answers import answers, shapes  # noqa: E402
from released.surface import surface  # noqa: E402

import foldmem  # noqa: E402
from foldmem.cli.main import main  # noqa: E402
from foldmem.core.records import Injection  # noqa: E402
from foldmem.server import tokens  # noqa: E402
from foldmem.store import injections, working_folders  # noqa: E402
from foldmem.store.schema import LOG_TABLES, MIGRATIONS  # noqa: E402

PICTURE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "iVBORw0KGgo="}}


def bash(command, output, failed=False):
    call = {"type": "tool_use", "id": command, "name": "bash", "input": {"command": command}}
    result = {"type": "tool_result", "tool_use_id": command, "content": output, "is_error": failed}
    thought = {"type": "thinking", "thinking": "Try it.", "signature": "c2ln"}
    return [{"role": "assistant", "content": [thought, call]}, {"role": "user", "content": [result]}]


def fill(memory):
    """A little of everything that a store can hold."""
    app = memory.start(name="app", metadata={"plan": "free"})
    app.capture("user", "A text this long is stored compressed. " * 200, metadata={"channel": "mail"})
    work = memory.start("invoices", name="work", model="some-model", context_size=8_000)
    work.capture("user", "a turn to prune", at=datetime(2020, 1, 1, tzinfo=UTC))
    first = work.capture("user", "Build the invoice PDFs. Orders live in PostgreSQL. \0 \ud83d 价格", speaker="Ana")
    work.extend(bash("make invoices", "Exit code 2\nrender: cannot find the font Inter", failed=True))
    work.extend(bash("FONT_DIR=assets/fonts make invoices", "12 written"))
    work.extend([{"role": "user", "content": [{"type": "text", "text": "Like this?"}, PICTURE]}])
    work.checkpoint("invoices build")
    work.extend(
        {"role": role, "content": f"{role} {n} {'word ' * 60}"} for n in range(20) for role in ("user", "assistant")
    )
    work.window(2_000)
    work.unfold(first.id)
    work.fork("side", at=3).end()
    memory.erase(work.capture("user", "a turn to erase").id)
    memory.prune(1_000)
    work.rewind(-1)
    work.unfold(first.id)
    work.window(2_000)
    memory.pin("Prices are in cents")
    memory.unpin(memory.pin("a pin to drop").id)
    for text in ("moved CI", "renamed the cart", "a note to erase"):
        memory.note(text)
    memory.nap("0-1", "CI and the cart")
    memory.erase("#2")
    memory.remember("Orders live in MySQL", key="orders-db")
    memory.remember("Orders live in PostgreSQL", key="orders-db", by_person=True, evidence=[first.id], tags=["db"])
    memory.remember("I prefer tabs", scope="user_identity", by_person=True)
    memory.remember("We deploy on Fridays", scope="team_memory")
    memory.reject(memory.remember("We deploy on Sundays", scope="team_memory").id, "no")
    memory.decision("Use Redis", accepted=False, reason="one more service", by_person=True)
    memory.task("send the invoices")
    memory.finish(memory.task("find the font").id)
    memory.error("render failed")
    memory.master("A small shop.")
    memory.learn()
    memory.mute(first.id)
    Path("cart.py").write_text("def total(lines):\n    return sum(lines)\n")
    memory.index()
    with memory._namespace.write():
        injections.add(
            memory._namespace, Injection("codex", "work", "brief", first.at, 1, {first.id: "recent"}, "text")
        )
        working_folders.save(memory._namespace, "work", "/home/dev/shop")
    tokens.issue(memory._namespace.db, "ci", ["read"], ["shop"], datetime(2000, 1, 1, tzinfo=UTC))
    memory.sync("shared")
    memory.export("export.jsonl")


def write_store(folder):
    with foldmem.open("memory.db") as memory:
        fill(memory)
    with closing(sqlite3.connect("memory.db", isolation_level=None)) as db:
        for table, column in ("aliases", "alias"), ("copies", "path"), ("peers", "location"), ("bundles", "location"):
            for (old,) in db.execute(f"SELECT DISTINCT {column} FROM {table}").fetchall():
                new = os.fsdecode(old).replace(os.getcwd(), "/home/dev/shop")
                new = new.encode() if isinstance(old, bytes) else new
                db.execute(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", (new, old))
        assert all(db.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in LOG_TABLES)
        db.execute("VACUUM")
    folder.mkdir()
    (folder / "memory.db.gz").write_bytes(gzip.compress(Path("memory.db").read_bytes(), mtime=0))
    shutil.copy("export.jsonl", folder)
    shutil.copytree("shared", folder / "shared")
    with foldmem.open("memory.db", "shop") as memory:
        (folder / "answers.json").write_text(json.dumps(answers(memory), indent=1) + "\n")


def printed(*words):
    with redirect_stdout(StringIO()) as out:
        assert main([*words, "--json"]) == 0
    return json.loads(out.getvalue())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, mock.patch.dict(os.environ, isolated(Path(scratch, "home")), True):
        os.mkdir(project := Path(scratch).resolve() / "shop")
        os.chdir(project)
        if not (folder := HERE / f"format-{len(MIGRATIONS)}").exists():
            write_store(folder)
        Path("opened.db").write_bytes(gzip.decompress((folder / "memory.db.gz").read_bytes()))
        os.environ |= {"FOLDMEM_URL": str(project / "opened.db"), "FOLDMEM_NAMESPACE": "shop"}
        record = HERE / "surface.txt"
        lines = {*(record.read_text().splitlines() if record.exists() else ()), *surface(), *shapes(printed)}
        record.write_text("".join(f"{line}\n" for line in sorted(lines)))
        os.chdir(HERE)
