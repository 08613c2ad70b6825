"""From text to terms: identifiers and paths whole and by their parts, stems, and scripts written without spaces.

The index holds what these functions return, so a change here needs a migration that rebuilds it.
"""

import re
import unicodedata
from collections.abc import Iterator
from itertools import chain, groupby

from foldmem.core.text import decode, encode
from foldmem.recall.stems import stem

LONGEST = 80  # Beyond this a word is a hash or base64, and has no parts worth finding.

_JOINERS = "_./-"
_SPACED = bytes(byte if byte > 127 or chr(byte).isalnum() or chr(byte) in _JOINERS else 32 for byte in range(256))
_HUMPS = r"[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z0-9]+"
_COLOURS = r"\x1b\[[0-9;]*[A-Za-z]"
_ACCENTS = dict.fromkeys(chain(range(0x300, 0x370), range(0x591, 0x5BE), range(0x64B, 0x653)))
_ACCENTS_AND_STROKES = _ACCENTS | str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "IDEOGRAPHIC", "THAI", "LAO", "KHMER", "MYANMAR")


class _Words(dict[bytes, tuple[str, ...]]):
    """Words recur, so most are analysed once and then cost a lookup."""

    def __missing__(self, word: bytes) -> tuple[str, ...]:
        if len(self) > 100_000:
            self.clear()
        found = tuple(_compound(word.decode()) if word.isascii() else _foreign(decode(word)))
        if len(word) <= LONGEST:
            self[word] = found
        return found


_words = _Words()


def words(text: str) -> Iterator[tuple[str, ...]]:
    """The terms of each word."""
    plain = re.sub(_COLOURS, "", text) if "\x1b" in text else text
    return map(_words.__getitem__, encode(plain).translate(_SPACED).split())


def terms(text: str) -> Iterator[str]:
    return chain.from_iterable(words(text))


def _compound(word: str) -> list[str]:
    """Such as `src/http/parse_header.py`: itself, its last part, each name in it, and each word of those."""
    word = word.strip("./-")
    if word.isalnum():
        return _name(word)
    names = word.replace("/", " ").replace(".", " ").replace("-", " ").split()
    found = [term for name in names for term in _words[name.encode()]] if len(names) > 1 else _name(word)
    if len(names) > 1:
        whole = word.lower()
        found.append(whole[-LONGEST:])
        if "." in (last := whole.rpartition("/")[2]) and last != whole:
            found.append(last[-LONGEST:])
    return found


def _name(name: str) -> list[str]:
    whole = name.lower()
    if len(name) > LONGEST:
        return [whole[:LONGEST]]
    if name.isalnum() and (name[1:] == whole[1:] or name.isupper()):
        return [stem(whole)]
    parts = name.split("_") if "_" in name else re.findall(_HUMPS, name)
    found = [term for part in parts if part for term in _words[part.encode()]] if parts != [name] else []
    return [*found, whole if "_" in name else stem(whole)] if any(parts) else []


def _foreign(word: str) -> Iterator[str]:
    bare = unicodedata.normalize("NFC", unicodedata.normalize("NFKD", word).translate(_ACCENTS))
    for script, characters in groupby(bare, _script):
        run = "".join(characters)
        if script == "unspaced":
            # Bigrams, since most Chinese words are two characters long. Some are one, so ideographs stand alone too.
            yield from map(str.__add__, run, run[1:])
            yield from (character for character in run if len(run) == 1 or "\u3400" <= character <= "\ud7a3")
        elif script == "symbol":
            yield from run
        elif script == "spaced" and run.isascii():
            yield from _compound(run)
        elif script == "spaced":
            for part in re.findall(r"[^_./-]+", run.casefold().translate(_ACCENTS_AND_STROKES)):
                yield stem(part)[:LONGEST]


def _script(character: str) -> str:
    if character.isascii():
        return "spaced" if character.isalnum() or character in _JOINERS else ""
    category = unicodedata.category(character)
    if category[0] not in "LMN" or "\ufe00" <= character <= "\ufe0f":
        return "symbol" if category == "So" and not "\u2500" <= character <= "\u25ff" else ""
    return "unspaced" if unicodedata.name(character, "").startswith(_UNSPACED) else "spaced"
