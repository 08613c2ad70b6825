"""What folding inside a host costs: the proxy's work for each request, and the time of a mod's fold.

python benchmarks/folding.py DATA [REQUESTS]
"""

import http.client
import json
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import count, cycle
from pathlib import Path
from statistics import mean, median

import psutil
from harness import FOLDMEM, report, sandbox, seconds
from questions import lines

HISTORY_BYTES = 10_000_000
MOD_TOKENS = 200_000
STEPS_PER_PROMPT = 10


def steps(texts: list[str], texts_per_result: int) -> Iterator[list[dict]]:
    """An endless coding session in Anthropic's shape, a step at a time. Its words are the long session's."""
    source = cycle(texts)
    for number in count():
        step = []
        if number % STEPS_PER_PROMPT == 0:
            step.append({"role": "assistant", "content": [{"type": "text", "text": f"Done with {number}."}]})
            step.append({"role": "user", "content": [{"type": "text", "text": f"Task {number}: {next(source)[:300]}"}]})
        call = {"type": "tool_use", "id": f"toolu_{number}", "name": "Bash", "input": {"command": f"cat {number}.py"}}
        output = "\n".join(next(source) for _ in range(texts_per_result))
        step.append({"role": "assistant", "content": [{"type": "text", "text": "Let me look."}, call]})
        step.append(
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": call["id"], "content": output}]}
        )
        yield step[1:] if number == 0 else step


class Upstream(BaseHTTPRequestHandler):
    """Notes for each request whether its messages start with those of the one before."""

    previous: list[dict] = []  # noqa: RUF012
    extended: list[bool] = []  # noqa: RUF012

    def do_POST(self) -> None:
        messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        assert "folded turns" in str(messages[0])
        Upstream.extended.append(messages[: len(Upstream.previous)] == Upstream.previous)
        Upstream.previous = messages
        self.send_response_only(200)
        self.end_headers()


def cpu_seconds(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])


def parsing_and_writing(body: bytes) -> float:
    start = time.process_time()
    json.dumps(json.loads(body)).encode()
    return time.process_time() - start


def proxy(texts: list[str], texts_per_result: int, requests: int) -> None:
    """The proxy's CPU time counts everything, its folds and the storing of new turns too, after the first request."""
    session = steps(texts, texts_per_result)
    messages: list[str] = []
    size = 0
    while size < HISTORY_BYTES:
        new = [json.dumps(message) for message in next(session)]
        messages += new
        size += sum(map(len, new))
    name = f"{len(messages):,} messages"
    Upstream.previous, Upstream.extended = [], []

    with sandbox(), HTTPServer(("127.0.0.1", 0), Upstream) as upstream:
        threading.Thread(target=upstream.serve_forever, daemon=True).start()
        command = [FOLDMEM, "proxy", "--upstream", f"http://127.0.0.1:{upstream.server_port}", "--port", "0", "--json"]
        with psutil.Popen(command, stdout=subprocess.PIPE) as process:
            try:
                address = json.loads(first_document(process))["url"].removeprefix("http://")
                connection = http.client.HTTPConnection(address)
                costs, baselines, megabytes = [], [], []
                for number in range(requests + 1):
                    body = f'{{"model": "claude-sonnet-4-5", "messages": [{", ".join(messages)}]}}'.encode()
                    before = cpu_seconds(process)
                    connection.request("POST", "/v1/messages", body)
                    response = connection.getresponse()
                    assert (response.status, response.read()) == (200, b"")
                    costs.append(cpu_seconds(process) - before)
                    megabytes.append(process.memory_info().rss / 1e6)
                    if number % 5 == 0:
                        baselines.append(parsing_and_writing(body))
                    messages += map(json.dumps, next(session))
            finally:
                process.terminate()
                upstream.shutdown()

    fifth = requests // 5
    report(f"proxy, {name}: first request, which stores 10 MB, CPU seconds", costs[0])
    report(f"proxy, {name}: a later request, CPU ms", 1000 * mean(costs[1:]))
    report(f"proxy, {name}: that / parsing and writing its JSON", mean(costs[1:]) / mean(baselines), 3)
    report(f"proxy, {name}: memory in the first fifth, MB", median(megabytes[1:fifth]))
    report(f"proxy, {name}: memory in the last fifth, MB", median(megabytes[-fifth:]))
    report(f"proxy, {name}: history at the end, MB", len(body) / 1e6)
    report(f"proxy, {name}: do not extend the one before, %", 100 - 100 * mean(Upstream.extended[1:]), 5)


def first_document(process: psutil.Popen) -> bytes:
    text = b""
    while not text.rstrip().endswith(b"}"):
        line = process.stdout.readline()
        assert line, "the proxy did not start"
        text += line
    return text


def as_entry(row: dict) -> dict:
    """What the mod makes of a row."""
    blocks = row["message"]["content"]
    answers = [block["tool_use_id"] for block in blocks if "tool_use_id" in block]
    return {
        "role": "tool" if answers else row["type"],
        "id": row["uuid"],
        "text": blocks[0].get("text", ""),
        "calls": [block["id"] for block in blocks if "id" in block],
        "answers": answers,
        "bytes": len(json.dumps(blocks, ensure_ascii=False).encode()),
    }


def mod(texts: list[str], texts_per_result: int) -> None:
    """The whole process, in the worst case: no hook has stored any of the turns."""
    session = str(uuid.uuid4())
    rows: list[dict] = []
    source = steps(texts, texts_per_result)
    while sum(as_entry(row)["bytes"] for row in rows) < 4 * MOD_TOKENS:
        for message in next(source):
            rows.append({"type": message["role"], "uuid": str(uuid.uuid4()), "sessionId": session, "message": message})
    request = json.dumps({"session_id": session, "occasion": "compaction", "entries": list(map(as_entry, rows))})

    def fold() -> None:
        done = subprocess.run([FOLDMEM, "hook", "claude-code", "--fold"], input=request.encode(), capture_output=True)
        assert b"folded turns" in done.stdout

    elapsed, cpu = [], []
    for _ in range(5):
        with sandbox() as home:
            transcript = home / ".claude" / "projects" / "shop" / f"{session}.jsonl"
            transcript.parent.mkdir(parents=True)
            transcript.write_text("".join(json.dumps(row) + "\n" for row in rows))
            before = sum(psutil.Process().cpu_times()[2:4])
            elapsed.append(seconds(fold))
            cpu.append(sum(psutil.Process().cpu_times()[2:4]) - before)
    report(f"mod, {len(rows):,} rows: a fold of 200,000 tokens, seconds", median(elapsed), 2)
    report(f"mod, {len(rows):,} rows: the same, CPU seconds", median(cpu), 2)


if __name__ == "__main__":
    long_session = [turn["text"] for turn in lines(Path(sys.argv[1]).resolve() / "long-session.jsonl.xz")]
    for per_result in (4, 1):
        mod(long_session, per_result)
        proxy(long_session, per_result, int(sys.argv[2]) if sys.argv[2:] else 500)
