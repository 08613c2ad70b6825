"""Writing hosts' histories into the test's home, and reading back what the store made of them."""

import hashlib
import json
import os
import re
import subprocess
import uuid
from datetime import UTC, datetime
from pathlib import Path

import foldmem
from foldmem.hosts import hook


def git(folder, *words):
    command = ["git", "-C", folder, "-c", "user.name=t", "-c", "user.email=t@example.com", *words]
    return subprocess.check_output(command, text=True).strip()


def repository(folder, remote=None):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-q")
    git(folder, "commit", "-q", "--allow-empty", "-m", f"Start {folder}")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def stored():
    """The texts of each namespace's turns, by its name."""
    with foldmem.open() as memory:
        names = [each.name for each in memory.namespaces() if each.turns]
    return {name: sorted(turn.text for turn in turns_in(name)) for name in names}


def turns_in(namespace):
    with foldmem.open(namespace=namespace) as memory:
        found = {turn.id: turn for info in memory.sessions() for turn in memory.session(info.name).turns()}
    return list(found.values())


def claude_folder(folder):
    return Path.home() / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(folder))


class Transcript:
    def append(self, row):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("a") as file:
            file.write(json.dumps({"timestamp": datetime.now(UTC).isoformat()} | row) + "\n")
        return self

    def rows(self):
        return [json.loads(line) for line in self.path.read_text().splitlines()]

    def hook(self, event, **more):
        fields = {"session_id": self.session, "transcript_path": str(self.path), "cwd": self.folder}
        hook.run([self.host], lambda: json.dumps(fields | {"hook_event_name": event} | more).encode())


class Claude(Transcript):
    host = "claude-code"

    def __init__(self, folder=None, **fields):
        self.session, self.folder, self.fields = str(uuid.uuid4()), str(folder or os.getcwd()), fields
        self.path = claude_folder(self.folder) / f"{self.session}.jsonl"

    def row(self, kind, message, **more):
        known = {"type": kind, "uuid": str(uuid.uuid4()), "sessionId": self.session, "cwd": self.folder}
        return self.append(known | {"message": message} | self.fields | more)

    def user(self, content, **more):
        return self.row("user", {"content": content}, **more)

    def reply(self, block, key=None, **body):
        block = {"type": "text", "text": block} if isinstance(block, str) else block
        return self.row("assistant", {"id": key or str(uuid.uuid4()), "content": [block]} | body)

    def call(self, call_id, tool="Bash", key=None, usage=None, **arguments):
        return self.reply({"type": "tool_use", "id": call_id, "name": tool, "input": arguments}, key, usage=usage)

    def result(self, call_id, text):
        return self.user([{"type": "tool_result", "tool_use_id": call_id, "content": text}])

    def run(self, command, output):
        call_id = str(uuid.uuid4())
        return self.call(call_id, command=command).result(call_id, output)

    def queue(self, operation, **more):
        return self.append({"type": "queue-operation", "operation": operation, "sessionId": self.session} | more)

    def subagent(self, name):
        agent = Claude(self.folder, isSidechain=True, agentId=name)
        agent.session, agent.path = self.session, self.path.with_suffix("") / f"subagents/agent-{name}.jsonl"
        return agent

    def stopped(self, agent):
        self.hook("SubagentStop", agent_type="Explore", agent_transcript_path=str(agent.path))


class Codex(Transcript):
    host = "codex"

    def __init__(self, folder=None, **header):
        self.session, self.folder = str(uuid.uuid4()), str(folder or os.getcwd())
        self.path = Path.home() / f".codex/sessions/rollout-{self.session}.jsonl"
        self.row("session_meta", id=self.session, cwd=self.folder, **header)

    def row(self, kind, /, **payload):
        return self.append({"type": kind, "payload": payload})

    def user(self, text):
        return self.row("response_item", type="message", role="user", content=[{"type": "input_text", "text": text}])

    def reply(self, text):
        content = [{"type": "output_text", "text": text}]
        return self.row("response_item", type="message", role="assistant", content=content)

    def count(self, sent, total, **more):
        info = {"last_token_usage": {"input_tokens": sent} | more, "total_token_usage": {"total_tokens": total}}
        return self.row("event_msg", type="token_count", info=info)


class Gemini(Transcript):
    """A chat of the versions that file it by a hash of its folder's path."""

    host = "gemini"

    def __init__(self, folder=None):
        self.session, self.folder = str(uuid.uuid4()), str(folder or os.getcwd())
        digest = hashlib.sha256(self.folder.encode()).hexdigest()
        self.path = Path.home() / f".gemini/tmp/{digest}/chats/session-{self.session}.jsonl"
        self.append({"sessionId": self.session, "projectHash": digest})

    def user(self, text):
        return self.append({"type": "user", "id": str(uuid.uuid4()), "content": text})


def memory_file(folder, text, name="orders.md"):
    path = claude_folder(folder) / "memory" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def as_released(home):
    """Make the saved cursors look like those of the first release, which recorded no coverage."""
    import sqlite3
    from contextlib import closing

    with closing(sqlite3.connect(home / "memory.db")) as db, db:
        for key, saved in db.execute("SELECT key, cursor FROM sources WHERE cursor IS NOT NULL").fetchall():
            db.execute("UPDATE sources SET cursor = ? WHERE key = ?", (saved.rpartition("\n")[0], key))
