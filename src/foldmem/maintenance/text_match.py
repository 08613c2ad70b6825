"""Whether a text holds the words that are to be erased."""

import json
import re
from collections.abc import Callable
from unicodedata import normalize

from foldmem.core.errors import BadInput


def holder_of(wanted: str) -> Callable[[str], bool]:
    """What reads the same is the same: in any letter case, wherever lines break, however it is encoded."""
    if not (words := _folded(wanted).split()):
        raise BadInput("the text to erase is empty, and would match everything. Give the words to look for.")
    before, after = r"(?<=\s)" * wanted[0].isspace(), r"\s" * wanted[-1].isspace()
    search = re.compile(before + r"\s+".join(map(re.escape, words)) + after).search
    return lambda text: bool(search(_folded(text)) or ("\\" in text and search(_folded(_unescaped(text)))))


def _unescaped(text: str) -> str:
    """Tools' output is often JSON, with its quotes, line breaks and accents behind backslashes."""
    return re.sub(r'(?:\\(?:["\\/nrt]|u[0-9a-fA-F]{4}))+', lambda found: json.loads(f'"{found[0]}"'), text)


def _folded(text: str) -> str:
    return normalize("NFC", text.casefold())
