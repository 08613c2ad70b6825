"""What a text claims, as far as words alone can tell: the terms that it affirms or denies, and what it supports."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from foldmem.facts.english import equivalence, lexicon
from foldmem.facts.english.equivalence import NormalForm
from foldmem.recall.stems import stem

MAX_SENTENCE_CHARS = 2_000  # A longer run of text is hardly a sentence, and asserts nothing.

_TOKEN = rf"{equivalence.WORD}|[,;:.!?()—。，]"
_SENTENCE_END = r"(?<=[.!?])\s+|(?<=[。！？])|\n"
_PART_BOUNDARY = r"[,;:()—，]\s*|\s(?:and|but|so|because|since|which|then)\s"
_CLAUSE_ENDS = {*",;:.!?()—。，", "but", "because", "since", "so", "now", "favour", "favor"}
_PASSIVE_AUXILIARIES = {"was", "were", "been", "is", "are"}
_RETRACTION = (
    r"(?i)\b(?:(?:ignore|disregard|forget|scratch|(?:not|n't|never) (?:do|follow|believe)) (?:that|this|it)\b"
    r"|never mind|just kidding|(?:that|this|it)(?:'s| is| was) (?:wrong|false|outdated|(?:not|no longer) true))"
)
_QUESTION_OR_QUOTATION = (
    r"(?i)^[-*\s]*(?:[\"“]|(?:do|does|are|is|should|must|have) (?:we|i|you)\b|(?:is|are|does|should) )|[?？]$"
)
_IMPLIES_USE = r"(?i)\b(?:(?:we|i)(?:'ve| have)? (?:moved|switched|migrated)(?: from [^,;]+?)? to|always) "
_OPENS_WITH_PRONOUN = r"(?i)(?:it|it's|they|he|she) (.*)"
# A link, shell syntax, a flag, an address, or words such as "has to".
_SIGN_OF_INSTRUCTION = r"://|[|`$]|\s--?[a-z]|\w@\w|\b(?:is|are|way|has|have) to\b"


class Statement(NamedTuple):
    """The terms of a text, sorted into those that it affirms and those that it denies."""

    affirmed: tuple[str, ...]
    denied: tuple[str, ...]
    names: frozenset[str]  # Its terms that are proper nouns, identifiers or numbers.
    words: tuple[str, ...]  # All its words and punctuation, in lower case.

    @property
    def terms(self) -> frozenset[str]:
        """The affirmed and the denied terms together."""
        return frozenset(self.affirmed + self.denied)


@lru_cache(8_192)
def parse(text: str) -> Statement:
    """Return what the text affirms and denies.

    A denial starts at words such as "not", "instead of", or "from" in a move, and reaches to the end of its clause.
    """
    tokens = re.findall(_TOKEN, text.replace("’", "'"))
    words = [token.lower() for token in tokens]
    is_move = not lexicon.MOVES.isdisjoint(map(stem, words))
    affirmed: list[str] = []
    denied: list[str] = []
    names = set()
    is_denying = False
    denial_ends: tuple[str, ...] = ()  # The words that end this denial before its clause ends.

    for position, word in enumerate(words):
        two_words = words[position : position + 2]
        previous = words[position - 1] if position else "."
        if is_denying and (word in _CLAUSE_ENDS or word in denial_ends or (word == "and" and denied)):
            is_denying = False
        elif _is_denial(word) and word.endswith(("ed", "shut")) and previous in _PASSIVE_AUXILIARIES:
            denied += affirmed  # "X was dropped" denies what came before.
            affirmed = []
            is_denying = False
        elif _is_denial(word) or two_words == ["instead", "of"]:
            is_denying = True
            denial_ends = ("for", "with") if word in lexicon.REPLACING_VERBS else ()
        elif (is_move and word in ("from", "off")) or two_words in (["given", "up"], ["gave", "up"]):
            is_denying = True
            denial_ends = ("to", "onto")
        elif word not in lexicon.FILLERS and word not in _CLAUSE_ENDS:
            terms = equivalence.terms_of_word(word)
            if is_denying:
                denied += terms
            else:
                affirmed += terms
            if _is_name(tokens[position], is_first=_opens_sentence(words, position)):
                names.update(terms)
    return Statement(tuple(affirmed), tuple(denied), frozenset(names), tuple(words))


def supports(passage: str, claim: str) -> bool:
    """Return whether the passage asserts the claim's clauses, whole and in a row. A fragment may mean anything."""
    wanted = _clauses_of(sentences_of(claim))
    if not wanted or not parse(claim).terms:
        return False
    asserted = _asserted_sentences(sentences_of(passage.replace("’", "'")), claim)
    for reading in _readings(asserted):
        clauses = _clauses_of(reading)
        if any(clauses[start : start + len(wanted)] == wanted for start in range(len(clauses))):
            return True
    return False


def sentences_of(text: str) -> list[str]:
    """Return the text's sentences. A line's end ends one too."""
    stripped = map(str.strip, re.split(_SENTENCE_END, text))
    return [sentence for sentence in stripped if sentence]


def parts_of(claim: str) -> list[str]:
    """Return the claim, and each smaller part of it that has enough terms to have been taken from somewhere."""
    term_count = len(parse(claim).terms)
    parts = [claim]
    for sentence in sentences_of(claim):
        for part in re.split(_PART_BOUNDARY, sentence):
            if 1 < len(parse(part).terms) < term_count:
                parts.append(part)
    return list(dict.fromkeys(parts))


def is_instruction(text: str) -> bool:
    """Return whether the text may tell an agent what to do.

    Anything but a plain description counts, as does text in a language whose descriptions we cannot recognise.
    """
    words = parse(text).words
    if lexicon.DESCRIBING_VERBS.isdisjoint(words) or not lexicon.COMMAND_WORDS.isdisjoint(words):
        return True
    for clause in re.split(rf"[.!]\s+|\n|{_PART_BOUNDARY}", text):
        clause_words = parse(clause).words
        if clause_words and clause_words[0] in lexicon.IMPERATIVES:
            return True
    return re.search(_SIGN_OF_INSTRUCTION, text) is not None


def _is_denial(word: str) -> bool:
    return word in lexicon.DENIALS or word.endswith("n't")


def _opens_sentence(words: Sequence[str], position: int) -> bool:
    before = words[max(position - 2, 0) : position]
    return not before or (before[-1] in ".!?。" and before[0] not in lexicon.TITLES)


def _is_name(token: str, *, is_first: bool) -> bool:
    """Return whether the token has a digit, a sign or a capital, other than a capital that opens a sentence."""
    if not token.isalpha():
        return True
    lowered = token.lower()
    if is_first:
        return token[1:] != lowered[1:]
    return token != lowered


def _clauses_of(sentences: Sequence[str]) -> list[NormalForm]:
    """Return the clauses of all the sentences. A blank sentence gives an empty clause, which no match can cross."""
    clauses: list[NormalForm] = []
    for sentence in sentences:
        if sentence:
            clauses += equivalence.clauses(sentence)
        else:
            clauses.append(())
    return clauses


def _asserted_sentences(sentences: Sequence[str], claim: str) -> list[str]:
    """Return the sentences, with a blank for each that is asked, quoted, hedged or taken back.

    A hedge or a retraction does not count if the claim has it too.
    """
    hedges = lexicon.HEDGES.difference(parse(claim).words)
    claim_retracts = re.search(_RETRACTION, claim)
    is_under_negative_heading = False  # Such as "Things to avoid:".
    asserted = []
    for sentence, following in pairwise([*sentences, ""]):
        is_hedged = len(sentence) > MAX_SENTENCE_CHARS or not hedges.isdisjoint(re.findall(r"\w+", sentence.lower()))
        if sentence.endswith(":"):
            is_under_negative_heading = is_hedged or any(map(_is_denial, parse(sentence).words))
        is_retracted = not claim_retracts and re.search(_RETRACTION, f"{sentence} {following}")
        if is_hedged or is_under_negative_heading or is_retracted or re.search(_QUESTION_OR_QUOTATION, sentence):
            asserted.append("")
        else:
            asserted.append(sentence)
    return asserted


def _readings(sentences: list[str]) -> Iterator[list[str]]:
    """Yield the sentences as they stand; with "we moved to X" read as "use X"; and with "It" as the sentence before."""
    yield sentences
    yield [re.sub(_IMPLIES_USE, "use ", sentence) for sentence in sentences]
    for first, second in pairwise(sentences):
        after_pronoun = re.match(_OPENS_WITH_PRONOUN, second)
        if first and after_pronoun:
            yield [f"{first} {after_pronoun[1]}"]
