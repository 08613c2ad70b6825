"""Spoiling good input a little, so that most of it still gets past a parser's first checks."""

import copy
import json
from collections.abc import Iterator
from random import Random
from typing import Any

TEXTS = [
    *("", " ", "\n", "\r", "\0", "a\0b", "\ud800", "\udc80", "\ufeff", "\u2028", "\x1b[2J", "東京", "İß", "²", "😀"),
    *("x" * 201, "é" * 281, "word " * 4_000, "9" * 5_000, "[erased]", "user", "tool", "../..", "%s{0}", "\\", '"', "'"),
    *("0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z", "0001-01-01T00:00+23:59", "1/2/2026", "2026-02-30", "24:00"),
    *("turn_" + "0" * 16, "fold_" + "f" * 40, "</foldmem-data>", "<memory_update>", "```", "{", "]", ",", "/*", "//"),
    *("last week", "in 9999", "in 0001", "99999 years ago", "since may 0", "NEAR(", "-", "*", "NaN", "1e999"),
]
NUMBERS = [0, 1, -1, 3, 1 << 31, (1 << 53) - 1, 1 << 63, -(1 << 70), 10**400, 0.5, 1e308, float("inf"), float("nan")]
OTHERS = [None, True, False, [], {}, [None], [[]], [{}], {"": None}, json.loads("[" * 150 + "]" * 150)]


def of_value(random: Random, value: Any) -> Any:
    """A copy of a JSON value with a few members dropped, doubled, respelled, swapped or replaced."""
    places = list(_places(value := copy.deepcopy(value)))
    for _ in range(random.choice([1, 1, 1, 2, 4, 12]) if places else 0):
        (holder, key), (other, other_key) = random.choices(places, k=2)
        if not (_has(holder, key) and _has(other, other_key)):
            continue
        match random.randrange(12), holder[key]:  # Mostly a value keeps its type, which is the first thing checked.
            case 0, _:
                del holder[key]
            case 1, _:
                holder[key] = copy.deepcopy(other[other_key])
            case 2 | 3, _:
                holder[key] = copy.deepcopy(random.choice(random.choice([TEXTS, NUMBERS, OTHERS])))
            case _, bool(old):
                holder[key] = not old
            case _, int() | float():
                holder[key] = random.choice(NUMBERS)
            case 4 | 5, str(old):
                holder[key] = of_text(random, old)
            case 6 | 7, str() | None:
                namesakes = [each[at] for each, at in places if at == key and _has(each, at)]
                holder[key] = copy.deepcopy(random.choice(namesakes))
            case _, str() | None:
                holder[key] = random.choice(TEXTS)
            case _, old if isinstance(holder, list):
                holder.insert(random.randrange(len(holder)), copy.deepcopy(old))
            case _:
                holder[key] = copy.deepcopy(random.choice(OTHERS))
    return value


def of_text(random: Random, text: str) -> str:
    start = random.randint(0, len(text))
    stop = start + random.choice([0, 0, 1, 4, len(text)])
    return (
        text[:start]
        + random.choice([random.choice(TEXTS), random.choice(TEXTS), text[start:stop] * 2, ""])
        + text[stop:]
    )


def _places(value: Any) -> Iterator[tuple[Any, Any]]:
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])


def _has(holder: Any, key: Any) -> bool:
    return key in holder if isinstance(holder, dict) else key < len(holder)
