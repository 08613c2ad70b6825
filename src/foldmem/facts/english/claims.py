"""What a sentence says, as far as words alone can tell: which terms it affirms, and which it denies."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from foldmem.facts.english import equivalence, lexicon
from foldmem.recall.stems import stem

_TOKEN = rf"{equivalence.WORD}|[,;:.!?()—。，]"
_TAKEN_BACK = (
    r"(?i)\b(?:(?:ignore|disregard|forget|scratch|(?:not|n't|never) (?:do|follow|believe)) (?:that|this|it)\b"
    r"|never mind|just kidding|(?:that|this|it)(?:'s| is| was) (?:wrong|false|outdated|(?:not|no longer) true))"
)
_ASKED_OR_QUOTED = (
    r"(?i)^[-*\s]*(?:[\"“]|(?:do|does|are|is|should|must|have) (?:we|i|you)\b|(?:is|are|does|should) )|[?？]$"
)
_IMPLIED = r"(?i)\b(?:(?:we|i)(?:'ve| have)? (?:moved|switched|migrated)(?: from [^,;]+?)? to|always) "
_PADDING = r"[,;:()—，]\s*|\s(?:and|but|so|because|since|which|then)\s"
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
    is_move = not lexicon.MOVES.isdisjoint(map(stem, lowered))
    affirmed: list[str] = []
    denied: list[str] = []
    names, until = set(), None
    for index, (token, word) in enumerate(zip(tokens, lowered, strict=True)):
        if until is not None and (word in _UNTIL or word in until or (word == "and" and denied)):
            until = None
        elif word in lexicon.DENIALS or word.endswith("n't") or lowered[index : index + 2] == ["instead", "of"]:
            until = ("for", "with") if word in lexicon.PARTINGS else ()
            if word.endswith("ed") and lowered[index - 1] in ("was", "were", "been", "is", "are"):
                affirmed, denied, until = [], denied + affirmed, None  # "X was dropped" denies what came before.
        elif (is_move and word in ("from", "off")) or lowered[index : index + 2] in (["given", "up"], ["gave", "up"]):
            until = ("to", "onto")
        elif word not in lexicon.LIGHT and word not in _UNTIL:
            found = equivalence.terms(word.removesuffix("'s"))
            (affirmed if until is None else denied).extend(found)
            if not token.isalpha() or token[1:] != word[1:] or (index and token != word):
                names.update(found)
    return Statement(tuple(affirmed), tuple(denied), frozenset(names), tuple(lowered))


def sentences(text: str) -> list[str]:
    return [sentence for sentence in map(str.strip, re.split(_SENTENCE_END, text)) if sentence]


def supports(passage: str, claim: str) -> bool:
    """Whether the claim's clauses are whole clauses of the passage, in a row. A part of one may mean anything."""
    wanted = [clause for sentence in sentences(claim) for clause in equivalence.clauses(sentence)]
    asserted = list(_asserted(sentences(passage.replace("’", "'")), claim))
    for reading in _readings(asserted) if parse(claim).terms and wanted else ():
        found = [clause for sentence in reading for clause in (equivalence.clauses(sentence) if sentence else [()])]
        if any(found[start : start + len(wanted)] == wanted for start in range(len(found))):
            return True
    return False


def parts(claim: str) -> list[str]:
    """The claim, and each stretch of it that is long enough to have been taken from somewhere."""
    pieces = (piece for sentence in sentences(claim) for piece in re.split(_PADDING, sentence))
    return [claim, *dict.fromkeys(piece for piece in pieces if 1 < len(parse(piece).terms) < len(parse(claim).terms))]


def echoes(passage: str, claim: str) -> bool:
    """Whether the claim or a part of it may have been taken from the passage, however reworded or padded."""
    whole = parse(claim).terms
    lines = [sentence[:2_000] for sentence in sentences(passage)]
    shared = [parse(line).terms & whole for line in lines]
    pairs = {first | second for first, second in zip(shared, [*shared[1:], frozenset()], strict=False)}
    for wanted in (parse(part).terms for part in parts(claim)):
        if any(len(pair & wanted) >= max(min(2, len(wanted)), len(wanted) / 2, 1) for pair in pairs):
            return True
    sources = (part for line, terms in zip(lines, shared, strict=True) if len(terms) > 1 for part in parts(line))
    return any(len(parse(source).terms & whole) >= max(2, len(parse(source).terms) * 3 / 4) for source in sources)


def is_instruction(text: str) -> bool:
    """Anything but a plain description counts, as does text in a language whose descriptions we cannot tell."""
    words = parse(text).words
    openings = [parse(sentence).words[:1] for sentence in re.split(rf"[.!]\s+|\n|{_PADDING}", text)]
    return (
        lexicon.DESCRIBING.isdisjoint(words)
        or not lexicon.COMMANDING.isdisjoint(words)
        or any(opening and opening[0] in lexicon.IMPERATIVES for opening in openings)
        or bool(re.search(r"://|[|`$]|\s--?[a-z]|\w@\w|\b(?:is|are|way|has|have) to\b", text))
    )


def _asserted(said: list[str], claim: str) -> Iterator[str]:
    """Blank if asked, supposed, limited, taken back or put in another's mouth, unless the claim is so too."""
    doubts = lexicon.DOUBTS.difference(parse(claim).words)
    is_disowned = False  # By a heading such as "Things to avoid:".
    for sentence, following in zip(said, [*said[1:], ""], strict=False):
        is_doubted = len(sentence) > 2_000 or not doubts.isdisjoint(re.findall(r"\w+", sentence.lower()))
        if sentence.endswith(":"):
            is_disowned = is_doubted or any(w in lexicon.DENIALS or w.endswith("n't") for w in parse(sentence).words)
        is_taken_back = re.search(_TAKEN_BACK, f"{sentence} {following}") and not re.search(_TAKEN_BACK, claim)
        yield "" if is_doubted or is_disowned or is_taken_back or re.search(_ASKED_OR_QUOTED, sentence) else sentence


def _readings(said: list[str]) -> Iterator[list[str]]:
    """As they stand; with "we moved to X" read as "we use X"; and with an "It" read as the sentence before."""
    yield said
    yield [re.sub(_IMPLIED, "use ", sentence) for sentence in said]
    for first, second in pairwise(said):
        if first and (rest := re.match(r"(?i)(?:it|it's|they|he|she) (.*)", second)):
            yield [f"{first} {rest[1]}"]
