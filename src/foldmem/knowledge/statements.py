"""What a sentence says, as far as words alone can tell: which terms it affirms, and which it denies."""

import re
from functools import lru_cache
from typing import NamedTuple

from foldmem.knowledge import vocabulary
from foldmem.recall.analysis import words as analysed
from foldmem.recall.stems import stem

_TOKEN = r"\d+(?:,\d{3})+|[^\W_](?:[\w./+#@'-]*[\w+#])?(?::\d+)*|[,;:.!?()—。，]"
_SENTENCE_END = r"(?<=[.!?])\s+|(?<=[。！？])|\n"
_UNTIL = {
    ",",
    ";",
    ":",
    ".",
    "!",
    "?",
    "(",
    ")",
    "—",
    "。",
    "，",
    "but",
    "because",
    "since",
    "so",
    "now",
    "favour",
    "favor",
}


class Statement(NamedTuple):
    affirmed: tuple[str, ...]
    denied: tuple[str, ...]
    names: frozenset[str]  # Its terms that are proper nouns, identifiers or numbers.
    words: tuple[str, ...]  # All, in lower case.

    @property
    def terms(self) -> frozenset[str]:
        return frozenset(self.affirmed + self.denied)


@lru_cache(8_192)
def parse(text: str) -> Statement:
    """A denial reaches to the end of its clause: "not", "no longer", "instead of", or "from" in a move."""
    tokens = re.findall(_TOKEN, text.replace("’", "'"))
    lowered = [token.lower() for token in tokens]
    is_move = not vocabulary.MOVES.isdisjoint(map(stem, lowered))
    affirmed: list[str] = []
    denied: list[str] = []
    names, until = set(), None
    for index, (token, word) in enumerate(zip(tokens, lowered, strict=True)):
        if until is not None and (word in _UNTIL or word in until or (word == "and" and denied)):
            until = None
        elif word in vocabulary.DENIALS or word.endswith("n't") or lowered[index : index + 2] == ["instead", "of"]:
            until = ("for", "with") if word in vocabulary.PARTINGS else ()
            if word.endswith("ed") and lowered[index - 1] in ("was", "were", "been", "is", "are"):
                affirmed, denied, until = [], denied + affirmed, None  # "X was dropped" denies what came before.
        elif (is_move and word in ("from", "off")) or lowered[index : index + 2] in (["given", "up"], ["gave", "up"]):
            until = ("to", "onto")
        elif word not in vocabulary.LIGHT and word not in _UNTIL:
            found = _terms(word.removesuffix("'s"))
            (affirmed if until is None else denied).extend(found)
            if not token.isalpha() or token[1:] != word[1:] or (index and token != word):
                names.update(found)
    return Statement(tuple(affirmed), tuple(denied), frozenset(names), tuple(lowered))


def sentences(text: str) -> list[str]:
    return [sentence for sentence in map(str.strip, re.split(_SENTENCE_END, text)) if sentence]


def supports(passage: str, claim: str) -> bool:
    """Whether a sentence, or a few in a row, assert each thing that the claim does."""
    wanted = parse(claim)
    reach = len(sentences(claim)) + 1
    asserted = [sentence[:2_000] if _is_asserted(sentence, wanted) else "" for sentence in sentences(passage)]
    said = [parse(sentence) for sentence in asserted]
    for start in (index for index, each in enumerate(said) if each.terms & wanted.terms):
        # A second sentence counts only if it refers back. Otherwise two true things could be spliced into a false one.
        run = said[start : start + reach]
        run = run if not vocabulary.BACK_REFERENCES.isdisjoint(run[-1].words[:3]) else run[: reach - 1]
        if _says(run, wanted):
            return True
    return False


def echoes(passage: str, claim: str) -> bool:
    """Whether the claim may have been taken from the passage, however reworded."""
    wanted = parse(claim).terms
    lines = [parse(sentence[:2_000]).terms & wanted for sentence in sentences(passage)]
    shared = (len(first | second) for first, second in zip(lines, [*lines[1:], frozenset()], strict=False))
    return max(shared, default=0) >= max(min(2, len(wanted)), len(wanted) / 2, 1)


def is_instruction(text: str) -> bool:
    """Anything but a plain description counts, as does text in a language whose descriptions we cannot tell."""
    words = parse(text).words
    openings = [parse(sentence).words[:1] for sentence in re.split(r"[.!;:,]\s+|\n", text)]
    return (
        vocabulary.DESCRIBING.isdisjoint(words)
        or not vocabulary.COMMANDING.isdisjoint(words)
        or any(opening and opening[0] in vocabulary.IMPERATIVES for opening in openings)
        or bool(re.search(r"://|[|`$]|\s--?[a-z]|\w@\w|\b(?:is|are|way|has|have) to\b", text))
    )


def _terms(word: str) -> list[str]:
    if not word.isascii():
        return [term for terms in analysed(word) for term in terms]
    parts = word.split("-") if re.fullmatch(r"\d*[a-z-]+", word) else [word.replace(",", "")]
    spelled = (vocabulary.SPELLINGS.get(part, part) for part in parts if part)
    return [stem(part) if part.isalpha() else part for part in spelled]


def _is_asserted(sentence: str, claim: Statement) -> bool:
    """Not asked, supposed or put in another's mouth, unless the claim is so too."""
    doubts = vocabulary.DOUBTS.intersection(re.findall(r"\w+", sentence.lower())).difference(claim.words)
    return not doubts and not sentence.endswith(("?", "？"))


def _says(run: list[Statement], claim: Statement) -> bool:
    affirmed, denied = ({term for each in run for term in each[side]} for side in (0, 1))
    # "Tabs are not allowed" and "we do not allow tabs" put the subject on either side of the denial.
    missing = claim.terms - affirmed - denied
    flipped = [t for t in claim.affirmed if t in denied - affirmed and not claim.denied]
    flipped += [t for t in claim.denied[-1:] if denied.isdisjoint(claim.denied) or t in claim.names & affirmed - denied]
    return len(missing) <= len(claim.terms) // 7 and not (missing & claim.names or flipped) and bool(claim.terms)
