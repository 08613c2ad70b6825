import re
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldmem import BadInput
from foldmem.core.cover import cover
from foldmem.core.frames import frame, without_frames
from foldmem.core.ids import HANDLE_PATTERN, RECORD_ID_PATTERN, id_from_content, id_from_source, kind_of, make_id
from foldmem.core.times import parse_end, parse_time
from foldmem.core.turns import Message


@given(st.integers(0, 10**6), st.integers(1, 120))
def test_a_cover_holds_each_item_once(count, max_blocks):
    blocks = cover(count, max_blocks)
    assert len(blocks) == min(count, max_blocks)
    assert [block.start for block in blocks] + [count] == [0] + [block.stop for block in blocks]


def test_a_cover_is_finest_near_the_present():
    assert cover(13, 5) == [range(4), range(4, 8), range(8, 10), range(10, 12), range(12, 13)]


@given(st.text(), st.text())
def test_text_cannot_close_or_forge_its_frame(label, text):
    hostile = frame(label, text) + text
    framed = frame(label, hostile)
    assert framed.count(framed.rpartition("\n")[2]) == 1
    assert framed.partition("\n")[2].rpartition("\n")[0] == hostile
    assert without_frames(f"a{framed}b") == "ab"


def test_ids_never_move():
    assert id_from_source("s1", "42") == "turn_1aebcf3f6fbd3bcb"
    assert id_from_content("s1", Message("user", "yes"), None) == "turn_5635778bf9eb26d3"


@pytest.mark.parametrize(
    ("kind", "pattern", "other"),
    [("turn", HANDLE_PATTERN, RECORD_ID_PATTERN), ("note", RECORD_ID_PATTERN, HANDLE_PATTERN)],
)
def test_an_id_shows_its_kind(kind, pattern, other):
    made = make_id(kind, "anything")
    assert kind_of(made) == kind
    assert re.fullmatch(pattern, made)
    assert not re.fullmatch(other, made)


def test_a_bare_word_is_no_kind_of_id():
    assert kind_of("note") == ""


@pytest.mark.parametrize(
    "spelling",
    [
        *("2026-03-21T15:00:00Z", "2026-03-21 15:00", "2026-03-21t16:00:00+01:00", "2026/3/21 15:00:00 UTC"),
        *("21 March 2026, 3:00 pm", "Mar 21, 2026 3:00 PM", "21/03/2026 15:00", 1774105200, "1774105200000"),
        *("202603211500", 20260321150000, "21.03.2026 15.00", "2026-03-21T15:00:00.000Z"),
    ],
)
def test_a_time_reads_however_it_is_spelled(spelling):
    assert parse_time(spelling) == datetime(2026, 3, 21, 15, tzinfo=UTC)


@pytest.mark.parametrize("spelling", ["2026-03-21 10.30", "2026-03-21T10.30.00", "21.03.2026 10.30", "20260321T1030"])
def test_minutes_count_without_a_colon(spelling):
    assert parse_time(spelling) == parse_end(spelling) == datetime(2026, 3, 21, 10, 30, tzinfo=UTC)


@pytest.mark.parametrize("spelling", ["21.03.2026", "Sat 21.03.2026", "2026.03.21", "21 Mar. 2026", "20260321"])
def test_a_date_alone_ends_with_its_day(spelling):
    assert parse_end(spelling) == datetime(2026, 3, 21, 23, 59, 59, 999_999, tzinfo=UTC)


@pytest.mark.parametrize(("spelling", "cause"), [("03/04/2026", "day first or month first"), ("soon", "not a time")])
def test_a_doubtful_time_is_refused_with_the_cause(spelling, cause):
    with pytest.raises(BadInput, match=cause):
        parse_time(spelling)
