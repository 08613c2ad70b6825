"""The trigger keywords by which a skill is recalled. A skill has several sets, and a task need resemble only one."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from math import sqrt
from typing import NamedTuple

from foldmem.recall.analysis import terms
from foldmem.recall.stop_words import STOP_WORDS

MAX_KEYWORDS = 16  # In one set.
MAX_TEXT_CHARS = 4_000
TOOL_MENTION_CHARS = 200  # A tool counts only if the task names it this early.
SMALL_SET = 3  # A set of at most so many keywords is too small to hold a template.

MIN_COSINE = 0.33  # Between a task's opening and a set of keywords.
MIN_COSINE_FOR_ONE_TERM = 0.5  # The same, if they share only one term.
MIN_SHARE_TOGETHER = 0.75  # Or so much of the set stands close together, anywhere in the task.

# A keyword is part of a template, such as a form for bug reports, if more than this share of the skills have it,
TEMPLATE_SHARE = 0.6
TEMPLATE_MIN_SKILLS = 5  # and more than so many.

# What any request may say, whatever it is about.
_GENERIC_WORDS = (
    "yes no not ok okay thanks now next then new one more other same still let want need get make use add fix change "
    "update write try help see look check work error issue problem bug file code project repo thing way sure like"
)
_ASCII_STOP_WORDS = " ".join(filter(str.isascii, STOP_WORDS))
_IGNORED_TERMS = STOP_WORDS.union(terms(_GENERIC_WORDS), terms(_ASCII_STOP_WORDS))
# Words that developers use for one another. The first of each group stands for the rest.
_SYNONYM_GROUPS = (
    "build rebuild compile recompile, deploy redeploy ship, dependency deps, install reinstall, test spec, "
    "production prod, database db, generate regenerate, config configuration, docs documentation, fail broken"
)
_TOOL_KEYWORD = r"`[a-z]+`"  # A tool's name in backticks is enough by itself to recall a skill.


def _read_synonyms() -> dict[str, str]:
    synonyms = {}
    for group in _SYNONYM_GROUPS.split(","):
        first, *others = terms(group)
        synonyms.update(dict.fromkeys(others, first))
    return synonyms


_SYNONYMS = _read_synonyms()


class _Task(NamedTuple):
    """A task's text, in the forms that keyword sets are compared with."""

    terms: list[str]  # In order.
    distinct_terms: set[str]
    opening: set[str]  # Its own keyword set.
    tools: set[str]  # Each word near its start, written as a tool's keyword.


def terms_of(text: str) -> list[str]:
    """Return the terms that say what the text is about, in order, with one synonym standing for its group."""
    found = []
    for term in terms(text[:MAX_TEXT_CHARS]):
        if term not in _IGNORED_TERMS and not term.isdigit():
            found.append(_SYNONYMS.get(term, term))
    return found


def keyword_set(text: str) -> str:
    """Return a text's keywords with spaces between. They are its first terms, since the opening gives the subject."""
    if re.fullmatch(_TOOL_KEYWORD, text):
        return text
    plain_terms = [term for term in terms_of(text) if set(term).isdisjoint("./-")]
    distinct = list(dict.fromkeys(plain_terms))
    return " ".join(distinct[:MAX_KEYWORDS])


def score_skills(task: str, keyword_sets: Mapping[str, Sequence[str]]) -> dict[str, float]:
    """Return a score of at most 1 for each skill that fits the task, given the keyword sets of each skill by its id."""
    sets_by_skill = {}
    for skill_id, texts in keyword_sets.items():
        sets_by_skill[skill_id] = [set(text.split()) for text in texts]
    template = _template_terms(sets_by_skill.values())
    parsed_task = _parse_task(task)

    scores = {}
    for skill_id, sets in sets_by_skill.items():
        best = max((_fit(keywords, parsed_task, template) for keywords in sets), default=0)
        if best:
            scores[skill_id] = best
    return scores


def _parse_task(text: str) -> _Task:
    task_terms = terms_of(text)
    first_words = re.findall(r"[a-z]+", text[:TOOL_MENTION_CHARS].lower())
    return _Task(
        terms=task_terms,
        distinct_terms=set(task_terms),
        opening=set(keyword_set(text).split()),
        tools={f"`{word}`" for word in first_words},
    )


def _template_terms(sets_of_each_skill: Collection[list[set[str]]]) -> set[str]:
    """Return the keywords that so many skills have that they tell none apart."""
    skill_counts: Counter[str] = Counter()
    for sets in sets_of_each_skill:
        large_sets = [keywords for keywords in sets if len(keywords) > SMALL_SET]
        skill_counts.update(set().union(*large_sets))
    threshold = max(TEMPLATE_MIN_SKILLS, len(sets_of_each_skill) * TEMPLATE_SHARE)
    return {term for term, count in skill_counts.items() if count > threshold}


def _fit(keywords: set[str], task: _Task, template: set[str]) -> float:
    """Return how well one keyword set fits the task, or 0 if it does not."""
    if keywords & task.tools:
        return MIN_COSINE
    if _stand_together(keywords, task):
        return max(MIN_COSINE, _cosine(keywords, task.opening))

    opening = task.opening
    if len(keywords) > SMALL_SET:
        keywords = keywords - template
        opening = opening - template
    cosine = _cosine(keywords, opening)
    minimum = MIN_COSINE if len(keywords & opening) > 1 else MIN_COSINE_FOR_ONE_TERM
    if cosine > minimum:
        return cosine
    return 0


def _cosine(one: set[str], other: set[str]) -> float:
    if not one or not other:
        return 0
    return len(one & other) / sqrt(len(one) * len(other))


def _stand_together(keywords: set[str], task: _Task) -> bool:
    """Return whether most of the keywords are close together in the task, as in a pasted error or "run the tests".

    To occur is not enough, since a long task has any two words somewhere.
    """
    needed = MIN_SHARE_TOGETHER * len(keywords)
    if len(keywords & task.distinct_terms) < max(2, needed):
        return False
    span = len(keywords) * 3 // 2 + 1  # This leaves room for half as many other terms in between.
    for position, term in enumerate(task.terms):
        if term in keywords and len(keywords.intersection(task.terms[position : position + span])) >= needed:
            return True
    return False
