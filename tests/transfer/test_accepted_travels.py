"""Whatever a store accepts can be exported, imported and synced."""

from contextlib import suppress
from datetime import UTC, datetime

import pytest

import foldmem
from foldmem.conversation import validation

ODD = "a\0b\x1b\u2028\ud800\n"
GROWS = "password=Zq8vN2xL "  # Its marker is longer.


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


def call(arguments):
    return {"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "t", "input": arguments}]}


ODDITIES = {
    "text": lambda memory: memory.start(ODD).capture("user", ODD, speaker=ODD),
    "model": lambda memory: memory.start(model=ODD),
    "long model": lambda memory: memory.start(model="m" * 5_000),
    "context size": lambda memory: memory.start(context_size=2**60),
    "first year": lambda memory: memory.start().capture("user", "x", at=datetime(1, 1, 2, tzinfo=UTC)),
    "nesting": lambda memory: memory.start().extend([call(nested(98))]),
    "numbers": lambda memory: memory.start().extend([call({"n": float("nan"), "m": 10**4000})]),
    "long number": lambda memory: memory.start().extend([call({"n": 10**5000})]),
    "goal that grows": lambda memory: memory.start(GROWS * 880),
    "reason that grows": lambda memory: memory.start().checkpoint(GROWS * 880),
    "task that grows": lambda memory: memory.task(GROWS * 880),
    "note that grows": lambda memory: memory.note(GROWS * 15),
    "fact that grows": lambda memory: memory.decision(GROWS * 110, reason=GROWS * 110),
    "long reason": lambda memory: memory.decision("Use it " * 280, reason="why " * 3_990),
    "details": lambda memory: memory.remember(ODD, key=ODD, tags=[ODD], evidence=[ODD], agent=ODD),
    "far expiry": lambda memory: memory.remember("It holds", expires="9999-12-30"),
    "pin": lambda memory: memory.pin(ODD),
    "master": lambda memory: memory.master(ODD),
    "summary": lambda memory: (memory.note("a\x1b"), memory.note("b\ud800"), memory.nap("0-1", GROWS * 15)),
}


def exported(memory, path):
    memory.export(path)
    return sorted(path.read_bytes().splitlines())


@pytest.mark.parametrize("name", ODDITIES)
def test_what_is_accepted_travels(memory, tmp_path, name):
    memory.task("something")
    with suppress(foldmem.BadInput):
        ODDITIES[name](memory)
    ours = exported(memory, tmp_path / "ours.jsonl")
    memory.sync(tmp_path / "shared")
    with foldmem.open(tmp_path / "a.db", "shop") as imported, foldmem.open(tmp_path / "b.db", "shop") as synced:
        assert imported.ingest(tmp_path / "ours.jsonl").skipped == []
        assert synced.sync(tmp_path / "shared")[0].problems == []
        assert exported(imported, tmp_path / "a.jsonl") == exported(synced, tmp_path / "b.jsonl") == ours


def test_a_turn_whose_escapes_would_pass_the_limit_on_a_line_is_refused(session, monkeypatch):
    monkeypatch.setattr(validation, "_LINE_BYTES", 5_000)
    session.capture("tool", "a" * 1_000)
    with pytest.raises(foldmem.BadInput, match="could not be exported"):
        session.capture("tool", "\0" * 1_000)
