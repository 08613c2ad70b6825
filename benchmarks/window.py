"""The speed and size of the log and the window, as ratios measured in one run.

python benchmarks/window.py SESSION.jsonl
"""

import statistics
import sys
from itertools import cycle, islice, pairwise
from pathlib import Path

from harness import FOLDMEM, against_python, peak_megabytes, read_turns, report, sandbox, seconds, timed, write_turns

import foldmem

BARE_IMPORT = """
import json, sqlite3, sys
db = sqlite3.connect("bare.db")
db.execute("CREATE VIRTUAL TABLE t USING fts5(text)")
with open(sys.argv[1], encoding="utf-8") as file, db:
    db.executemany("INSERT INTO t VALUES (?)", ([json.loads(line)["text"]] for line in file))
"""


def import_ratio(source: Path, rounds: int) -> float:
    pairs = []
    for _ in range(rounds):
        with sandbox():
            pairs.append((timed([FOLDMEM, "import", str(source)]), timed([sys.executable, "-c", BARE_IMPORT, source])))
    return statistics.median(own for own, _ in pairs) / statistics.median(bare for _, bare in pairs)


def step_seconds(turns: list[dict], count: int) -> float:
    """A capture and a window, on average over many folds, in a session that has `count` turns already."""
    with sandbox() as home, foldmem.open() as memory:
        memory.ingest(write_turns(home / "s.jsonl", islice(cycle(turns), count)))
        session = memory.session()
        replay(session, turns[:1])
        return seconds(lambda: replay(session, turns[1:601])) / 600


def replay(session: foldmem.Session, turns: list[dict]) -> list[tuple[str, foldmem.Window]]:
    windows = []
    for turn in turns:
        calls, answers = turn.get("tool_calls", ()), turn.get("tool_call_id")
        session.capture(turn["role"], turn["text"], tool_calls=calls, tool_call_id=answers)
        windows.append((turn["role"], session.window(32_000)))
    return windows


def main(source: Path) -> None:
    turns = read_turns(source)
    report("import / a bare script into FTS5", import_ratio(source, 7), 6)
    with sandbox() as home:
        timed([FOLDMEM, "import", str(source)])
        stored = sum(file.stat().st_size for file in (home / ".foldmem").iterdir())
        report("store / text", stored / sum(len(turn["text"].encode()) for turn in turns), 2)
        captures = [[FOLDMEM, "capture", "--role", "user", "--text", f"keep the old flow {n}"] for n in range(41)]
        report("capture / python -c pass", against_python(captures), 5)
    with sandbox() as home:
        tenfold = write_turns(home / "tenfold.jsonl", turns * 10)
        report("import of ten times as much / the bare script", import_ratio(tenfold, 3), 6)
        report("import of ten times as much, peak MB", peak_megabytes([FOLDMEM, "import", str(tenfold)]), 150)
    report("capture and window at 50,000 turns / at 5,000", step_seconds(turns, 50_000) / step_seconds(turns, 5_000), 2)
    with sandbox(), foldmem.open() as memory:
        requests = [window.messages for role, window in replay(memory.start(), turns) if role in ("user", "tool")]
        changed = statistics.mean(after[: len(before)] != before for before, after in pairwise(requests))
        report("requests at 32,000 that do not extend the one before, %", 100 * changed, 10)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
