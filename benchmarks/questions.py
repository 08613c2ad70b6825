"""Questions with known evidence: the labelled conversations, and ones made from a coding session."""

import json
import lzma
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from harness import sandbox, write_turns

import foldmem

BUDGETS = {"locomo": 2_000, "longmemeval": 4_000, "beam": 8_000}
ASKING = (
    *("{}", "{}", "where did we see {}?", "What do we know about {}", "what was `{}` about?"),
    *("find the output that mentioned {}", "Why did {} come up in the tests earlier?"),
)


class Question(NamedTuple):
    text: str
    at: datetime
    evidence: list[dict]  # Turns, each with its `row` in the haystack, from 1.
    is_held_out: bool = False  # The weights are not fitted on it.


class Haystack(NamedTuple):
    turns: list[dict]
    questions: list[Question]


def lines(path: Path) -> list[dict]:
    with lzma.open(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def labelled(data: Path, name: str) -> list[Haystack]:
    """Every second conversation is held out, with all of its questions."""
    haystacks = []
    for number, each in enumerate(lines(data / "recall" / f"{name}-dev.jsonl.xz")):
        questions = []
        for asked in each["questions"]:
            evidence = [each["turns"][index] | {"row": index + 1} for index in asked["evidence"]]
            questions.append(Question(asked["text"], datetime.fromisoformat(asked["at"]), evidence, number % 2 == 1))
        haystacks.append(Haystack(each["turns"], questions))
    return haystacks


def coding(data: Path, each: int = 100) -> Haystack:
    """Of identifiers and error lines that are in just one turn, up to `each` for every role and either sort."""
    turns, chance = lines(data / "long-session.jsonl.xz"), random.Random(2)
    calls = [[str(value) for call in turn.get("tool_calls", ()) for value in call["input"].values()] for turn in turns]
    texts = ["\n".join([turn["text"], *inputs]) for turn, inputs in zip(turns, calls, strict=True)]
    sorts = r"\b(?:[A-Za-z]\w*_\w+|[A-Za-z][a-z]+[A-Z]\w+)\b", r"\b\w+(?:Error|Exception|Warning): [^\n]{10,150}"
    found = defaultdict(dict)
    for index, text in enumerate(texts):
        for sort in sorts:
            found[sort, turns[index]["role"]] |= dict.fromkeys(re.findall(sort, text), index)
    everything, questions = "\0".join(texts).lower(), []
    for candidates in found.values():
        shuffled = chance.sample(sorted(candidates.items()), len(candidates))
        alone = (
            (needle, index)
            for needle, index in shuffled
            if everything.count(needle.lower()) == texts[index].lower().count(needle.lower())
        )
        for _, (needle, index) in zip(range(each), alone, strict=False):
            at, evidence = datetime.fromisoformat(turns[-1]["at"]), [turns[index] | {"row": index + 1}]
            questions.append(Question(chance.choice(ASKING).format(needle), at, evidence, len(questions) % 2 == 1))
    return Haystack(turns, questions)


@contextmanager
def stored(haystacks: list[Haystack], model: str | None = None) -> Iterator[list[tuple[foldmem.Memory, Question]]]:
    """Each question with a store that holds its haystack alone. With a model's folder, vectors are made too."""
    with sandbox(FOLDMEM_EMBEDDING_MODEL=model or "") as home, ExitStack() as stack:
        asked = []
        for number, (turns, questions) in enumerate(haystacks):
            memory = stack.enter_context(foldmem.open(home / f"{number}.db", namespace="bench"))
            memory.ingest(write_turns(home / "turns.jsonl", turns))
            if model:
                memory.embed()
            asked += [(memory, question) for question in questions]
        yield asked


def evidence_in_pack(memory: foldmem.Memory, question: Question, budget: int) -> float:
    pack = memory.context(question.text, budget, question.at)
    assert pack.tokens <= budget
    shown = " ".join(pack.text.split())
    return sum(" ".join(turn["text"].split()) in shown for turn in question.evidence) / len(question.evidence)


def sessions_found(memory: foldmem.Memory, question: Question) -> tuple[bool, bool, bool]:
    """Any of the evidence's sessions first, any in the first five, and all of them in the first five."""
    ranked = list(dict.fromkeys(hit.session for hit in memory.search(question.text, 100, question.at)))
    wanted = {turn["session"] for turn in question.evidence}
    return not wanted.isdisjoint(ranked[:1]), not wanted.isdisjoint(ranked[:5]), wanted <= set(ranked[:5])


def in_top_three(memory: foldmem.Memory, question: Question) -> bool:
    hits = memory.search(question.text, 3, question.at)
    return question.evidence[0]["row"] in [memory.unfold(hit.id)[0].number for hit in hits]
