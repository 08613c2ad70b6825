import json
from pathlib import Path

import pytest

TEAM = {
    "name": "till",
    "summary": "Keeps the shop's prices.",
    "mode": "team",
    "criteria": ["Each price has a source."],
    "roles": [
        {"id": "pricer", "description": "Finds prices.", "instructions": "Look in the catalogue.", "skills": ["round"]},
        {"id": "clerk", "description": "Writes receipts.", "tools": ["read"]},
    ],
    "skills": [{"id": "round", "description": "Rounds a price.", "instructions": "Round half-up."}],
}


@pytest.fixture
def build(cli, tmp_path):
    """A team's repo. The keywords replace fields of its blueprint."""

    def make(out="till", **fields):
        (tmp_path / "given.json").write_text(json.dumps(TEAM | fields))
        return Path(cli("agent", "new", "--blueprint", tmp_path / "given.json", "--out", out, "--json").json["path"])

    return make


@pytest.fixture
def tree():
    """The bytes of every file under a folder, after writing any that are given."""

    def files(root, written=None):
        for name, content in (written or {}).items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return {path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()}

    return files
