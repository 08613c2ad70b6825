import json
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

import foldmem
from foldmem.api.base import namespace_of

START = datetime(2026, 3, 1, 10, tzinfo=UTC)
REFUSAL = "The user doesn't want to proceed with this tool use. The tool use was rejected."


class Agent:
    """Writes a transcript of Claude Code, a minute to a row, for `memory` to import."""

    def __init__(self, memory, path, folder, branch, at, parent):
        self.memory, self.path, self.folder, self.branch, self.at = memory, path, folder, branch, at
        self.parent = parent
        self.numbers = count()

    def row(self, kind, content):
        self.at += timedelta(minutes=1)
        row = {
            "type": kind,
            "uuid": f"{self.path.stem}-{next(self.numbers):032}",
            "sessionId": self.parent or self.path.stem,
            "cwd": self.folder,
            "gitBranch": self.branch,
            "timestamp": self.at.isoformat(),
            "message": {"role": kind, "content": content},
        }
        if self.parent:
            row |= {"isSidechain": True, "agentId": self.path.stem}
        with self.path.open("a") as file:
            file.write(json.dumps(row) + "\n")
        return self

    def ask(self, text):
        return self.row("user", text)

    def say(self, text):
        return self.row("assistant", [{"type": "text", "text": text}])

    def call(self, tool, arguments, output="ok", failed=False):
        call_id = f"call{next(self.numbers)}"
        self.row("assistant", [{"type": "tool_use", "id": call_id, "name": tool, "input": arguments}])
        result = {"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": failed}
        return self.row("user", [result])

    def edit(self, *paths):
        for path in paths:
            self.call("Edit", {"file_path": self.located(path), "old_string": "a", "new_string": "b"})
        return self

    def read(self, path):
        return self.call("Read", {"file_path": self.located(path)})

    def run(self, command, output="ok", failed=False):
        return self.call("Bash", {"command": command}, output, failed)

    def refuse(self, command):
        return self.run(command, REFUSAL, failed=True)

    def commit(self, short_hash, subject):
        return self.run(f'git commit -m "{subject}"', f"[{self.branch} {short_hash}] {subject}\n 1 file changed")

    def located(self, path):
        return path if path.startswith("/") else f"{self.folder}/{path}"

    def store(self):
        self.memory.ingest(self.path)
        return self


@pytest.fixture
def memory():
    with foldmem.open(namespace="shop") as opened:
        yield opened


@pytest.fixture
def namespace(memory):
    return namespace_of(memory)


@pytest.fixture
def agent(memory, tmp_path, monkeypatch):
    """Start a session. Each starts a day after the one before."""
    monkeypatch.setenv("FOLDMEM_NAMESPACE", "shop")
    days = count()

    def start(name, folder="/home/ana/shop", branch="main", at=None, parent=None):
        at = at or START + timedelta(days=next(days))
        return Agent(memory, tmp_path / f"{name}.jsonl", str(folder), branch, at, parent)

    return start
