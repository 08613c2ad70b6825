"""Whether a text holds the words that are to be erased."""

import re
from collections.abc import Callable
from unicodedata import normalize

from foldmem.core.errors import BadInput


def holder_of(wanted: str) -> Callable[[str], bool]:
    """What reads the same is the same: in any letter case, wherever lines break, however accents are encoded."""
    if not (words := _folded(wanted).split()):
        raise BadInput("the text to erase is empty, and would match everything. Give the words to look for.")
    before, after = r"(?<=\s)" * wanted[0].isspace(), r"\s" * wanted[-1].isspace()
    search = re.compile(before + r"\s+".join(map(re.escape, words)) + after).search
    return lambda text: bool(search(_folded(text)))


def _folded(text: str) -> str:
    return normalize("NFC", text.casefold())
