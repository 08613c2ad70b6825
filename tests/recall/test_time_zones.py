"""The time zone setting: how times are shown, and how bare dates are read."""

from datetime import UTC, datetime

import pytest

import foldmem
from foldmem.core.times import format_day, format_minute, parse_end, parse_time, parse_zone
from foldmem.display.pages import page
from foldmem.display.text import format_hits

LATE_EVENING = datetime(2026, 3, 1, 22, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("zone", "shown"),
    [
        ("UTC", "2026-03-01 22:30 UTC"),
        ("Asia/Shanghai", "2026-03-02 06:30 +08:00"),
        ("-03:30", "2026-03-01 19:00 -03:30"),
        ("UTC+2", "2026-03-02 00:30 +02:00"),
    ],
)
def test_a_time_is_shown_with_its_zone_and_reads_back(zone: str, shown: str) -> None:
    assert format_minute(LATE_EVENING, parse_zone(zone)) == shown
    assert format_day(LATE_EVENING, parse_zone(zone)) == shown[:10]
    assert parse_time(shown) == LATE_EVENING


def test_a_day_on_which_the_clocks_change_ends_at_its_own_midnight() -> None:
    assert parse_end("2026-03-29", parse_zone("Europe/Berlin")) == parse_time("2026-03-29T21:59:59.999999Z")


@pytest.mark.parametrize("name", ["Mars/Olympus", "+25:00", "../passwd", "Europe"])
def test_an_unknown_zone_is_refused(name: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("FOLDMEM_TIMEZONE", name)
    with pytest.raises(foldmem.BadInput, match="FOLDMEM_TIMEZONE: timezone is"):
        foldmem.open(namespace="shop")


@pytest.mark.parametrize(("zone", "day", "is_yesterday"), [("", "2026-03-01", False), ("+08:00", "2026-03-02", True)])
def test_dates_are_read_and_shown_in_the_zone_that_is_set(
    zone: str, day: str, is_yesterday: bool, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("FOLDMEM_TIMEZONE", zone)
    with foldmem.open(namespace="shop") as memory:
        memory.start().capture("user", "Deploy the cart.", at=LATE_EVENING)
        hits = memory.search("deploy", since=day, until=day)
        assert f" {day} " in page(format_hits(hits, with_namespace=False), 1, str)
        assert f" {day} " in memory.context("deploy").text
        now = datetime(2026, 3, 3, 4, tzinfo=UTC)
        assert bool(memory.search("deploy", now=now, since="yesterday")) == is_yesterday
