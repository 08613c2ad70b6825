"""Skills: what worked once, kept for the next time. Each is stored as a fact of the kind `skill`."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from foldmem.core.facts import Trust
from foldmem.core.text import one_line


class Skill(NamedTuple):
    id: str
    text: str
    at: datetime
    trust: Trust
    evidence: tuple[str, ...]  # Handles of its source turns.
    uses: int = 0
    successes: int = 0  # Of the work that it was given to. Other uses left no evidence either way.
    failures: int = 0
    retired: str | None = None  # Why it is no longer given.

    @property
    def title(self) -> str:
        """When it applies."""
        return one_line(self.text.partition("\n")[0].removeprefix("When: "), 300)


def skill_text(when: str, steps: Sequence[str], trap: str) -> str:
    numbered = (f"{number}. " + step.replace("\n", "\n   ") for number, step in enumerate(steps, 1))
    return "\n".join([f"When: {when}", *numbered, *[f"Trap: {trap}"] * bool(trap)])
