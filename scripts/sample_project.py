"""Make the made-up project that the manual's examples are run on: python scripts/sample_project.py

It writes a web shop's repository to ./shop, and three sessions of Claude Code on it under $HOME/.claude.
shop/compacted.json is what Claude Code would tell a hook after compacting the last of them.
Give it an empty folder and a HOME of its own.
"""

import json
import re
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import NAMESPACE_URL, uuid5

FILES = ("cart.py", "coupons.py", "invoice.py", "tax.py")
LONG_SESSION = "5d1f07c2-6a3e-4b8f-9c41-0e7a2b9d3f55"
REMARK = "One more thing: finance wants refunds rounded half-even, and the report at /srv/audit/q1.csv."


class Transcript:
    """A session's file, written as Claude Code writes it."""

    def __init__(self, project: Path, session: str, day: int, branch: str) -> None:
        self.known = {"sessionId": session, "cwd": str(project), "gitBranch": branch}
        self.at = datetime(2026, 3, day, 9, tzinfo=UTC)
        self.last = None
        self.path = Path.home() / ".claude" / "projects" / re.sub(r"\W", "-", str(project)) / f"{session}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)

    def ask(self, text: str) -> None:
        self._row("user", text)

    def reply(self, text: str) -> None:
        self._row("assistant", [{"type": "text", "text": text}], stop_reason="end_turn")

    def run(self, command: str, output: str, failed: bool = False) -> None:
        self._call("Bash", {"command": command}, output, failed)

    def read(self, name: str) -> None:
        source = "\n".join(f"def step_{number}(order):\n    return order.total" for number in range(150))
        self._call("Read", {"file_path": name}, source)

    def edit(self, name: str) -> None:
        self._call("Edit", {"file_path": name, "old_string": "a", "new_string": "b"}, "Edited.")

    def _call(self, tool: str, arguments: dict[str, str], output: str, failed: bool = False) -> None:
        call_id = f"toolu_{self.at:%d%H%M}"
        self._row("assistant", [{"type": "tool_use", "id": call_id, "name": tool, "input": arguments}])
        self._row("user", [{"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": failed}])

    def _row(self, role: str, content: object, **more: str) -> None:
        self.at += timedelta(minutes=1)
        row_id = str(uuid5(NAMESPACE_URL, self.at.isoformat()))
        row = {"type": role, "uuid": row_id, "parentUuid": self.last, "timestamp": self.at.isoformat(), **self.known}
        with self.path.open("a", encoding="utf-8") as file:
            print(json.dumps(row | {"message": {"role": role, "id": row_id, "content": content, **more}}), file=file)
        self.last = row_id


def make(project: Path) -> Path:
    """Write the project and its history, and return the path of the long session's transcript."""
    project.mkdir(exist_ok=True)
    subprocess.run(["git", "init", "--quiet", "--initial-branch", "main"], cwd=project, check=True)
    for name in FILES:
        (project / name).touch()

    first = Transcript(project, "0b6c1a9e-3f52-4d7a-8e10-5c2f9a4b7d31", 2, "main")
    first.ask("Fix the rounding of the cart's total. Always keep prices in cents, never in floats.")
    first.edit("cart.py")
    first.run("uv run pytest -q", "41 passed in 2.1s")
    first.run("git commit -am 'Round totals in cents'", "[main 3fa9c1d] Round totals in cents\n 1 file changed")
    first.reply("The total was summed in floats, so 0.1 + 0.2 drifted. It is now summed in cents.")

    second = Transcript(project, "9e4d2c71-8b05-4f3a-a6d9-1f7c3e5b8a20", 3, "coupons")
    second.ask("Let two coupons stack on one order.")
    second.edit("coupons.py")
    second.edit("cart.py")
    second.run("uv run pytest -q", "43 passed in 2.2s")
    second.run("uv run ruff check", "All checks passed!")
    second.reply("Coupons now stack in the order entered, and the total stops at zero.")

    third = Transcript(project, LONG_SESSION, 4, "refunds")
    third.ask("Add partial refunds to invoices.")
    third.read("invoice.py")
    third.reply("I will start with the invoice's lines.")
    third.ask(REMARK)
    for name in FILES * 6:
        third.read(name)
    third.reply("I have read how totals and tax are made.")
    third.ask("Good. Write it, and run the tests.")
    third.edit("invoice.py")
    third.run("uv run pytest -q", "Exit code 1\nFAILED test_refund.py::test_tax - assert 1999 == 2000\n1 failed", True)
    third.reply("Refunds work, but the tax on a partial refund is one cent off.")

    event = {"hook_event_name": "SessionStart", "source": "compact", "session_id": LONG_SESSION}
    event |= {"transcript_path": str(third.path), "cwd": str(project)}
    (project / "compacted.json").write_text(json.dumps(event), encoding="utf-8")
    return third.path


if __name__ == "__main__":
    if (Path.home() / ".claude").exists():
        sys.exit("This HOME has Claude Code's files already. Run it with a HOME of its own.")
    print(make(Path("shop").resolve()))
