import json
import os
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

import pytest

from foldmem.api.base import namespace_of
from foldmem.briefing.assemble import Briefing
from foldmem.store import injections

REFUSAL = "The user doesn't want to proceed with this tool use. The tool use was rejected."


class Transcript:
    """A Claude Code session that a test writes, and that is imported when its `with` block ends."""

    def __init__(self, project, name, branch):
        self.project = project
        self.name = name
        self.branch = branch
        self.rows = []

    def __enter__(self):
        return self

    def __exit__(self, *error):
        path = Path.home() / f"{self.name}.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in self.rows))
        self.project.memory.ingest(path)

    def user(self, text):
        self._add("user", text)

    def reply(self, text):
        self._add("assistant", [{"type": "text", "text": text}])

    def call(self, tool, arguments, result="ok", is_error=False):
        call_id = f"call-{self.name}-{len(self.rows)}"
        self._add("assistant", [{"type": "tool_use", "id": call_id, "name": tool, "input": arguments}])
        self._add("user", [{"type": "tool_result", "tool_use_id": call_id, "content": result, "is_error": is_error}])

    def edit(self, *paths):
        for path in map(Path, paths):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
            self.call("Edit", {"file_path": str(path.resolve()), "old_string": "a", "new_string": "b"})

    def run(self, command, output="ok"):
        self.call("Bash", {"command": command}, output)

    def fail(self, command, output):
        self.call("Bash", {"command": command}, f"Exit code 1\n{output}", is_error=True)

    def refuse(self, command):
        self.call("Bash", {"command": command}, REFUSAL, is_error=True)

    def _add(self, role, content):
        name = f"{self.name}-{len(self.rows)}"
        message = {"role": role, "content": content}
        if role == "assistant":
            message |= {"id": name, "stop_reason": "end_turn"}
        at = datetime(2025, 3, 1, tzinfo=UTC) + timedelta(seconds=next(self.project.clock))
        row = {"type": role, "uuid": name, "sessionId": self.name, "cwd": os.getcwd(), "gitBranch": self.branch}
        parent = self.rows[-1]["uuid"] if self.rows else None
        self.rows.append(row | {"parentUuid": parent, "timestamp": at.isoformat(), "message": message})


class Project:
    """A repository with a history, and what a new session in it is told."""

    def __init__(self, memory):
        self.memory = memory
        self.namespace = namespace_of(memory)
        self.clock = count()

    def session(self, name, branch="main"):
        return Transcript(self, name, branch)

    def check_out(self, branch):
        self.namespace.owner = self.namespace.owner._replace(branch=branch)

    def brief(self):
        briefing = Briefing(self.namespace, "new", 8_000)
        briefing.add_brief()
        briefing.record("claude-code", "new", 0)
        return briefing.text

    def prompt(self, text, session="new"):
        with self.namespace.read():
            earlier = injections.of_session(self.namespace, session)
        briefing = Briefing(self.namespace, session, 8_000, earlier)
        briefing.add_recall(text, 0)
        briefing.add_rule_hint(text)
        briefing.record("claude-code", session, 0)
        return briefing.text


@pytest.fixture
def project(memory):
    Path(".git").mkdir(exist_ok=True)
    Path(".git/HEAD").write_text("ref: refs/heads/main\n")
    return Project(memory)
