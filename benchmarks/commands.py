"""How long each everyday command takes beside another installation of foldmem, such as the last release.

python benchmarks/commands.py DATA OTHER_FOLDMEM [NAME...]

Each installation builds a store of its own from the long session. The two then take turns at each command.
A figure is this installation's median processor time over the other's.
"""

import json
import os
import resource
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import median

from harness import FOLDMEM, report, sandbox, write_turns
from questions import lines

ROUNDS = 21
SLOW_ROUNDS = 5
LIMIT = 1.10


class Installation:
    """One foldmem executable, with a home and a growing transcript of its own."""

    def __init__(self, executable: str, folder: Path) -> None:
        self.executable = executable
        self.folder = folder
        self.transcript = folder / "transcript.jsonl"
        self.rows = 0
        folder.mkdir()

    def run(self, *arguments: str, stdin: str = "", namespace: str = "shop") -> float:
        """Run a command, and return the seconds of processor time that it took."""
        environment = os.environ | {"FOLDMEM_HOME": str(self.folder / "home"), "FOLDMEM_NAMESPACE": namespace}
        before = _children_seconds()
        subprocess.run(
            [self.executable, *arguments],
            input=stdin.encode(),
            env=environment,
            cwd=self.folder,
            check=True,
            capture_output=True,
        )
        return _children_seconds() - before

    def hook(self, event: str, session: str = "host", **fields: str) -> float:
        given = {"hook_event_name": event, "session_id": session, "transcript_path": str(self.transcript), **fields}
        return self.run("hook", "claude-code", stdin=json.dumps(given))

    def say(self, turns: list[dict]) -> None:
        """Append the turns to the transcript, as Claude Code would."""
        with self.transcript.open("a") as file:
            for turn in turns:
                self.rows += 1
                role = "assistant" if turn["role"] == "assistant" else "user"
                content = [{"type": "text", "text": turn["text"]}]
                message = {"role": role, "id": str(self.rows), "content": content, "stop_reason": "end_turn"}
                row = {"type": role, "uuid": str(self.rows), "sessionId": "host", "timestamp": turn["at"]}
                print(json.dumps(row | {"message": message}), file=file)


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def fill(installation: Installation, long_session: Path, turns: list[dict]) -> None:
    installation.run("import", str(long_session))
    notes = installation.folder / "notes.txt"
    notes.write_text("".join(f"2026-03-01 note {number} on the cart\n" for number in range(2_000)))
    installation.run("import", str(notes))
    installation.run("pin", "keep the old flow")
    for number in range(20):
        installation.run("remember", f"Service {number} listens on port {8000 + number}", "--key", f"port{number}")
    installation.say(turns[:1_000])
    installation.hook("Stop")
    installation.run("export", "--output", "export.jsonl")
    installation.run("sync", "./hub")


def cases(long_session: Path, turns: list[dict]) -> dict[str, tuple[int, Callable[[Installation, int], float]]]:
    """Return, by name, how often to run each command and how to run it for the nth time."""

    def plain(*arguments: str) -> tuple[int, Callable[[Installation, int], float]]:
        return ROUNDS, lambda each, n: each.run(*(argument.format(n=n) for argument in arguments))

    def into_new_namespace(*arguments: str) -> tuple[int, Callable[[Installation, int], float]]:
        return SLOW_ROUNDS, lambda each, n: each.run(*arguments, namespace=f"{Path(arguments[1]).stem}{n}")

    def turn_end(each: Installation, n: int) -> float:
        each.say(turns[1_000 + 2 * n : 1_002 + 2 * n])
        return each.hook("Stop")

    prompt = "why does the migration fail on the unique constraint?"
    return {
        "hook, turn end": (ROUNDS, turn_end),
        "hook, start": (ROUNDS, lambda each, n: each.hook("SessionStart", f"start{n}", source="startup")),
        "hook, prompt": (ROUNDS, lambda each, n: each.hook("UserPromptSubmit", f"prompt{n}", prompt=prompt)),
        "hook, after a compaction": (ROUNDS, lambda each, n: each.hook("SessionStart", source="compact")),
        "capture": plain("capture", "--session", "long", "--role", "user", "step {n}"),
        "note": plain("note", "the cart is slow, take {n}"),
        "wake": plain("wake"),
        "search": plain("search", prompt),
        "context": plain("context", prompt),
        "brief": plain("brief"),
        "remember": plain("remember", "Worker {n} runs nightly"),
        "status": plain("status"),
        "sessions list": plain("sessions", "list"),
        "window": plain("window", "--session", "long"),
        "window, at a new budget": (
            SLOW_ROUNDS,
            lambda each, n: each.run("window", "--session", "long", "--budget", str(32_000 + n)),
        ),
        "sync, little to send": plain("sync", "./hub"),
        "export": (SLOW_ROUNDS, lambda each, n: each.run("export", "--output", "again.jsonl")),
        "skills learn": (SLOW_ROUNDS, lambda each, n: each.run("skills", "learn")),
        "erase, dry run": (SLOW_ROUNDS, lambda each, n: each.run("erase", "--matching", "zyxwvut", "--dry-run")),
        "import, a transcript": into_new_namespace("import", str(long_session)),
        "import, a host's transcript": (
            SLOW_ROUNDS,
            lambda each, n: each.run("import", str(each.transcript), namespace=f"host{n}"),
        ),
        "import, an export": into_new_namespace("import", "export.jsonl"),
        "import, notes": into_new_namespace("import", "notes.txt"),
        "--help": plain("--help"),
    }


def main(data: Path, other: str, wanted: list[str]) -> None:
    turns = lines(data / "long-session.jsonl.xz")
    with sandbox() as home:
        long_session = write_turns(home / "long.jsonl", turns)
        ours = Installation(FOLDMEM, home / "ours")
        theirs = Installation(other, home / "theirs")
        for installation in (ours, theirs):
            fill(installation, long_session, turns)
        for name, (rounds, run) in cases(long_session, turns).items():
            if not wanted or any(name.startswith(start) for start in wanted):
                pairs = [(run(ours, n), run(theirs, n)) for n in range(rounds)]
                report(name, median(own for own, _ in pairs) / median(its for _, its in pairs), LIMIT)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), os.path.abspath(sys.argv[2]), sys.argv[3:])
