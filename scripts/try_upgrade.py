"""Try an upgrade from an earlier release, with that release's own program.

python3 scripts/dev.py run python scripts/try_upgrade.py OLD_FOLDMEM TRANSCRIPTS

OLD_FOLDMEM needs the server extra. It imports the transcripts, and this foldmem then takes the store over while being
killed again and again. After that the two sync with each other, through a folder and through a server of either.
"""

import json
import os
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from isolation import isolated

import foldmem

NEW = str(Path(sys.executable).with_name("foldmem"))
NAMESPACE = "team"


class Machine:
    """A store, and the foldmem that is installed beside it."""

    def __init__(self, program: str, home: Path) -> None:
        home.mkdir()
        self.program = program
        self.home = home
        self.environment = isolated(home) | {"FOLDMEM_NAMESPACE": NAMESPACE}
        self.store = Path(self.environment["FOLDMEM_HOME"]) / "memory.db"

    def run(self, *words: object, timeout: float | None = None) -> str:
        command = [self.program, *map(str, words)]
        ran = subprocess.run(command, env=self.environment, cwd=self.home, capture_output=True, timeout=timeout)
        assert ran.returncode == 0, ran.stderr.decode()
        return ran.stdout.decode()

    def records(self) -> list[dict]:
        """Return the rows of an export, without its heading."""
        return [json.loads(line) for line in self.run("export").split("\n")[1:-1]]

    def texts(self) -> set[str]:
        return {row["text"] for row in self.records() if row.get("text")}

    @contextmanager
    def serving(self) -> Iterator[list[str]]:
        """Run a server, and yield the words with which to sync with it."""
        token = self.run("token", "create", "peer", "--scopes", "read,write,review").strip()
        command = [self.program, "serve", "--port", "0", "--json"]
        with subprocess.Popen(command, env=self.environment, stdout=subprocess.PIPE, text=True) as server:
            try:
                yield [json.loads(server.stdout.readline())["url"], "--token", token]
            finally:
                server.terminate()


def upgrade(machine: Machine, transcripts: Path) -> None:
    machine.run("import", transcripts)
    before = [row for row in machine.records() if "role" in row]
    machine.program = NEW
    kills = 0
    for seconds in [0.02 * step for step in range(1, 12)] + [0.5, 1, 2]:
        with suppress(subprocess.TimeoutExpired):  # The process is killed with SIGKILL.
            machine.run("timeline", timeout=seconds)
            continue
        kills += 1
    sessions = json.loads(machine.run("timeline", "--json", "--limit", "100000"))
    with closing(sqlite3.connect(machine.store)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert [row for row in machine.records() if "role" in row] == before
    print(f"upgrade: {len(before):,} turns are the same after {kills} kills, and {len(sessions)} sessions are indexed")


def use(machine: Machine, word: str) -> None:
    """Store a little of everything. The new foldmem also does what the old one has no command for."""
    machine.run("start", f"goal {word}", "--session", word)
    machine.run("capture", "--session", word, "--role", "user", f"The {word} listens on port 80. " * 200)
    machine.run("remember", f"The {word} listens on port 80", "--session", word)
    machine.run("note", f"note {word}")
    machine.run("pin", f"pin {word}")
    if machine.program == NEW:
        with foldmem.open(machine.store, NAMESPACE) as memory:
            memory.start().mirror([{"role": "user", "content": f"mirrored {word}"}])
            memory.retire_fact(memory.remember("Builds take nine minutes", by_person=True).fact)
            ticket = memory.remember(f"Deploy the {word} on Fridays", scope="team_memory")
            memory.reopen(memory.accept(ticket.id).id)


def exchange(old_program: str, work: Path) -> None:
    for way in ("a folder", "an old server", "a new server"):
        folder = work / way.replace(" ", "-")
        folder.mkdir()
        old, new = Machine(old_program, folder / "old"), Machine(NEW, folder / "new")
        use(old, "kettle")
        use(new, "toaster")
        if way == "a folder":
            said = [machine.run("sync", folder / "shared") for machine in (old, new, old, new)]
        else:
            server, client = (old, new) if way == "an old server" else (new, old)
            with server.serving() as words:
                said = [client.run("sync", *words) for _ in range(2)]
        assert old.texts() == new.texts()
        print(f"through {way}, both have the same {len(new.texts())} texts:")
        print(*said, sep="")


def refusal(old_program: str, work: Path) -> None:
    """Show what the old foldmem says to metadata, which it cannot hold."""
    old, new = Machine(old_program, work / "behind"), Machine(NEW, work / "ahead")
    with foldmem.open(new.store, NAMESPACE) as memory:
        memory.start(metadata={"plan": "free"}).capture("user", "refund")
    new.run("sync", work / "shared")
    command = [old_program, "sync", work / "shared"]
    ran = subprocess.run(command, env=old.environment, capture_output=True, text=True)
    assert "Upgrade foldmem" in ran.stderr
    print("with metadata:", ran.stderr)


if __name__ == "__main__":
    old_program, transcripts = map(os.path.abspath, sys.argv[1:])
    with tempfile.TemporaryDirectory() as scratch:
        exchange(old_program, Path(scratch))
        refusal(old_program, Path(scratch))
        upgrade(Machine(old_program, Path(scratch) / "upgraded"), Path(transcripts))
