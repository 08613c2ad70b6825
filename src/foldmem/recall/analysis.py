"""From text to terms: identifiers and paths whole and by their parts, stems, and scripts written without spaces.

The index holds what these functions return, so a change here needs a migration that rebuilds it.
"""

import re
import unicodedata
from collections.abc import Iterator
from itertools import chain, groupby, pairwise

from foldmem.core.text import decode, encode
from foldmem.recall.stems import stem

LONGEST = 80  # Beyond this a word is a hash or base64, and has no parts worth finding.

_JOINERS = "_./-"
_SPACED = bytes(byte if byte > 127 or chr(byte).isalnum() or chr(byte) in _JOINERS else 32 for byte in range(256))
_HUMPS = r"[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z0-9]+"
_COLOURS = r"\x1b\[[0-9;]*[A-Za-z]"
_ACCENTS = dict.fromkeys(chain(range(0x300, 0x370), range(0x591, 0x5BE), range(0x64B, 0x660), (0x640, 0x670)))
_ACCENTS_AND_STROKES = _ACCENTS | str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "IDEOGRAPHIC", "THAI", "LAO", "KHMER", "MYANMAR")


class _Words(dict[bytes, str]):
    """The terms of a word, each after a space. Words recur, so most are analysed once and then cost a lookup."""

    def __missing__(self, word: bytes) -> str:
        if len(self) > 100_000:
            self.clear()
        found = _compound(word.decode()) if word.isascii() else "".join(_foreign(decode(word)))
        if len(word) <= LONGEST:
            self[word] = found
        return found


_words = _Words()


def words(text: str) -> Iterator[list[str]]:
    """The terms of each word, the smallest parts first."""
    return (_words[word].split() for word in _split(text))


def terms(text: str) -> Iterator[str]:
    return chain.from_iterable(words(text))


def spaced_terms(text: str) -> str:
    """The terms in no order, each after a space, as the index takes them."""
    return "".join(map(_words.__getitem__, set(_split(text))))


def _split(text: str) -> list[bytes]:
    return encode(re.sub(_COLOURS, "", text) if "\x1b" in text else text).translate(_SPACED).split()


def _compound(word: str) -> str:
    """Such as `src/http/parse_header.py`: each word of each name in it, those names, itself and its last part."""
    word = word.strip("./-")
    if word.isalnum():
        return _name(word)
    names = word.replace("/", " ").replace(".", " ").replace("-", " ").encode().split()
    if len(names) <= 1:
        return _name(word)
    whole = word.lower()
    last = whole.rpartition("/")[2]
    file = f" {last[-LONGEST:]}" if "." in last and last != whole else ""
    return f"{''.join(map(_words.__getitem__, names))} {whole[-LONGEST:]}{file}"


def _name(name: str) -> str:
    whole = name.lower()
    if len(name) > LONGEST:
        return f" {whole[:LONGEST]}"
    if name.isalnum() and (name[1:] == whole[1:] or name.isupper()):
        return f" {stem(whole)}"
    parts = name.split("_") if "_" in name else re.findall(_HUMPS, name)
    found = "".join([_words[part.encode()] for part in parts if part]) if parts != [name] else ""
    return f"{found} {whole if '_' in name else stem(whole)}" if any(parts) else ""


def _foreign(word: str) -> Iterator[str]:
    bare = unicodedata.normalize("NFC", unicodedata.normalize("NFKD", word).translate(_ACCENTS))
    for script, characters in groupby(bare, _script):
        run = "".join(characters)
        if script == "unspaced":
            # Bigrams, since most Chinese words are two characters long. Some are one, so ideographs stand alone too.
            yield from (f" {first}{second}" for first, second in pairwise(run))
            yield from (f" {character}" for character in run if len(run) == 1 or "\u3400" <= character <= "\ud7a3")
        elif script == "symbol":
            yield from (f" {character}" for character in run)
        elif script == "spaced" and run.isascii():
            yield _compound(run)
        elif script == "spaced":
            for part in re.findall(r"[^_./-]+", run):
                for piece in dict.fromkeys([*_pieces(part), part]):
                    yield f" {stem(piece.casefold().translate(_ACCENTS_AND_STROKES))[:LONGEST]}"


def _pieces(word: str) -> list[str]:
    """Its humps, or what follows the Arabic article, which is written as part of the word."""
    if word.startswith("ال") and len(word) > 4:
        return [word[2:]]
    cuts = [at for at in range(1, len(word)) if word[at].isupper() and word[at - 1].islower()]
    return [word[start:stop] for start, stop in pairwise([0, *cuts, len(word)])]


def _script(character: str) -> str:
    if character.isascii():
        return "spaced" if character.isalnum() or character in _JOINERS else ""
    category = unicodedata.category(character)
    if category[0] not in "LMN" or "\ufe00" <= character <= "\ufe0f":
        return "symbol" if category == "So" and not "\u2500" <= character <= "\u25ff" else ""
    return "unspaced" if unicodedata.name(character, "").startswith(_UNSPACED) else "spaced"
