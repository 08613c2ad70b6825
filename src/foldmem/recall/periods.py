"""Finding the period of time that a question names, such as "last week" or "in May"."""

import re
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from foldmem.core.times import MONTHS, to_micros
from foldmem.recall.analysis import has_ideographs

MAX_CHARS = 2_000
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
DAYS_IN = {"day": 1, "night": 1, "weekend": 7, "week": 7, "month": 30, "year": 365}

_DAY = timedelta(days=1)
_DAYS_BACK = {"today": 0, "tonight": 0, "yesterday": 1}
_COUNTS = {
    "a": 1, "couple": 2, "few": 3,
    "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8, "nine": 9, "ten": 10,
}  # fmt: skip
_MONTH_NUMBERS = {name: number for number, name in enumerate(MONTHS, 1)}
_MONTH_NUMBERS |= {name[:3]: number for number, name in enumerate(MONTHS, 1)}
_MONTH_NUMBERS["sept"] = 9
_BEFORE_A_MONTH = {"in", "last", "during", "early", "late", "mid", "from"}
_BEFORE_A_YEAR = {"in", "during", "of", "spring", "summer", "autumn", "fall"}
_DAY_OF_MONTH = r"\d\d?(?:st|nd|rd|th)?"
_NUMERIC_DATE = r"(?<![0-9a-z_./-])(20\d\d)[-/年년] ?(\d\d?)(?:[-/月월] ?(\d\d?))?(?!\.?\d)[日号號]?"


class Period(NamedTuple):
    """The time from `start` up to `stop`, and the words that named it."""

    start: datetime
    stop: datetime
    words: tuple[str, ...]

    @property
    def micros(self) -> range:
        """The period in microseconds since 1970."""
        return range(to_micros(self.start), to_micros(self.stop))


def period_named_in(question: str, now: datetime) -> Period | None:
    """Return the period that the question names, if any: in English or Chinese, or in digits with the year first."""
    text = question[:MAX_CHARS].lower()
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    words = re.findall(r"\w+", text)
    try:
        in_digits = _numeric_date(text, today)
        return in_digits or _period_in_words(words, today) or _named_year(words, today) or _in_chinese(text, today)
    except (ValueError, OverflowError):  # Such as the 31st of February.
        return None


def _in_chinese(text: str, today: datetime) -> Period | None:
    if not has_ideographs(text):
        return None
    from foldmem.recall.chinese import time_in_english

    written, english = time_in_english(text, today.year) or ("", "")
    period = _period_in_words(english.split(), today)
    return period._replace(words=(written,)) if period else None


def _numeric_date(text: str, today: datetime) -> Period | None:
    """Read a date such as 2026-03-01, or a month such as 2026-03."""
    if "20" not in text:  # Most questions need not pay for compiling the pattern.
        return None
    match = re.search(_NUMERIC_DATE, text)
    if not match:
        return None
    year, month, day = map(int, match.groups("0"))
    return _day_or_month(today, year, month, day, (match[0],))


def _period_in_words(words: list[str], today: datetime) -> Period | None:
    for position in range(len(words)):
        period = (
            _named_month(words, position, today)
            or _named_day(words, position, today)
            or _units_back(words, position, today)
        )
        if period:
            return period
    return None


def _named_month(words: list[str], position: int, today: datetime) -> Period | None:
    """Read "in May", "May 2025" or "3rd of May", if the word at this position is a month."""
    month = _MONTH_NUMBERS.get(words[position])
    if not month:
        return None
    previous = _words_before(words, position, reach=2)[-1]
    following = words[position + 1 : position + 3]
    days = [word for word in [previous, *following[:1]] if re.fullmatch(_DAY_OF_MONTH, word)]
    years = [word for word in following if _is_year(word)]
    if not days and not years and previous not in _BEFORE_A_MONTH:
        return None  # It is a name, or the verb "may".

    if years:
        year = int(years[0])
    elif month > today.month:
        year = today.year - 1
    else:
        year = today.year
    day = int(days[0].rstrip("stndrh")) if days else 0
    return _day_or_month(today, year, month, day, (words[position], *days, *years))


def _named_day(words: list[str], position: int, today: datetime) -> Period | None:
    """Read "yesterday", "last Monday" or "Monday of last week", if the word at this position is a day."""
    word = words[position]
    if word in _DAYS_BACK:
        start = today - _DAYS_BACK[word] * _DAY
        return Period(start, start + _DAY, (word,))
    if word not in WEEKDAYS:
        return None
    days_back = today.weekday() - WEEKDAYS.index(word)
    for which, weeks_back in [("this", 0), ("last", 1)]:
        if words[position + 1 : position + 4] == ["of", which, "week"]:
            start = today - (days_back + 7 * weeks_back) * _DAY
            return Period(start, start + _DAY, (word, which, "week"))
    if _words_before(words, position, reach=3)[-1] == "last":
        start = today - (days_back % 7 or 7) * _DAY
        return Period(start, start + _DAY, ("last", word))
    return None


def _units_back(words: list[str], position: int, today: datetime) -> Period | None:
    """Read "3 days ago", "the past two weeks" or "last month", if the word at this position is a unit of time."""
    word = words[position]
    days_in_unit = DAYS_IN.get(word.removesuffix("s"))
    if not days_in_unit:
        return None
    unit = days_in_unit * _DAY
    tomorrow = today + _DAY
    second_previous, previous = _words_before(words, position, reach=3)[-2:]
    count = int(previous) if previous.isdecimal() else _COUNTS.get(previous, 0)

    if count and words[position + 1 : position + 2] == ["ago"]:
        middle = today + _DAY / 2 - count * unit
        return Period(middle - unit / 2, middle + unit / 2, (previous, word, "ago"))
    if count and second_previous in ("last", "past"):
        return Period(today - count * unit, tomorrow, (second_previous, previous, word))
    if previous in ("this", "past"):
        return Period(today - unit, tomorrow, (previous, word))
    if previous == "last":
        # "Last week" is the calendar week before this one. "The last week" may also mean the days since.
        days_into_unit = {"week": today.weekday(), "month": today.day, "year": today.timetuple().tm_yday}
        unit_start = today - days_into_unit.get(word, 0) * _DAY
        stop = tomorrow if second_previous == "the" else unit_start
        return Period(unit_start - unit, stop, ("last", word))
    return None


def _named_year(words: list[str], today: datetime) -> Period | None:
    """Read "in 2025" or "summer 2025" as that whole year."""
    for previous, word in pairwise(words):
        if _is_year(word) and previous in _BEFORE_A_YEAR:
            start = today.replace(int(word), 1, 1)
            return Period(start, start.replace(start.year + 1), (word,))
    return None


def _words_before(words: list[str], position: int, reach: int) -> list[str]:
    """Return the `reach` words before the position without any "of", after two empty strings that stand for none."""
    before = words[max(0, position - reach) : position]
    return ["", ""] + [word for word in before if word != "of"]


def _day_or_month(today: datetime, year: int, month: int, day: int, words: tuple[str, ...]) -> Period:
    """Return that day in the time zone of `today`, or the whole month if `day` is 0."""
    if day:
        start = today.replace(year, month, day)
        return Period(start, start + _DAY, words)
    start = today.replace(year, month, 1)
    next_month = (start + 31 * _DAY).replace(day=1)
    return Period(start, next_month, words)


def _is_year(word: str) -> bool:
    return len(word) == 4 and word.isdecimal() and word.startswith(("19", "20"))
