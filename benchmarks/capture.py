"""Whether the store has every prompt, call, result and token of Claude Code's transcripts, by a count of their rows.

python benchmarks/capture.py FOLDER [HOME]

FOLDER holds the transcripts, each named after its session. They are imported into an empty store, unless HOME is a
foldmem home that has them already. The rows are counted here from the format alone, with none of the reader's code,
and the store is read through the public API.
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path

from harness import report, sandbox

import foldmem

# What Claude Code puts around a prompt, and how a row starts that only records its own doings.
WRAPPING = re.compile(r"(?s)<(system-reminder|ide_\w+|local-command-caveat)>.*?</\1>")
NO_PROMPT = ("<local-command-", "[Request interrupted by user")
# A command that Claude Code carries out itself, such as /exit, and that has no arguments.
BARE_COMMAND = re.compile(r"(?s)<command-name>.*<command-args></command-args>")
TOKENS = ("input", "cached", "cache_write", "output")


def blocks_of(row: dict) -> list[dict]:
    content = row["message"]["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def is_prompt(row: dict) -> bool:
    """Whether a row in the user's name says anything. A compaction's summary and a task's report count too."""
    if row.get("isMeta"):
        return False
    for block in blocks_of(row):
        text = WRAPPING.sub("", block.get("text", "")).strip()
        if BARE_COMMAND.match(text):
            continue
        if block["type"] not in ("text", "tool_result") or (text and not text.startswith(NO_PROMPT)):
            return True
    return False


def count_rows(path: Path) -> Counter:
    rows = [json.loads(line) for line in path.read_bytes().splitlines()]
    counts = Counter()
    usage_by_reply = {}
    for row in {row["uuid"]: row for row in rows if row["type"] in ("user", "assistant")}.values():
        kinds = [block["type"] for block in blocks_of(row)]
        counts["calls"] += kinds.count("tool_use")
        counts["results"] += kinds.count("tool_result")
        if row["type"] == "user":
            counts["prompts"] += is_prompt(row)
        elif row["message"]["model"] != "<synthetic>":
            usage_by_reply[row["message"]["id"]] = row["message"]["usage"]  # The last row has the final output.
    for usage in usage_by_reply.values():
        cached = usage.get("cache_read_input_tokens", 0)
        written = usage.get("cache_creation_input_tokens", 0)
        counts["replies"] += 1
        counts.update(cached=cached, cache_write=written, output=usage["output_tokens"])
        counts["input"] += usage["input_tokens"] + cached + written
    return counts


def count_turns(turns: list[foldmem.Turn]) -> Counter:
    counts = Counter()
    for turn in turns:
        meta = turn.message.meta or {}
        counts["calls"] += len(turn.tool_calls)
        counts["results"] += turn.role == "tool"
        counts["prompts"] += turn.role in ("user", "system") or "compaction" in meta
        if "usage" in meta:
            for request in (meta["usage"], *meta["usage"].get("other_requests", ())):
                counts["replies"] += 1
                counts.update({name: request.get(name, 0) for name in TOKENS})
    return counts


def count_store() -> dict[str, Counter]:
    with foldmem.open() as memory:
        names = [namespace.name for namespace in memory.namespaces() if namespace.sessions]
    report("namespaces", len(names))
    stored = {}
    for name in names:
        with foldmem.open(namespace=name) as memory:
            for info in memory.sessions():
                stored[info.name] = stored.get(info.name, Counter()) + count_turns(memory.session(info.name).turns())
    return stored


def main(folder: Path, home: Path | None) -> None:
    with sandbox(**({"FOLDMEM_HOME": str(home)} if home else {})):
        if not home:
            with foldmem.open() as memory:
                memory.ingest(folder)
        stored = count_store()
    total = Counter()
    differing = 0
    paths = sorted(folder.glob("*.jsonl"))
    for path in paths:
        expected = count_rows(path)
        found = stored.get(path.stem, Counter())
        total += expected
        if expected != found:
            differing += 1
            print(f"{path.stem}: missing {dict(expected - found)}, too many {dict(found - expected)}")
    print(", ".join(f"{count:,} {name}" for name, count in total.items()))
    report(f"transcripts of {len(paths)} whose counts differ from the store's", differing, 0)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve() if len(sys.argv) > 2 else None)
