"""Telling when two wordings say the same, by reducing each to a normal form: the words and signs that matter."""

import re
from functools import lru_cache
from itertools import dropwhile

from foldmem.facts.english import lexicon
from foldmem.recall import analysis
from foldmem.recall.stems import stem

NormalForm = tuple[str, ...]

# A number such as 1,000, or a word that may have signs inside, such as node.js, c++ or localhost:8080.
WORD = r"\d+(?:,\d{3})+|[^\W_](?:[\w./+#@'-]*[\w+#])?(?::\d+)*"
# "OK", "also", "by the way", "please", and "I" or "we".
_CHINESE_OPENERS = r"^(?:好的，|另外，|对了，|请(?![求假])|我们?的?)+"
# Bullets, punctuation that ends a word, quotation marks and Markdown's bold.
_DECORATION = r"(?m)^\s*[-*•]\s|[.!,;:]+(?![^\s\"'`*)])|[。，！\"“”`()]|\*\*|(?<!\w)'|'(?!\w)|" + _CHINESE_OPENERS
_NEGATION = r"\b(?:no|never|cannot|instead of|rather than|\w+n't)\b"
_CLAUSE_BOUNDARY = r";|\b(?:but|because|so(?! that))\s|(?=\b(?:instead of|rather than)\b)"
_POSSIBLE_BOUNDARY = r"(,\s+(?:and\s)?|\sand\s|，|\s*—\s*|\s-\s)"
_FLAG = r"(?<![\w-])(--?)([A-Za-z][A-Za-z-]*)"
_HYPHENATED_WORDS = r"\d*[a-z-]+"


@lru_cache(16_384)
def normal_form(text: str) -> NormalForm:
    """Return the text's terms in order, without articles, letter case or punctuation.

    Signs, prepositions, denials, tense and the letters of a flag are kept.
    """
    plain = _lowered(text)
    plain = re.sub(_DECORATION, " ", plain)
    plain = re.sub(_NEGATION, "not", plain)
    form: list[str] = []
    for word in re.findall(rf"{WORD}|[^\w\s]", plain):
        is_filler = word in lexicon.FILLERS
        is_sign = not word[0].isalnum()
        if word in lexicon.PAST_TENSE or (word.endswith("ed") and not is_filler):
            form.append("was")  # Stemming loses the tense, so this marks it.
        if is_sign or word in lexicon.SIGNIFICANT_FILLERS:
            form.append(word)
        elif not is_filler:
            form += terms_of_word(word)
    return tuple(form)


@lru_cache(8_192)
def clauses(sentence: str) -> tuple[NormalForm, ...]:
    """Return the normal form of each part of the sentence that could stand alone.

    An item of a list cannot, and nor can what follows an opening such as "On staging,".
    """
    found = []
    for part in re.split(_CLAUSE_BOUNDARY, _lowered(sentence)):
        clause, *rest = re.split(_POSSIBLE_BOUNDARY, part)
        for separator, following in zip(rest[::2], rest[1::2], strict=True):
            if _are_separate_clauses(clause, following):
                found.append(clause)
                clause = following
            else:
                clause += separator + following
        found.append(clause)
    forms = map(_form_without_lead_in, found)
    return tuple(form for form in forms if form)


def terms_of_word(word: str) -> list[str]:
    """Return the stems of a word in lower case, in their usual spelling. An identifier or a number stays whole."""
    word = word.removesuffix("'s")
    if not word.isascii():
        return list(analysis.terms(word))
    parts = [word.replace(",", "")]  # As in 1,000.
    if re.fullmatch(_HYPHENATED_WORDS, word):
        parts = word.split("-")
    terms = []
    for part in filter(None, parts):
        spelled = lexicon.SPELLINGS.get(part, part)
        terms.append(stem(spelled) if spelled.isalpha() else spelled)
    return terms


def _lowered(text: str) -> str:
    """Return the text in lower case. A flag becomes an identifier, in which -D is not -d, and -a is no article."""

    def marked(flag: re.Match[str]) -> str:
        return f"{flag[1]}flag_" + re.sub("[A-Z]", r"_\g<0>", flag[2])

    return re.sub(_FLAG, marked, text.replace("’", "'")).lower()


def _form_without_lead_in(clause: str) -> NormalForm:
    return tuple(dropwhile(lambda term: term in lexicon.LEAD_INS, normal_form(clause)))


def _are_separate_clauses(first: str, second: str) -> bool:
    """Return whether the texts on both sides of a comma, a dash or "and" could each stand alone."""
    first_words = re.findall(WORD, first)
    second_words = re.findall(WORD, second)
    if not first_words or not second_words or first_words == ["no"]:
        return True
    if not _form_without_lead_in(first) or not _form_without_lead_in(second):
        return True
    if first_words[0] in lexicon.PREPOSITIONS:
        return False
    if second_words[0] in lexicon.CLAUSE_OPENERS:
        return True
    has_own_verb = any(map(_is_describing_verb, second_words[1:]))
    return has_own_verb and "not" not in normal_form(first)  # A denial may reach over the comma.


def _is_describing_verb(word: str) -> bool:
    return word in lexicon.DESCRIBING_VERBS or f"{word}s" in lexicon.DESCRIBING_VERBS
