"""Finding the sentences in which a person states a lasting rule, by the phrases that mark one. No I/O and no model.

A sentence is a likely rule if it has a phrase such as "from now on", or is an order about work in general. Words that
tie it to the case at hand count against it, and a question is never one.
"""

import re
from functools import cache
from typing import NamedTuple

from foldmem.activity.person import own_prose
from foldmem.facts.rule_markers import LANGUAGES

# A sentence's score starts from its strongest marker. A kind counts once, however many of its phrases occur.
_BASE_SCORES = {"rule": 4, "order": 2}
_ADJUSTMENTS = {"general": 1, "particular": -1, "passing": -3}
_SHORT_CHARS = 110  # Rules are short. A longer sentence loses a point, as it more often spells out a task.
EXPLICIT = 4  # The person has said that it is a rule.
LIKELY = 3  # Enough for a ticket.
POSSIBLE = 2  # Worth asking a model about.

MAX_RULES = 3  # From one message. More are a specification of one task.
MAX_MESSAGE_CHARS = 20_000  # A hook does not read through a longer paste.
MAX_PROSE_CHARS = 1_500  # Longer prose was more likely pasted than typed.
MAX_RULE_CHARS = 300
MIN_RULE_BYTES = 12  # Anything shorter, such as "never again", does not say what the rule is.

_HINT = "If the user has just stated a lasting rule, save it with foldmem's `remember`, in their exact words."
_SENTENCE_END = r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|(?<=[。！？])|\n"
_QUOTED = r"`[^`]*`|\"[^\"]*\"|“[^”]*”|「[^」]*」|\S+://\S+"
_CLAUSE_BREAK = r"[,;:(，；：、—]| - "
_LIST_MARK = r"^\s*(?:[-*•]|\w[.)])\s+"
_SPELLINGS = {"’": "'", "do not": "don't", "dont": "don't", "did not": "didn't", "should not": "shouldn't"}
_PUNCTUATION = dict.fromkeys(map(ord, ".,;:!?()*_-—¡¿"), " ")
_FIRST_UNSPACED = "\u2e80"  # From here on are the scripts in which a phrase need not stand between spaces.


class Stated(NamedTuple):
    """A sentence that may state a rule. The higher its score, the likelier that is."""

    text: str
    score: int


def rules_in(words: str, least: int = LIKELY) -> list[Stated]:
    """Return the sentences of a person's words that score at least `least`, the likeliest first."""
    if len(words) > MAX_MESSAGE_CHARS or not _may_score(words, least):
        return []
    prose = own_prose(words)
    if len(prose) > MAX_PROSE_CHARS:
        return []
    sentences = [re.sub(_LIST_MARK, "", sentence).strip() for sentence in re.split(_SENTENCE_END, prose)]
    found = []
    for index, sentence in enumerate(sentences):
        stated = Stated(_without_interjections(sentence), _score(sentence))
        if _points_back(sentence):
            stated = Stated(" ".join(sentences[:index]).strip(), LIKELY)
        if stated.score >= least and len(stated.text) <= MAX_RULE_CHARS and _says_enough(stated.text):
            found.append(stated)
    return sorted(found, key=lambda stated: -stated.score)[:MAX_RULES]


def remember_hint(prompt: str) -> str:
    """Return a line that asks the host's model to remember a rule, if the prompt likely states one. Otherwise ""."""
    return _HINT if rules_in(prompt) else ""


def _score(sentence: str) -> int:
    """Return how strongly a sentence is marked as a lasting rule."""
    plain = _plain(sentence)
    is_fragment = sentence.count('"') % 2 == 1 or sentence.endswith((":", "："))  # Of a quotation, or before a list.
    if is_fragment or _is_question(sentence, plain):
        return 0
    for idiom in _phrases("idioms"):
        plain = plain.replace(idiom, " _ ")
    score = max((weight for kind, weight in _BASE_SCORES.items() if _has(kind, plain)), default=0)
    if not score:
        return 0
    score += sum(weight for kind, weight in _ADJUSTMENTS.items() if _has(kind, plain))
    return score - 1 if len(sentence) > _SHORT_CHARS else score


def _is_question(sentence: str, plain: str) -> bool:
    """Return whether the sentence asks something. "From now on, can you…?" is only polite."""
    if _has("requests", plain) and _has("rule", plain):
        return False
    return sentence.rstrip(" !.)").endswith(("?", "？")) or _has("questions", plain)


def _points_back(sentence: str) -> bool:
    """Return whether the sentence asks for what came before it to be remembered, and not for what follows a colon."""
    return _has("keep", _plain(sentence)) and not re.search("[:：]", sentence)


def _without_interjections(sentence: str) -> str:
    """Return the sentence without a "No," or an "Oh, and also:" at its start."""
    clauses = re.split(r"(?<=[,:，：])", sentence)
    while len(clauses) > 1 and _without_openers(clauses[0][:-1].strip().lower()) in ("", "no", "nope"):
        del clauses[0]
    return "".join(clauses).strip()


def _says_enough(text: str) -> bool:
    return len(text.encode(errors="replace")) >= MIN_RULE_BYTES


def _may_score(words: str, least: int) -> bool:
    """Return whether the markers for this score occur at all. It compiles no pattern, so it costs a hook little."""
    spaced = " ".join(_respelled(words).translate(_PUNCTUATION).split())
    text = f" {spaced} "

    def occurs(kind: str) -> bool:
        return any(phrase.removeprefix(" ^").removeprefix("^ ") in text for phrase in _phrases(kind))

    if occurs("rule") or occurs("keep"):
        return True
    return occurs("order") and (least <= _BASE_SCORES["order"] or occurs("general"))


def _has(kind: str, plain: str) -> bool:
    return any(phrase in plain for phrase in _phrases(kind))


def _respelled(text: str) -> str:
    text = text.lower()
    for spelling, usual in _SPELLINGS.items():
        text = text.replace(spelling, usual)
    return text


def _plain(sentence: str) -> str:
    """Return a sentence as the markers are written: words between single spaces, and `^` before each clause."""
    text = re.sub(_QUOTED, " _ ", _respelled(sentence))  # Quoted words are someone else's, or a name.
    plain = ""
    for clause in re.split(_CLAUSE_BREAK, text):
        words = " ".join(word.strip("_") or "_" for word in re.findall(r"[\w']+", clause))
        plain += f" ^ {_without_openers(words)}"
    return f"{plain} "


def _without_openers(clause: str) -> str:
    openers = "|".join(opener.lstrip() for opener in _phrases("openers"))
    return re.sub(f"^(?:(?:{openers}) *)+", "", f"{clause} ").strip()


@cache
def _phrases(kind: str) -> tuple[str, ...]:
    """Return every language's phrases of one kind. Where words are spaced, a phrase has a space at each end."""
    phrases = []
    for language in LANGUAGES:
        for listed in getattr(language, kind).split(","):
            if phrase := listed.strip():
                phrases.append(phrase if phrase[-1] >= _FIRST_UNSPACED else f" {phrase} ")
    return tuple(phrases)
