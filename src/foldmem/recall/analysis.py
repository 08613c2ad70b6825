"""Turning text into index terms: stems, identifiers and paths whole and in parts, and scripts that use no spaces.

The index holds what these functions return, so a change to their results needs a migration that rebuilds it.
Where terms are returned as one string, each stands after a space, as the index takes them.
"""

import re
import unicodedata
from collections.abc import Iterator
from itertools import chain, groupby, pairwise
from typing import Literal

from foldmem.core.text import decode, encode
from foldmem.recall.stems import stem

MAX_TERM_CHARS = 80  # Beyond this a word is a hash or base64, and has no parts worth finding.
MAX_CACHED_WORDS = 100_000

_JOINERS = "_./-"
_CAMEL_CASE_PART = r"[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z0-9]+"
_TERMINAL_COLOUR = r"\x1b\[[0-9;]*[A-Za-z]"
_ARABIC_ARTICLE = "ال"
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "IDEOGRAPHIC", "THAI", "LAO", "KHMER", "MYANMAR")

# Tables for `translate`.
_COMBINING_ACCENTS = range(0x300, 0x370)
_HEBREW_POINTS = range(0x591, 0x5BE)
_ARABIC_MARKS = (0x640, *range(0x64B, 0x660), 0x670)
_DROP_ACCENTS = dict.fromkeys(chain(_COMBINING_ACCENTS, _HEBREW_POINTS, _ARABIC_MARKS))
_PLAIN_LETTERS = _DROP_ACCENTS | str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_SEPARATORS = bytes(byte for byte in range(128) if not chr(byte).isalnum() and chr(byte) not in _JOINERS)
_SEPARATORS_TO_SPACES = bytes.maketrans(_SEPARATORS, b" " * len(_SEPARATORS))

CharacterClass = Literal["spaced", "unspaced", "symbol", "separator"]


class _TermCache(dict[bytes, str]):
    """The terms of each word. Words recur, so most are analysed once and then cost a lookup."""

    def __missing__(self, word: bytes) -> str:
        if len(self) > MAX_CACHED_WORDS:
            self.clear()
        word_terms = _ascii_terms(word.decode()) if word.isascii() else _unicode_terms(decode(word))
        if len(word) <= MAX_TERM_CHARS:
            self[word] = word_terms
        return word_terms


_terms_of_word = _TermCache()


def terms_by_word(text: str) -> list[list[str]]:
    """Return the terms of each word in the text, with a word's smallest parts first."""
    return [_terms_of_word[word].split() for word in _split_words(text)]


def terms(text: str) -> Iterator[str]:
    """Yield the terms of the text in order, with repeats."""
    for word in _split_words(text):
        yield from _terms_of_word[word].split()


def spaced_terms(text: str) -> str:
    """Return the terms of the text as the index takes them: in no order, each after a space."""
    return "".join(map(_terms_of_word.__getitem__, set(_split_words(text))))


def has_ideographs(text: str) -> bool:
    """Return whether the text has any Chinese characters."""
    return not text.isascii() and any("\u3400" <= character <= "\u9fff" for character in text)


def _split_words(text: str) -> list[bytes]:
    """Split the text at ASCII spaces and punctuation. Doing so on bytes is much faster than a regular expression."""
    if "\x1b" in text:
        text = re.sub(_TERMINAL_COLOUR, "", text)
    return encode(text).translate(_SEPARATORS_TO_SPACES).split()


def _ascii_terms(word: str) -> str:
    """Return the terms of a word. For `src/parse_header.py`: those of each name in it, itself, and its file name."""
    word = word.strip("./-")
    if word.isalnum():
        return _name_terms(word)
    names = word.replace("/", " ").replace(".", " ").replace("-", " ").encode().split()
    if len(names) <= 1:
        return _name_terms(word)

    whole = word.lower()
    found = "".join(map(_terms_of_word.__getitem__, names))
    found += f" {whole[-MAX_TERM_CHARS:]}"
    file_name = whole.rpartition("/")[2]
    if "." in file_name and file_name != whole:
        found += f" {file_name[-MAX_TERM_CHARS:]}"
    return found


def _name_terms(name: str) -> str:
    """Return the terms of a plain word, or those of an identifier's parts and then the identifier whole."""
    whole = name.lower()
    if len(name) > MAX_TERM_CHARS:
        return f" {whole[:MAX_TERM_CHARS]}"
    is_plain_word = name.isalnum() and (name[1:] == whole[1:] or name.isupper())
    if is_plain_word:
        return f" {stem(whole)}"

    if "_" in name:
        parts = [part for part in name.split("_") if part]
    else:
        parts = re.findall(_CAMEL_CASE_PART, name)
        whole = stem(whole)
    if not parts:
        return ""
    if parts == [name]:
        return f" {whole}"
    part_terms = [_terms_of_word[part.encode()] for part in parts]
    return f"{''.join(part_terms)} {whole}"


def _unicode_terms(word: str) -> str:
    """Return the terms of a word that is not ASCII, taking each run of one class of characters on its own."""
    without_accents = unicodedata.normalize("NFKD", word).translate(_DROP_ACCENTS)
    found: list[str] = []
    for character_class, characters in groupby(unicodedata.normalize("NFC", without_accents), _class_of):
        run = "".join(characters)
        if character_class == "unspaced":
            found += _unspaced_script_terms(run)
        elif character_class == "symbol":
            found += list(run)
        elif character_class == "spaced" and run.isascii():
            found += _ascii_terms(run).split()
        elif character_class == "spaced":
            found += _spaced_script_terms(run)
    return "".join([f" {term}" for term in found])


def _unspaced_script_terms(run: str) -> list[str]:
    """Return each pair of characters, since most Chinese words are two long. Some are one, so add each ideograph."""
    if len(run) == 1:
        return [run]
    bigrams = [first + second for first, second in pairwise(run)]
    ideographs = [character for character in run if "\u3400" <= character <= "\ud7a3"]  # And Korean syllables.
    return bigrams + ideographs


def _spaced_script_terms(run: str) -> list[str]:
    """Return the stems of each name between the joiners, and of that name's parts."""
    stems = []
    for name in re.findall(r"[^_./-]+", run):
        for part in dict.fromkeys([*_parts_of(name), name]):
            plain = part.casefold().translate(_PLAIN_LETTERS)
            stems.append(stem(plain)[:MAX_TERM_CHARS])
    return stems


def _parts_of(name: str) -> list[str]:
    """Return the parts of a camel-case name, or what follows the Arabic article, which is written as part of a word."""
    without_article = name.removeprefix(_ARABIC_ARTICLE)
    if without_article != name and len(without_article) > 2:
        return [without_article]
    parts = []
    start = 0
    for position in range(1, len(name)):
        if name[position].isupper() and name[position - 1].islower():
            parts.append(name[start:position])
            start = position
    parts.append(name[start:])
    return parts


def _class_of(character: str) -> CharacterClass:
    """Return whether the character is of a script with or without spaces, is a symbol such as an emoji, or neither."""
    if character.isascii():
        if character.isalnum() or character in _JOINERS:
            return "spaced"
        return "separator"

    category = unicodedata.category(character)
    is_variation_selector = "\ufe00" <= character <= "\ufe0f"
    if category[0] in "LMN" and not is_variation_selector:  # A letter, a mark or a number.
        if unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS):
            return "unspaced"
        return "spaced"

    is_box_drawing = "\u2500" <= character <= "\u25ff"
    if category == "So" and not is_box_drawing:
        return "symbol"
    return "separator"
