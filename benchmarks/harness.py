"""What the benchmarks share: a throwaway home, and timing whole processes against each other."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "scripts"))
from isolation import isolated

FOLDMEM = str(Path(sys.executable).with_name("foldmem"))
BARE_PYTHON = [sys.executable, "-c", "pass"]


@contextmanager
def sandbox(**variables: str) -> Iterator[Path]:
    """An empty home, which this process and its children live and work in."""
    saved, folder = dict(os.environ), os.getcwd()
    with tempfile.TemporaryDirectory() as home:
        environment = isolated(Path(home)) | variables
        os.environ.clear()
        os.environ.update(environment)
        os.chdir(home)
        try:
            yield Path(home)
        finally:
            os.chdir(folder)
            os.environ.clear()
            os.environ.update(saved)


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def timed(command: list[str]) -> float:
    return seconds(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL))


def against_python(commands: list[list[str]]) -> float:
    """The commands' median time over that of `python -c pass`. They take turns, so both meet the same noise."""
    pairs = [(timed(command), timed(BARE_PYTHON)) for command in commands]
    return statistics.median(own for own, _ in pairs) / statistics.median(bare for _, bare in pairs)


def peak_megabytes(command: list[str]) -> float:
    """Through a small parent, because on Linux a child's peak starts from its parent's size."""
    script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = int(subprocess.run([sys.executable, "-c", script, *command], check=True, capture_output=True).stdout)
    return peak / (1e6 if sys.platform == "darwin" else 1e3)


def read_turns(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def write_turns(path: Path, turns: Iterator[dict] | list[dict]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(turn) + "\n" for turn in turns)
    return path


def report(measure: str, figure: float, limit: float | None = None) -> None:
    verdict = "" if limit is None else f"  (target {limit:g}: {'met' if figure <= limit else 'MISSED'})"
    print(f"{measure:68}{figure:8.2f}{verdict}", flush=True)
