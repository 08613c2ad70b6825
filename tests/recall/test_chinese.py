"""Stop words, dates and neighbours in Chinese."""

from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldmem.recall.periods import period_named_in
from foldmem.recall.query import parse

pytestmark = pytest.mark.contract

NOW = datetime(2026, 6, 17, 12, tzinfo=UTC)  # A Wednesday.


@pytest.mark.parametrize(
    ("question", "first_day", "days"),
    [
        ("我昨天去了哪里？", date(2026, 6, 16), 1),
        ("大前天呢", date(2026, 6, 14), 1),
        ("十二天前说的", date(2026, 6, 5), 1),
        ("上周五的会议", date(2026, 6, 12), 1),
        ("上個禮拜天", date(2026, 6, 14), 1),
        ("这周一的会议", date(2026, 6, 15), 1),
        ("上周做了什么", date(2026, 6, 8), 7),
        ("最近两天", date(2026, 6, 15), 3),
        ("四月三号的安排", date(2026, 4, 3), 1),
        ("12月25日", date(2025, 12, 25), 1),
        ("去年3月5日", date(2025, 3, 5), 1),
        ("2024年4月1日发生了什么", date(2024, 4, 1), 1),
        ("五月份", date(2026, 5, 1), 31),
    ],
)
def test_a_time_is_read(question, first_day, days):
    period = period_named_in(question, NOW)
    assert (period.start.date(), (period.stop - period.start).days) == (first_day, days)


@pytest.mark.parametrize(
    "question", ["13月5日", "2月31日", "今天真冷。我表弟是哪里人？", "以前天气怎么样", "马上周末了"]
)
def test_what_only_looks_like_a_time_is_none(question):
    assert period_named_in(question, NOW) is None


@given(st.text("一二两十几〇0123٣年月日号份天周上个前最近的 。？"))
def test_any_text_can_be_parsed(text):
    assert parse(text, NOW).text == text.strip()


def test_function_words_do_not_outweigh_the_subject(memory):
    wanted = memory.start().capture("user", "表弟是一名厨师。")
    memory.start().capture("user", "请问你还记得那个是什么吗？")
    assert [hit.id for hit in memory.search("请问你还记得我的表弟是做什么的吗？")] == [wanted.id]


def test_a_word_that_has_a_function_character_is_kept():
    assert {"目的", "地址", "过程"} <= set(parse("目的和地址的过程", NOW).terms)


def test_a_day_favours_what_was_said_then(memory):
    said = {}
    for day, place in [(12, "图书馆"), (15, "体育馆"), (17, "博物馆")]:
        said[day] = memory.start().capture("user", f"刚刚去了{place}。", at=datetime(2026, 6, day, 9, tzinfo=UTC))
    assert memory.search("我上周五去了哪里？", now=NOW)[0].id == said[12].id


def test_an_answer_comes_with_a_question_that_has_no_question_mark(memory, session):
    session.capture("assistant", "数据库放在法兰克福吗")
    answer = session.capture("user", "不，放上海。")
    assert answer.id in memory.context("数据库").ids


def test_a_name_is_found_where_no_space_sets_it_apart(memory):
    wanted = memory.start().capture("assistant", "解析器是用C++写的。")
    memory.start().capture("user", "解析器是用C写的。")
    assert memory.search("哪个解析器用C++？")[0].id == wanted.id
