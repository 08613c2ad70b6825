"""How fast hooks are, and how well recall on a prompt tells when to speak.

python benchmarks/hooks.py DATA
"""

import json
import random
import subprocess
import sys
from itertools import count, cycle, islice
from pathlib import Path
from statistics import mean, median

from harness import BARE_PYTHON, FOLDMEM, report, sandbox, seconds, timed
from questions import BUDGETS, labelled, lines, stored
from search import CODING_QUESTIONS, fill

from foldmem.briefing.prompt_recall import passages_for

CONTENTLESS = (
    *("yes", "go on", "ok", "continue", "thanks!", "do it", "looks good", "try again", "no, the other one", "why?"),
    *("sounds good, go ahead", "please continue", "that didn't work", "great, thank you", "keep going", "what's next?"),
)


def injected(memory: object, prompt: str) -> str:
    return " ".join(passages_for(memory._namespace, prompt, "new", 0, (), (), 600)[0].split())


def relevance(data: Path) -> None:
    """Right means that an evidence turn is among the passages. Unrelated prompts are other haystacks' questions."""
    sets, dice = {name: labelled(data, name) for name in BUDGETS}, random.Random(1)
    for name, haystacks in sets.items():
        others = [q.text for other in sets if other != name for haystack in sets[other] for q in haystack.questions]
        with stored(haystacks) as asked:
            fired = [(text, question) for memory, question in asked if (text := injected(memory, question.text))]
            right = mean(any(" ".join(e["text"].split())[:150] in text for e in q.evidence) for text, q in fired)
            pools = {
                "its set's other haystacks": lambda own: dice.choice([q.text for m, q in asked if m is not own]),
                "the other sets": lambda _, others=others: dice.choice(others),
                "contentless": lambda _: dice.choice(CONTENTLESS),
            }
            report(f"{name}: silent on its questions, %", 100 - 100 * len(fired) / len(asked), 50)
            report(f"{name}: wrong when it fires, %", 100 - 100 * right, 30)
            for label, pick in pools.items():
                prompts = islice(cycle(memory for memory, _ in asked), 800)
                report(f"{name}: fires on {label}, %", 100 * mean(bool(injected(m, pick(m))) for m in prompts), 5)


def speed(data: Path) -> None:
    turns, numbers = lines(data / "long-session.jsonl.xz"), count()

    def row(turn: dict) -> str:
        role, name = "assistant" if turn["role"] == "assistant" else "user", str(next(numbers))
        message = {
            "role": role,
            "id": name,
            "content": [{"type": "text", "text": turn["text"]}],
            "stop_reason": "end_turn",
        }
        known = {"type": role, "uuid": name, "sessionId": "s", "timestamp": turn["at"], "cwd": str(Path.cwd())}
        return json.dumps(known | {"message": message}) + "\n"

    def hook(event: str, **more: str) -> tuple[float, float]:
        given = json.dumps({"hook_event_name": event, "session_id": "s", "transcript_path": "t.jsonl"} | more)
        command = [FOLDMEM, "hook", "claude-code"]
        return seconds(lambda: subprocess.run(command, input=given.encode(), capture_output=True)), timed(BARE_PYTHON)

    def ratio(pairs: list[tuple[float, float]]) -> float:
        return median(own for own, _ in pairs) / median(bare for _, bare in pairs)

    with sandbox() as home, (home / "t.jsonl").open("w", buffering=1) as file:
        source = cycle(turns)
        while file.tell() < 50e6:
            file.write(row(next(source)))
        timed([FOLDMEM, "import", "t.jsonl"])
        pairs = [hook("Stop") for _ in range(41) if file.write(row(next(source)))]
        assert not (home / ".foldmem/hosts/claude-code.error").exists()
        report("turn-end hook, one new turn in 50 MB / python", ratio(pairs), 5)
    with sandbox(FOLDMEM_NAMESPACE="code") as home:
        fill(home, "code", (turn | {"session": f"s{n // 400}"} for n, turn in enumerate(islice(cycle(turns), 40_000))))
        pairs = [
            hook("UserPromptSubmit", prompt=text, session_id=f"p{n}") for n, text in enumerate(CODING_QUESTIONS * 4)
        ]
        report("prompt hook over 40,000 turns / python", ratio(pairs), 7)


if __name__ == "__main__":
    speed(Path(sys.argv[1]).resolve())
    relevance(Path(sys.argv[1]).resolve())
