"""When two wordings say the same: the words and signs that matter, in order, and the clauses that they make."""

import re
from functools import lru_cache
from itertools import dropwhile

from foldmem.facts.english import lexicon
from foldmem.recall.analysis import words as analysed
from foldmem.recall.stems import stem

Sense = tuple[str, ...]

WORD = r"\d+(?:,\d{3})+|[^\W_](?:[\w./+#@'-]*[\w+#])?(?::\d+)*"
_DECORATION = r"(?m)^\s*[-*•]\s|[.!,;:]+(?![^\s\"'`*)])|[。，！\"“”`()]|\*\*|(?<!\w)'|'(?!\w)|^我们?的?"
_ALWAYS_PARTS = r";|\b(?:but|because|so(?! that))\s|(?=\b(?:instead of|rather than)\b)"
_MAY_PART = r"(,\s+(?:and\s)?|\sand\s|，|\s*—\s*|\s-\s)"


@lru_cache(16_384)
def sense(text: str) -> Sense:
    """Less articles, letter case and punctuation. Signs, prepositions, denials and tense are kept."""
    plain = re.sub(_DECORATION, " ", text.replace("’", "'").lower())
    plain = re.sub(r"\b(?:no|never|cannot|instead of|rather than|\w+n't)\b", "not", plain)
    found: list[str] = []
    for word in re.findall(rf"{WORD}|[^\w\s]", plain):
        if word in lexicon.PAST or (word.endswith("ed") and word not in lexicon.LIGHT):
            found.append("was")
        if word in lexicon.BEARING or not word[0].isalnum():
            found.append(word)
        elif word not in lexicon.LIGHT:
            found += terms(word.removesuffix("'s"))
    return tuple(found)


@lru_cache(8_192)
def clauses(sentence: str) -> tuple[Sense, ...]:
    """The parts that could each stand alone. An item of a list cannot, nor can what "On staging," leads up to."""
    found = []
    for part in re.split(_ALWAYS_PARTS, sentence.replace("’", "'").lower()):
        clause, *rest = re.split(_MAY_PART, part)
        for joint, following in zip(rest[::2], rest[1::2], strict=True):
            if _stand_apart(clause, following):
                found.append(clause)
                clause = following
            else:
                clause += joint + following
        found.append(clause)
    return tuple(filter(None, map(_gist, found)))


def terms(word: str) -> list[str]:
    if not word.isascii():
        return [term for found in analysed(word) for term in found]
    parts = word.split("-") if re.fullmatch(r"\d*[a-z-]+", word) else [word.replace(",", "")]
    spelled = (lexicon.SPELLINGS.get(part, part) for part in parts if part)
    return [stem(part) if part.isalpha() else part for part in spelled]


def _gist(clause: str) -> Sense:
    return tuple(dropwhile(lexicon.LEAD_INS.__contains__, sense(clause)))


def _stand_apart(first: str, second: str) -> bool:
    before, after = re.findall(WORD, first), re.findall(WORD, second)
    if not (_gist(first) and _gist(second) and before and after) or before == ["no"]:
        return True
    if before[0] in lexicon.PREPOSITIONS:
        return False
    has_verb = any(word in lexicon.DESCRIBING or f"{word}s" in lexicon.DESCRIBING for word in after[1:])
    return after[0] in lexicon.SUBJECTS or (has_verb and "not" not in sense(first))
