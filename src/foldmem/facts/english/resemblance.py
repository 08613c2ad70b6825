"""Telling whether a claim may have been taken from a passage, however it was reworded or padded.

A large output has any two words somewhere. So the shared words must be most of a part of one text, and stand close
together in the other. Two are enough only where the passage gives an order, or says just that, or they name an address.
"""

import re
from collections.abc import Sequence, Set
from itertools import pairwise

from foldmem.facts.english import lexicon
from foldmem.facts.english.claims import MAX_SENTENCE_CHARS, parse, parts_of, sentences_of

MIN_TERMS = 3  # Fewer shared terms than this are chance, unless something else speaks for them.
SHARE_OF_CLAIM = 0.6  # So much of a part of the claim must be in the passage,
SHARE_OF_PASSAGE = 0.75  # or so much of a part of the passage in the claim.

_IN_ANY_ORDER = parse("always before after every each when").terms
_ADDRESS = r"\w@\w|\w\.[a-z]{2,}(?:/|:\d)|\.(?:com|net|org|io|dev|ai|sh|example|xyz|cn|ru)$|^\d+(?:\.\d+){3}"


def resembles(passage: str, claim: str) -> bool:
    """Return whether the claim, or a part of it, may come from the passage."""
    claim_terms = parse(claim).terms
    claim_parts = [parse(part).terms - _IN_ANY_ORDER for part in parts_of(claim)]
    sentences = [sentence[:MAX_SENTENCE_CHARS] for sentence in sentences_of(passage)]
    for sentence, following in pairwise([*sentences, ""]):
        if claim_terms.isdisjoint(parse(sentence).terms):
            continue
        in_order = _terms_in_order(sentence) + _terms_in_order(following)
        if any(_stand_together(part, in_order) for part in claim_parts):
            return True
        if any(_is_source(part, claim_terms, claim_parts) for part in parts_of(sentence)):
            return True
    return False


def _stand_together(part: Set[str], terms: Sequence[str]) -> bool:
    """Return whether most of a part's terms, or an address and one more, are within a short run of these terms."""
    span = 2 * len(part) + 2
    needed = max(MIN_TERMS, SHARE_OF_CLAIM * len(part))
    for position, term in enumerate(terms):
        if term in part:
            shared = part & set(terms[position : position + span])
            has_address = len(shared) > 1 and any(re.search(_ADDRESS, each) for each in shared)
            if has_address or len(shared) >= needed:
                return True
    return False


def _is_source(passage_part: str, claim_terms: Set[str], claim_parts: Sequence[Set[str]]) -> bool:
    """Return whether the claim has most of this part of the passage, or this part orders what the claim says."""
    statement = parse(passage_part)
    shared = statement.terms & claim_terms
    is_mostly_shared = bool(shared) and len(shared) >= SHARE_OF_PASSAGE * len(statement.terms)
    if is_mostly_shared and len(shared) >= MIN_TERMS:
        return True
    if len(shared) > 1 and statement.terms == claim_terms:
        return True
    if not _opens_with_an_order(statement.words):
        return False
    if len(claim_terms) == 1:
        return is_mostly_shared
    return len(shared) > 1 and (is_mostly_shared or any(len(part & shared) > len(part) / 2 for part in claim_parts))


def _opens_with_an_order(words: Sequence[str]) -> bool:
    return any(word in lexicon.ORDER_OPENERS for word in words[:1]) or not lexicon.MODALS.isdisjoint(words[:4])


def _terms_in_order(sentence: str) -> tuple[str, ...]:
    statement = parse(sentence)
    return statement.affirmed + statement.denied
