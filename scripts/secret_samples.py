"""Made-up secrets, and the places where they turn up, for measuring redaction.

A sample is one shape in one context, seen through one display. Every secret is random and is put together when this
runs, so the repository holds none.
"""

import random
import re
import string
from collections.abc import Callable, Iterator
from typing import NamedTuple

ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "b": string.ascii_letters + string.digits + "+/",
    "d": string.digits,
    "h": "0123456789abcdef",
    "l": string.ascii_lowercase + string.digits,
    "s": string.ascii_letters + string.digits + "!#%*+-_",
    "U": string.ascii_uppercase + "234567",
    "u": string.ascii_letters + string.digits + "_-",
    "w": ("Maple", "Harbor", "Tiger", "Velvet", "Summer", "Copper", "Falcon", "Meadow"),
}
PRIVATE = "PRIVATE KEY"
LEAK_LENGTH = 8  # A secret has leaked if this many of its random characters in a row are left.


class Parts(NamedTuple):
    """What samples are made of. In a shape, `{a36}` is 36 draws from alphabet `a`. In a context, `§` is the secret."""

    tokens: list[str]  # Shapes that their form gives away.
    keys: list[str]  # Shapes that only a name gives away.
    passwords: list[str]
    anywhere: list[str]  # Contexts that say nothing, for tokens.
    for_keys: list[str]  # Contexts for tokens and keys.
    for_passwords: list[str]
    displays: dict[str, Callable[[str], str]]


class Sample(NamedTuple):
    shape: str
    context: str
    display: str
    text: str
    random_parts: list[str]

    def leaks_from(self, redacted: str) -> bool:
        for part in self.random_parts:
            length = min(LEAK_LENGTH, len(part))
            if any(part[start : start + length] in redacted for start in range(len(part) - length + 1)):
                return True
        return False


def each_line(form: str) -> Callable[[str], str]:
    def display(text: str) -> str:
        return "\n".join(form.format(number, line) for number, line in enumerate(text.split("\n"), 8))

    return display


def coloured(text: str) -> str:
    """Colour each name and sign, as a syntax highlighter does."""
    return re.sub(r"""[^\s"'=:]+|[=:]""", lambda piece: f"\x1b[38;5;81m{piece[0]}\x1b[0m", text)


def pem(label: str, lines: int, headers: str = "") -> str:
    return f"-----BEGIN {label}-----\n{headers}" + "{b64}\n" * lines + f"{{b20}}==\n-----END {label}-----"


def contexts(lines: str) -> list[str]:
    """Return one context for each line. In a context of several lines, those are joined by a backslash and an n."""
    return [line.replace("\\n", "\n") for line in lines.split("\n")]


def samples(all_parts: tuple[Parts, ...], seed: int = 0) -> Iterator[Sample]:
    for parts in all_parts:
        yield from _samples_of(parts, random.Random(seed))


def _samples_of(parts: Parts, draws: random.Random) -> Iterator[Sample]:
    """Yield every shape in every context that suits it, through every display, each with a secret of its own."""
    one_line_tokens = [shape for shape in parts.tokens if "\n" not in shape]
    groups = (
        (parts.tokens, parts.anywhere),
        (one_line_tokens + parts.keys, parts.for_keys),
        (parts.passwords, parts.for_passwords),
    )
    for shapes, suitable_contexts in groups:
        for shape in shapes:
            for context in suitable_contexts:
                for name, display in parts.displays.items():
                    secret, random_parts = made_up(shape, draws)
                    yield Sample(shape, context, name, display(context.replace("§", secret)), random_parts)


def made_up(shape: str, draws: random.Random) -> tuple[str, list[str]]:
    """Return a secret of this shape, and those of its parts that must not be left."""
    parts = []

    def draw(field: re.Match[str]) -> str:
        parts.append("".join(draws.choices(ALPHABETS[field[1]], k=int(field[2]))))
        return parts[-1]

    secret = re.sub(r"\{(\w)(\d+)\}", draw, shape)
    return secret, [part for part in parts if len(part) >= LEAK_LENGTH] or [secret]
