"""What the agent's model is told unasked: the brief, and what memory has for each of the user's prompts."""

from foldmem.briefing import master_lines
from foldmem.briefing.assemble import Briefing
from foldmem.core.records import Injection
from foldmem.core.text import utf8_size
from foldmem.core.times import now
from foldmem.core.turns import Turn
from foldmem.facts import queries
from foldmem.store.open_namespace import OpenNamespace

# Each of these may take the window's room divided by its number.
BRIEF_DIVISOR = 12
MASTER_DIVISOR = 4  # On top of the brief's.
RECALL_DIVISOR = 12


class Told:
    """The briefings that stand in one session's system prompt. Any change to them empties the provider's cache."""

    def __init__(self, namespace: OpenNamespace, session: str) -> None:
        self._namespace = namespace
        self._session = session
        self._brief: list[Injection] = []
        self._recalled: list[Injection] = []  # Oldest first.

    @property
    def texts(self) -> list[str]:
        """The brief, and then what prompts have brought."""
        return [injection.text for injection in [*self._brief, *self._recalled]]

    def renew_brief(self, window_bytes: int) -> None:
        """Make the brief afresh, for a window that has room for this many bytes."""
        with self._namespace.read():
            masters = master_lines.whole(queries.with_user(self._namespace))
        master_bytes = min(sum(utf8_size(master.text) for master in masters), window_bytes // MASTER_DIVISOR)
        briefing = Briefing(self._namespace, self._session, window_bytes // BRIEF_DIVISOR + master_bytes)
        briefing.add_brief(without_sections=["pins"])  # The window has them.
        self._brief = _injections(briefing)

    def recall(self, prompt: Turn, folded_turns: int, window_bytes: int, *, counted: bool) -> None:
        """Add the facts, skills, work and passages that a prompt calls for, and that the model lacks.

        What earlier prompts brought stays while there is room. If `counted`, the outcome counts for the skills.
        """
        max_bytes = window_bytes // RECALL_DIVISOR
        # A skill is chosen again, so that its use for this prompt is counted.
        known = [injection for injection in [*self._brief, *self._recalled] if injection.kind != "skills"]
        briefing = Briefing(self._namespace, self._session, max_bytes, known)
        briefing.add_facts(prompt.text)
        briefing.add_skills(prompt.text)
        briefing.add_recall(prompt.text, folded_turns)
        if counted:
            briefing.record_skills(prompt.number - 1, prompt.id)

        for injection in _injections(briefing):
            if injection.text not in self.texts:
                if injection.kind == "skills":
                    self._recalled = [earlier for earlier in self._recalled if earlier.kind != "skills"]
                self._recalled.append(injection)
        while sum(utf8_size(injection.text) for injection in self._recalled) > max_bytes:
            del self._recalled[0]


def _injections(briefing: Briefing) -> list[Injection]:
    found = []
    for kind, part in briefing.parts.items():
        found.append(Injection("foldmem", briefing.session, kind, now(), 0, part.reasons, part.text))
    return found
