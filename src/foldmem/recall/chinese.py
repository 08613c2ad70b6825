"""Reading a question in Chinese, which has no spaces to show where its function words and its dates end."""

import re

from foldmem.core.times import MONTHS

# These ask, or only hold a sentence together. A word comes before any shorter one that it starts with.
_FUNCTION_WORDS = """
什么时候 什麼時候 为什么 為什麼 怎么样 怎麼樣 是不是 有没有 有沒有 告诉我 还记得 请问 請問 什么 什麼 怎么 怎麼 怎样 如何
多少 多久 哪里 哪裡 哪儿 哪个 哪個 哪些 哪位 哪天 何时 是否 那个 那個 这个 這個 那位 这位 我们 我們 你们 他们 她们 一下
哪 谁 誰 啥 吗 嗎 呢 吧 啊 呀 嘛
"""
_POSSESSIVE = "(?<!目)的(?![确確])"  # Except in "purpose" and in "indeed".
# Alone or in pairs these say nothing. Beside another character, one may be part of a word.
_FUNCTION_CHARACTERS = frozenset("我你您他她它们們是了在有和与與及或也都就还還这這那个個把被给給对對从從着过過得地之做")
_ASKS_OF_ASSISTANT = "你.{0,4}(?:说|說|建议|建議|推荐|推薦|提到|告诉|告訴|写|寫)"
_RUN = "[\u3400-\u9fff]{3,}"
_SENTENCE = r"[^。！？!?\n]+"

_DIGITS = "〇一二三四五六七八九"
_NUMBER = r"(\d{1,3}|[一二两兩三四五六七八九十几幾]{1,3})"
_WEEK = "(?:周|週|星期|礼拜|禮拜)"
_WEEKS = {f"(?<![马馬晚早])上[个個]?{_WEEK}": "last week", f"[这這本][个個]?{_WEEK}": "this week"}
_WEEKDAYS = {
    "一": "monday", "二": "tuesday", "三": "wednesday", "四": "thursday", "五": "friday", "六": "saturday",
    "[日天]": "sunday",
}  # fmt: skip
# Patterns and their English, the longer first. A character that would belong to the word before rules a match out.
_TIME_WORDS = {
    "大前天": "3 days ago",
    "(?<![以之目当當提])前天": "2 days ago",
    "昨[天日晚]": "yesterday",
    "(?<![如至])今[天日晚]": "today",
    f"上上[个個]?{_WEEK}": "2 weeks ago",
    **{week + day: f"{name} of {which}" for week, which in _WEEKS.items() for day, name in _WEEKDAYS.items()},
    **_WEEKS,
    "(?<![马馬晚早])上[个個]?月": "last month",
    "[这這本][个個]?月": "this month",
    "(?<![过過])去年": "last year",
}
_YEARS_BACK = {"今年": 0, "去年": 1, "前年": 2}
_UNITS = {"天": "days", _WEEK: "weeks", "月": "months", "年": "years"}


def without_function_words(text: str) -> str:
    """Return the text with a space for each word that only asks, so that no pair of characters is made across it."""
    return re.sub("|".join([*_FUNCTION_WORDS.split(), _POSSESSIVE]), " ", text)


def is_stop_term(term: str) -> bool:
    """Return whether a term is made only of characters that say nothing about the subject."""
    return _FUNCTION_CHARACTERS.issuperset(term)


def pairs(text: str) -> list[str]:
    """Return each three characters in a row, which is as near as Chinese comes to two words in a row."""
    found = []
    for run in re.findall(_RUN, text):
        found += [run[start : start + 3] for start in range(len(run) - 2)]
    return found


def asks_of_assistant(text: str) -> bool:
    """Return whether the question is about what "you" said or suggested."""
    return bool(re.search(_ASKS_OF_ASSISTANT, text))


def time_in_english(text: str, this_year: int) -> tuple[str, str] | None:
    """Return the words by which the text's last sentence names a past time, and their English, if it does.

    Small talk before a question, such as "it is cold today", says nothing about when the answer was given.
    """
    sentence = "".join(re.findall(_SENTENCE, text.strip())[-1:])
    date = re.search(rf"([今去前]年)?{_NUMBER} ?月(?: ?{_NUMBER} ?[日号號]|份)", sentence)
    if date:
        year = this_year - _YEARS_BACK[date[1]] if date[1] else None
        return date[0], _date_in_english(year, date[2], date[3])
    for unit, english in _UNITS.items():
        ago = re.search(rf"{_NUMBER} ?[个個]?{unit}[以之]?前", sentence)
        if ago:
            return ago[0], f"{_number(ago[1])} {english} ago"
        latest = re.search(rf"(?:最近|过去|過去) ?{_NUMBER} ?[个個]?{unit}", sentence)
        if latest:
            return latest[0], f"past {_number(latest[1])} {english}"
    for pattern, english in _TIME_WORDS.items():
        found = re.search(pattern, sentence)
        if found:
            return found[0], english
    return None


def _date_in_english(year: int | None, month: str, day: str | None) -> str:
    """Return a date such as "in march 5", or "" if there is no such month."""
    if not 1 <= _number(month) <= len(MONTHS):
        return ""
    words = ["in", MONTHS[_number(month) - 1]]
    if day:
        words.append(str(_number(day)))
    if year:
        words.append(str(year))
    return " ".join(words)


def _number(text: str) -> int:
    """Return a number below a hundred, written in digits or in characters. "A few" is three."""
    if text.isdecimal():
        return int(text)
    tens, has_ten, ones = re.sub("[几幾]", "三", re.sub("[两兩]", "二", text)).partition("十")
    if not has_ten:
        return _DIGITS.find(tens[0])
    return 10 * _DIGITS.find(tens[:1] or "一") + max(0, _DIGITS.find(ones[:1]))
