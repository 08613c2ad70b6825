"""Weighing earlier sessions, and the files that they changed, by how near they are to the work at hand. No I/O.

A session is near if it talked of what the prompt does, is on the same feature branch, is recent, or changed the files
that the prompt names. Its files share its weight.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from math import log, sqrt

from foldmem.recall.analysis import terms
from foldmem.store.work_history import PastSession

# What each signal can add to a session's weight. Its likeness to the prompt adds up to 1.
SAME_BRANCH = 1.0
LATEST = 0.5
NAMED_FILES = 1.0
FADE = 0.8  # Each session counts as this much less recent than the next. So a pause of months costs nothing.
LIKENESS_POWER = 4  # A few close sessions should outweigh many distant ones.
TERMS_TO_TRUST = 8  # The likeness to a shorter prompt counts for less.

# How much a file's weight grows if the prompt has all the words of its name, or a word of its folder's.
NAME_BONUS = 2.0
FOLDER_BONUS = 1.0
NAMESAKE_BONUS = 1.0  # For the test of a named file, or the file that a named test is for.

# BM25's usual constants.
SATURATION = 1.2
LENGTH_SHARE = 0.75

TRUNKS = ("main", "master", "trunk", "develop", "dev", "HEAD")  # Unrelated work shares these branches.

_TEST_AFFIX = r"(?i)^test_|[._-]?(?:tests?|spec)$"
_FILE_NAME = r"[\w./-]*\w\.\w+"

Changes = Mapping[int, Collection[str]]  # The files that each session changed, by its row id.


def likeness(sessions: Sequence[PastSession], passages_by_term: Iterable[Mapping[int, int]]) -> dict[int, float]:
    """Return the BM25 score of each session that has any of a prompt's terms, as a share of the best.

    For each term, `passages_by_term` says how many passages of each session hold it.
    """
    tokens = {session.row: session.tokens for session in sessions}
    mean_tokens = sum(tokens.values()) / len(tokens) or 1
    scores: dict[int, float] = defaultdict(float)
    for passages in passages_by_term:
        rarity = log(1 + (len(tokens) - len(passages) + 0.5) / (len(passages) + 0.5))
        for row, count in passages.items():
            length = 1 - LENGTH_SHARE + LENGTH_SHARE * tokens[row] / mean_tokens
            scores[row] += rarity * count / (count + SATURATION * length)
    best = max(scores.values(), default=0)
    return {row: score / best for row, score in scores.items()}


def session_weights(
    latest_first: Sequence[PastSession], branch: str | None, alike: Mapping[int, float], term_count: int
) -> dict[int, float]:
    """Return each session's weight by its likeness to a prompt of `term_count` terms, its branch and its recency."""
    trust = min(1, term_count / TERMS_TO_TRUST)
    weights = {}
    for age, session in enumerate(latest_first):
        weight = trust * alike.get(session.row, 0) ** LIKENESS_POWER + LATEST * FADE**age
        if is_feature_branch(branch) and session.branch == branch:
            weight += SAME_BRANCH
        weights[session.row] = weight
    return weights


def with_named_files(weights: Mapping[int, float], changes: Changes, named: set[str]) -> dict[int, float]:
    """Return the weights of the sessions that changed files, raised by how nearly those are the named files."""
    raised = {}
    for row, paths in changes.items():
        raised[row] = weights[row]
        if named:
            raised[row] += NAMED_FILES * len(named.intersection(paths)) / sqrt(len(named) * len(paths))
    return raised


def file_weights(weights: Mapping[int, float], changes: Changes) -> Counter[str]:
    """Return each file's weight: the sum of those of the sessions that changed it."""
    totals: Counter[str] = Counter()
    for row, paths in changes.items():
        share = weights[row] / len(paths) ** 0.25  # A session that changed everything says less about each file.
        totals.update(dict.fromkeys(sorted(paths), share))
    return totals


def with_names(files: Counter[str], term_counts: Mapping[str, int], named: set[str]) -> Counter[str]:
    """Return the weights of the files that a prompt does not name, raised where it has the words of their paths."""
    most = max(term_counts.values(), default=1)
    stress = {term: sqrt(count / most) for term, count in term_counts.items()}
    named_subjects = set(map(_subject, named))
    raised = {}
    for path, weight in files.items():
        if path in named:
            continue
        folder, _, name = path.rpartition("/")
        name_stress = [stress.get(term, 0) for term in set(terms(_without_ending(name)))] or [0]
        folder_stress = [stress.get(term, 0) for term in terms(folder.rpartition("/")[2])] or [0]
        bonus = NAME_BONUS * sum(name_stress) / len(name_stress) + FOLDER_BONUS * max(folder_stress)
        raised[path] = weight * (1 + bonus)
        if named and _subject(path) in named_subjects:
            raised[path] *= 1 + NAMESAKE_BONUS
    return Counter(raised)


def covering_sessions(
    first: Sequence[int], weights: Mapping[int, float], changes: Changes, wanted: Mapping[str, float], count: int
) -> list[int]:
    """Return `first`, and then the weighty sessions that changed most of the other `wanted` files, up to `count`."""
    chosen = list(first)
    uncovered = set(wanted).difference(*(changes.get(row, ()) for row in chosen))

    def worth(row: int) -> float:
        return sqrt(weights[row]) * sum(wanted[path] for path in uncovered.intersection(changes[row]))

    while changes and len(chosen) < count:
        best = max(changes, key=worth)
        if not worth(best):
            break
        chosen.append(best)
        uncovered.difference_update(changes[best])
    return chosen


def files_by_session(rows: Sequence[int], changes: Changes, ranked: Iterable[str], count: int) -> dict[int, list[str]]:
    """Give each of the best `count` files that these sessions changed to the first of them that did."""
    given: dict[int, list[str]] = {row: [] for row in rows}
    for path in ranked:
        changers = [row for row in rows if path in changes.get(row, ())]
        if changers:
            given[changers[0]].append(path)
        if sum(map(len, given.values())) == count:
            break
    return given


def file_names_in(prompt: str) -> set[str]:
    """Return the words of a prompt that may name a file."""
    words = [word for word in prompt.replace("\\", "/").split() if "." in word]
    return {name.removeprefix("./") for name in re.findall(_FILE_NAME, " ".join(words), re.ASCII)}


def named_files(names: Collection[str], paths: Iterable[str]) -> set[str]:
    """Return the paths that these names stand for. A name that fits several stands for none."""
    by_file_name = defaultdict(list)
    for path in paths:
        by_file_name[path.rpartition("/")[2]].append(path)
    found = set()
    for name in names:
        namesakes = by_file_name.get(name.rpartition("/")[2], [])
        fitting = [path for path in namesakes if f"/{path}".endswith(f"/{name}") or name.endswith(f"/{path}")]
        if name in fitting:
            found.add(name)
        elif len(fitting) == 1:
            found.update(fitting)
    return found


def is_feature_branch(branch: str | None) -> bool:
    """Return whether sessions that share this branch are likely to share a task."""
    return bool(branch) and branch not in TRUNKS


def _subject(path: str) -> str:
    """Return the name that a file shares with its test: `cart` for both `cart.py` and `tests/test_cart.py`."""
    return re.sub(_TEST_AFFIX, "", _without_ending(path.rpartition("/")[2])).lower()


def _without_ending(name: str) -> str:
    return name.rpartition(".")[0] or name
