"""Sessions that were started and never used."""

from datetime import timedelta

import pytest

import foldmem
from foldmem.conversation import lifecycle
from foldmem.core.times import now

pytestmark = pytest.mark.contract


def test_status_warns_of_them_after_a_day_and_repair_closes_them(cli, memory, monkeypatch):
    memory.start("never begun", name="empty")
    memory.start("begun", name="used").capture("user", "Hello")
    with foldmem.open(namespace="other") as other:
        other.start("never begun either", name="elsewhere")
    assert "open and empty" not in cli("status").out
    assert memory.repair().problems == []

    monkeypatch.setattr(lifecycle, "now", lambda: now() + timedelta(hours=25))
    assert "1 session stayed open and empty" in cli("status").out
    assert "Fixed: session empty of shop had been left open and empty" in cli("repair").out

    assert {info.name: info.state for info in memory.sessions()} == {"empty": "ended", "used": "open"}
    assert "open and empty" not in cli("status").out
    with foldmem.open(namespace="other") as other:
        assert [info.state for info in other.sessions()] == ["ended"]
