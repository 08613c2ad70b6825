"""A Claude Code transcript that grows, and is imported as it does."""

import json
from uuid import NAMESPACE_URL, uuid5

import pytest

import foldmem

REFUSED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
LAST = object()


class Chat:
    def __init__(self, folder, name="chat"):
        self.path, self.name, self.rows = folder / f"{name}.jsonl", name, []

    def row(self, role, content, parent=LAST, **more):
        number = len(self.rows)
        own = str(uuid5(NAMESPACE_URL, f"{self.name}/{number}"))
        if parent is LAST:
            parent = self.rows[-1] if self.rows else None
        row = {"type": role, "uuid": own, "parentUuid": parent, "sessionId": self.name, **more}
        row |= {
            "timestamp": f"2026-03-01T10:{number // 60:02}:{number % 60:02}Z",
            "message": {"role": role, "content": content},
        }
        with self.path.open("a") as file:
            file.write(json.dumps(row) + "\n")
        self.rows.append(own)
        return own

    def say(self, prompt, reply="Done.", parent=LAST):
        """Returns the id of the reply's row, which a rewind can go back to."""
        self.row("user", prompt, parent)
        return self.row("assistant", reply)

    def call(self, tool, result, is_error=False):
        call = f"call_{len(self.rows)}"
        self.row("assistant", [{"type": "tool_use", "id": call, "name": tool, "input": {}}])
        self.row("user", [{"type": "tool_result", "tool_use_id": call, "content": result, "is_error": is_error}])

    def refuse(self, reason):
        self.call("Bash", REFUSED + reason, is_error=True)


@pytest.fixture
def chat(tmp_path):
    return Chat(tmp_path)


@pytest.fixture
def shop():
    with foldmem.open(namespace="shop") as memory:
        yield memory


@pytest.fixture
def elsewhere(tmp_path, monkeypatch):
    """The same namespace on another machine."""
    with monkeypatch.context() as patch:
        patch.setenv("FOLDMEM_HOME", str(tmp_path / "elsewhere"))
        memory = foldmem.open(namespace="shop")
    with memory:
        yield memory
