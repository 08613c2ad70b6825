"""The runtime's own time for a turn, late in a long run against early in it.

python benchmarks/agent.py
"""

import sys
import time
from itertools import count
from pathlib import Path
from statistics import mean

from harness import report, sandbox

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from scripted import Call, ModelServer, Reply

from foldmem.agent import Agent


def page(number: int) -> str:
    """Read a page."""
    return "\n".join(f"page {number} line {n}: the quick brown fox jumps over the lazy dog" for n in range(140))


def main() -> None:
    """The scripted model answers at once, so the time between two requests is ours. Fifty turns span many folds."""
    numbers, times = count(), []

    def script(_: object) -> Reply:
        times.append(time.perf_counter())
        return Reply(calls=[Call("page", {"number": next(numbers)})])

    with sandbox(), ModelServer(script) as server:
        Agent("m", [page], base_url=f"{server.url}/v1", budget=16_000, max_turns=526).run_sync("Read every page.")
    early, late = (mean(times[n + 1] - times[n] for n in range(turn - 25, turn + 25)) for turn in (50, 500))
    report("a turn around the 500th / around the 50th", late / early, 2)


if __name__ == "__main__":
    main()
