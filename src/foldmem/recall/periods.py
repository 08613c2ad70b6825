"""The stretch of time that a question names, such as "last week" or "in May"."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple

from foldmem.core.times import MONTHS

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
DAYS_IN = {"day": 1, "night": 1, "weekend": 7, "week": 7, "month": 30, "year": 365}
_DAYS_BACK = {"today": 0, "tonight": 0, "yesterday": 1}
_NUMBERS = {"a": 1, "couple": 2, "few": 3} | {
    word: n for n, word in enumerate(("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"), 1)
}
_MONTH_NUMBERS = {name[:length]: n for n, name in enumerate(MONTHS, 1) for length in (3, 9)} | {"sept": 9}
_DAY = timedelta(1)


class Period(NamedTuple):
    start: datetime
    stop: datetime
    words: tuple[str, ...]  # Those that named it.


def named_in(question: str, now: datetime) -> Period | None:
    """Words are read in English; a date in digits, year first, in any language."""
    text, today = question[:2_000].lower(), now.replace(hour=0, minute=0, second=0, microsecond=0)
    words = re.findall(r"\w+", text)
    try:
        found = _in_digits(text, today) if "20" in text else None
        for at in range(len(words)):
            found = found or _by_month(words, at, today) or _counted_back(words, at, today)
        return found or next(filter(None, (_by_year(words, at, today) for at in range(1, len(words)))), None)
    except (ValueError, OverflowError):  # Such as the 31st of February.
        return None


def _in_digits(text: str, today: datetime) -> Period | None:
    found = re.search(r"(?<![\w./-])(20\d\d)[-/年년] ?(\d\d?)(?:[-/月월] ?(\d\d?))?(?![\d.])", text)
    return _calendar(today, int(found[1]), int(found[2]), int(found[3] or 0), ()) if found else None


def _by_month(words: list[str], at: int, today: datetime) -> Period | None:
    if not (month := _MONTH_NUMBERS.get(words[at])):
        return None
    before, after = [word for word in words[max(0, at - 2) : at] if word != "of"][-1:], words[at + 1 : at + 3]
    days = [word for word in before + after[:1] if re.fullmatch(r"\d\d?(?:st|nd|rd|th)?", word)]
    years = [word for word in after if _is_year(word)]
    if not (days or years or {"in", "last", "during", "early", "late", "mid", "from"}.intersection(before)):
        return None  # A name, or the verb "may".
    year = int(years[0]) if years else today.year - (month > today.month)
    return _calendar(today, year, month, int(days[0].rstrip("stndrh")) if days else 0, (words[at], *days, *years))


def _by_year(words: list[str], at: int, today: datetime) -> Period | None:
    if not (_is_year(words[at]) and words[at - 1] in ("in", "during", "of", "spring", "summer", "autumn", "fall")):
        return None
    start = today.replace(int(words[at]), 1, 1)
    return Period(start, start.replace(start.year + 1), (words[at],))


def _counted_back(words: list[str], at: int, today: datetime) -> Period | None:
    """Generously: people's "last week" may be seven days back or the calendar week before this one."""
    word, before = words[at], ["", "", *(word for word in words[max(0, at - 3) : at] if word != "of")]
    count = int(before[-1]) if before[-1].isdecimal() else _NUMBERS.get(before[-1], 0)
    unit = DAYS_IN.get(word.removesuffix("s"), 0) * _DAY
    if word in _DAYS_BACK:
        start = today - _DAYS_BACK[word] * _DAY
        return Period(start, start + _DAY, (word,))
    if word in WEEKDAYS and before[-1] == "last":
        start = today - ((today.weekday() - WEEKDAYS.index(word)) % 7 or 7) * _DAY
        return Period(start, start + _DAY, ("last", word))
    if unit and count and words[at + 1 : at + 2] == ["ago"]:
        middle = today + _DAY / 2 - count * unit
        return Period(middle - unit / 2, middle + unit / 2, (before[-1], word, "ago"))
    if unit and count and before[-2] in ("last", "past"):
        return Period(today - count * unit, today + _DAY, (*before[-2:], word))
    if unit and before[-1] in ("this", "past"):
        return Period(today - unit, today + _DAY, (before[-1], word))
    if unit and before[-1] == "last":
        into = {"week": today.weekday(), "month": today.day, "year": today.timetuple().tm_yday}.get(word, 0)
        stop = today + _DAY if before[-2] == "the" else today - into * _DAY
        return Period(today - into * _DAY - unit, stop, ("last", word))
    return None


def _calendar(today: datetime, year: int, month: int, day: int, words: tuple[str, ...]) -> Period:
    start = today.replace(year, month, day or 1)
    return Period(start, start + _DAY if day else (start + 31 * _DAY).replace(day=1), words)


def _is_year(word: str) -> bool:
    return len(word) == 4 and word.isdecimal() and word.startswith(("19", "20"))
