"""The everyday commands and hooks on a team's history, side by side with other installations of foldmem.

python benchmarks/speed.py TRANSCRIPTS FOLDMEM... [--keep FOLDER]

TRANSCRIPTS is a folder of Claude Code's. Each installation imports it into a store of its own, and they then take turns
at each command, in a git repository. A figure is the median wall time of a whole process over that of `python -c pass`.
"""

import argparse
import json
import os
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

from harness import sandbox, seconds

ROUNDS = 25
PROMPTS = [
    "why does the hook fail after a rebase?",
    "add a test for the transcript parser",
    "the linter complains about an unused parameter, fix it",
    "how do we store checkpoints?",
    "review the changes on this branch",
]


class Installation:
    """One foldmem executable, with a store, a repository and a live transcript of its own."""

    def __init__(self, executable: Path, folder: Path) -> None:
        self.executable = executable
        self.home = folder / "home"
        self.project = folder / "project"
        self.transcript = folder / "live.jsonl"
        self.rows = 0

    def fill(self, transcripts: Path) -> tuple[float, float]:
        """Import the history, make it the repository's, and return the import's seconds and the store's megabytes."""
        self.project.mkdir(parents=True)
        subprocess.run(["git", "init", "--quiet"], cwd=self.project, check=True)
        took = self.run("import", str(transcripts), "--namespace", "team")
        megabytes = sum(path.stat().st_size for path in self.home.glob("memory.db*")) / 1e6
        self.run("namespaces", "merge", "team", "--yes")
        self.run("start", "by hand", "--session", "own")
        for number in range(200):
            self.run("note", f"note {number} on the hooks")
        return took, megabytes

    def run(self, *arguments: str, stdin: str = "") -> float:
        return self._time([self.executable, *arguments], stdin)

    def bare_python(self) -> float:
        return self._time([self.executable.with_name("python"), "-c", "pass"], "")

    def hook(self, event: str, session: str = "live", **fields: object) -> float:
        transcript = self.transcript if session == "live" else self.transcript.with_name(f"{session}.jsonl")
        given = {"hook_event_name": event, "session_id": session, "transcript_path": str(transcript)}
        return self.run("hook", "claude-code", stdin=json.dumps(given | {"cwd": str(self.project)} | fields))

    def end_turn(self, number: int) -> float:
        """Write a request with a tool call and a reply, as Claude Code would, and time the hook that follows."""
        call = {"type": "tool_use", "id": f"call{number}", "name": "Bash", "input": {"command": "go test ./..."}}
        self._say("user", PROMPTS[number % len(PROMPTS)])
        self._say("assistant", [call])
        self._say("user", [{"type": "tool_result", "tool_use_id": call["id"], "content": "ok  \tcli\t0.41s"}])
        self._say("assistant", [{"type": "text", "text": "The tests pass."}], stop_reason="end_turn")
        return self.hook("Stop")

    def _say(self, role: str, content: object, **more: str) -> None:
        self.rows += 1
        row = {"type": role, "uuid": f"row{self.rows}", "sessionId": "live", "cwd": str(self.project)}
        row["message"] = {"role": role, "id": f"message{self.rows}", "content": content, **more}
        with self.transcript.open("a", encoding="utf-8") as file:
            print(json.dumps(row), file=file)

    def _time(self, command: list[object], stdin: str) -> float:
        options = {"env": os.environ | {"FOLDMEM_HOME": str(self.home)}, "cwd": self.project, "capture_output": True}
        return seconds(lambda: subprocess.run(command, input=stdin.encode(), check=True, **options))


def prompt(number: int) -> str:
    return PROMPTS[number % len(PROMPTS)]


def silent_call(each: Installation, number: int) -> float:
    return each.hook("PreToolUse", tool_name="Bash", tool_input={"command": f"ls folder{number}"})


def start_after_a_turn(each: Installation, number: int) -> float:
    each.end_turn(ROUNDS + number)
    return each.hook("SessionStart", f"start{number}", source="startup")


CASES: dict[str, Callable[[Installation, int], float]] = {
    "capture": lambda each, n: each.run("capture", "--session", "own", "--role", "user", f"step {n}"),
    "note": lambda each, n: each.run("note", f"the hook is slow, take {n}"),
    "wake": lambda each, n: each.run("wake"),
    "turn-end hook": Installation.end_turn,
    "tool-call hook, silent": silent_call,
    "session-start hook": start_after_a_turn,
    "search": lambda each, n: each.run("search", prompt(n)),
    "prompt hook": lambda each, n: each.hook("UserPromptSubmit", f"prompt{n}", prompt=prompt(n)),
}


def ratio_of(pairs: Sequence[tuple[float, float]]) -> float:
    return median(own for own, _ in pairs) / median(bare for _, bare in pairs)


def main(transcripts: Path, executables: list[Path], folder: Path) -> None:
    installations = [Installation(executable, folder / str(place)) for place, executable in enumerate(executables)]
    if not installations[0].project.exists():
        filled = [each.fill(transcripts) for each in installations]
        print(f"{'first import, seconds':28}", *(f"{took:7.1f}" for took, _ in filled))
        print(f"{'the store, megabytes':28}", *(f"{megabytes:7.1f}" for _, megabytes in filled))
    first = int.from_bytes(os.urandom(3))  # With --keep, an earlier run has used other numbers.
    for each in installations:
        each.rows = first
    for name, case in CASES.items():
        rounds = [[(case(each, first + n), each.bare_python()) for each in installations] for n in range(ROUNDS)]
        ratios = [ratio_of(pairs) for pairs in zip(*rounds, strict=True)]
        print(f"{name:28}", *(f"{ratio:7.1f}" for ratio in ratios), flush=True)
    errors = [path.read_text() for each in installations for path in each.home.glob("hosts/*.error")]
    assert not errors, errors


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("transcripts", type=Path)
    parser.add_argument("executables", type=Path, nargs="+")
    parser.add_argument("--keep", type=Path, help="keep the stores here, and use them again")
    options = parser.parse_args()
    paths = options.transcripts.resolve(), [path.absolute() for path in options.executables]
    kept = options.keep and options.keep.resolve()
    with sandbox() as home:
        main(*paths, kept or home)
