"""Skills: ways of working that succeeded once and are kept for the next time."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from foldmem.core.facts import Trust
from foldmem.core.text import one_line

_TITLE_BYTES = 300


class Skill(NamedTuple):
    """A learned way to do something, with a record of how well it has worked.

    Attributes:
        id: The id of the fact that it is stored as, whose kind is `skill`.
        text: When it applies, its numbered steps, and any pitfall.
        trust: Whose words support it. See `Fact`.
        evidence: The handles of the turns that it was learned from.
        uses: How many times it was given to an agent.
        successes: In how many of those the work succeeded.
        failures: In how many the work failed. The remaining uses left no evidence either way.
        retired: Why it is no longer given to agents, or None if it still is.
    """

    id: str
    text: str
    at: datetime
    trust: Trust
    evidence: tuple[str, ...]
    uses: int = 0
    successes: int = 0
    failures: int = 0
    retired: str | None = None

    @property
    def title(self) -> str:
        """One line that says when the skill applies."""
        first_line = self.text.partition("\n")[0]
        return one_line(first_line.removeprefix("When: "), _TITLE_BYTES)


def skill_text(when: str, steps: Sequence[str], pitfall: str) -> str:
    """Return a skill's text: when it applies, its numbered steps, and the pitfall unless that is empty."""
    lines = [f"When: {when}"]
    for number, step in enumerate(steps, 1):
        indented = step.replace("\n", "\n   ")
        lines.append(f"{number}. {indented}")
    if pitfall:
        lines.append(f"Trap: {pitfall}")
    return "\n".join(lines)
