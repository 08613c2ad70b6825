import io
import json
import os
import sys
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

import pytest

from foldmem.hosts import hook


class Claude:
    """A Claude Code session, as far as its transcript and its hooks show."""

    def __init__(self, session, capsys):
        self.session, self.capsys = session, capsys
        self.path = Path.home() / ".claude/projects/shop" / f"{session}.jsonl"

    def write(self, kind, content, **more):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        name = f"{self.session}-{os.urandom(4).hex()}"
        message = {"role": kind, "content": content}
        if kind == "assistant":
            message |= {"id": name, "model": "claude-x", "stop_reason": "end_turn", "usage": {"input_tokens": 150_000}}
        row = {"type": kind, "uuid": name, "sessionId": self.session, "cwd": os.getcwd(), "message": message}
        with self.path.open("a") as file:
            file.write(json.dumps(row | {"timestamp": datetime.now(UTC).isoformat()} | more) + "\n")

    def hook(self, event, host="claude-code", **more):
        known = {"session_id": self.session, "transcript_path": str(self.path), "cwd": os.getcwd()}
        return self.send(json.dumps(known | {"hook_event_name": event} | more).encode(), host)

    def send(self, data, host="claude-code"):
        with mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(data))):
            assert hook.run([host]) == 0
        out = self.capsys.readouterr().out
        assert len(out.encode()) < 9_000
        return json.loads(out)["hookSpecificOutput"]["additionalContext"] if out else ""

    def turn(self, prompt, reply="Done."):
        injected = self.hook("UserPromptSubmit", prompt=prompt)
        self.write("user", prompt)
        self.write("assistant", [{"type": "text", "text": reply}])
        self.hook("Stop")
        return injected


@pytest.fixture
def claude(capsys):
    return lambda session="one": Claude(session, capsys)
