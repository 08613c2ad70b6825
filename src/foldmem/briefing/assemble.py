"""Assembling what a model is told without asking, part by part, within one limit of size.

The caller knows what has just happened, and so chooses the parts:

    briefing = Briefing(namespace, session, max_bytes=8_000)
    briefing.add_brief()
    briefing.add_skills(prompt)
    send(briefing.text)

Each part's code is imported when it is first needed, because hooks run this on every prompt.
"""

from collections.abc import Callable, Collection, Sequence
from math import ceil

from foldmem.briefing.part import Part
from foldmem.core.records import Injection
from foldmem.core.text import utf8_size
from foldmem.core.times import now
from foldmem.core.tokens import BYTES_PER_TOKEN
from foldmem.skills import bank
from foldmem.store import injections, work_history
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.skills import record_uses

PASSAGE_TOKENS_BESIDE_WORK = 110


class Briefing:
    """The parts that one session's model is about to be told.

    Each `add_` method fills some of the room that is left, and leaves out what the user has muted. Adding records
    nothing, so a briefing can be thrown away. Call `record` once it has been delivered.
    """

    def __init__(
        self, namespace: OpenNamespace, session: str, max_bytes: int, earlier: Sequence[Injection] = ()
    ) -> None:
        """Start an empty briefing. `earlier` is what the session was told before, oldest first."""
        self.namespace = namespace
        self.session = session
        self.max_bytes = max_bytes
        self.parts: dict[str, Part] = {}  # By kind, in the order in which they were added.
        self._still_in_context = _since_last_recovery(earlier)
        with namespace.read():
            self._muted = injections.muted(namespace)

    @property
    def text(self) -> str:
        """The text of all the parts."""
        return "\n".join(part.text for part in self.parts.values() if part.text)

    def add_brief(self, without_sections: Collection[str] = ()) -> None:
        """Add the brief that a session reads at its start, unless the model has the very same one."""
        from foldmem.briefing.brief import brief_part

        part = brief_part(self.namespace, self.session, self._bytes_left(), self._muted, without_sections)
        if all(injection.text != part.text for injection in self._still_in_context):
            self.parts["brief"] = part  # Even an empty one, so that the record shows that the session was briefed.

    def add_handoff(self, host: str) -> None:
        """Add the unfinished work that the user handed over, if any waits for a session in this host."""
        from foldmem.briefing.handoff import handoff_part

        max_bytes = self._bytes_left() * 2 // 3  # The rest is for the brief.
        self._add("handoff", handoff_part(self.namespace, host, max_bytes, self._muted))

    def add_recovery(self, pins_fit: Callable[[Sequence[str]], bool] = lambda texts: True) -> None:
        """Add what the model needs after a compaction has taken the conversation out of its context.

        Pins come whole, even past `max_bytes`. The longest are left out until `pins_fit` accepts the others.
        """
        from foldmem.briefing.recovery import recovery_part

        part = recovery_part(self.namespace, self.session, self._bytes_left(), self._muted, pins_fit)
        self._add("recovery", part)

    def add_skills(self, prompt: str) -> None:
        """Add the skills that fit a prompt, and that the model does not have yet."""
        budget = min(self.namespace.settings.skill_budget, self._tokens_left())
        with self.namespace.read():
            pack = bank.for_task(self.namespace, prompt, budget, self._known_ids() | self._muted)
        reasons = dict.fromkeys(pack.ids, "the prompt is like the task that it was learned in")
        self._add("skills", Part(pack.text, reasons))

    def add_facts(self, prompt: str) -> None:
        """Add the facts that bear on a prompt, and that the model does not have yet."""
        from foldmem.briefing.fact_lines import facts_part

        with self.namespace.read():
            part = facts_part(self.namespace, prompt, self.session, self._known_ids() | self._muted, self._bytes_left())
        self._add("facts", part)

    def add_work(self, prompt: str) -> bool:
        """Add the command, the fix and the earlier work that a prompt calls for, if it calls for any.

        Return whether passages may still add something. They are all that there is of talk without tool calls.
        """
        budget = self._prompt_tokens_left()
        with self.namespace.read():
            if budget <= 0 or not work_history.has_calls(self.namespace):
                return True
        from foldmem.briefing.prompt_work import work_for

        told = [injection for injection in self._still_in_context if injection.kind == "work"]
        work = work_for(self.namespace, prompt, self.session, told, self._muted, budget * BYTES_PER_TOKEN)
        self._add("work", work.part)
        return work.needs_passages

    def add_recall(self, prompt: str, compacted_turns: int) -> None:
        """Add the work and the passages that bear on a prompt. The model has lost its first `compacted_turns`."""
        needs_passages = self.add_work(prompt)
        budget = self._prompt_tokens_left()
        if budget <= 0 or not needs_passages:
            return
        from foldmem.briefing.prompt_recall import passages_for

        known = self._known_ids()
        has_work = "work" in self.parts  # That has said what the calls did.
        if has_work:
            budget = min(budget, PASSAGE_TOKENS_BESIDE_WORK)
        part = passages_for(self.namespace, prompt, self.session, compacted_turns, known, self._muted, budget, has_work)
        self._add("recall", part)

    def add_rule_hint(self, prompt: str) -> None:
        """Ask the model to remember a rule that the prompt seems to state. This is asked once in a session."""
        if any(injection.kind == "hint" for injection in self._still_in_context) or self.namespace.db.read_only:
            return
        from foldmem.facts.stated_rules import remember_hint

        self._add("hint", Part(remember_hint(prompt), {}))

    def record(self, host: str, host_session: str, turn_count: int) -> None:
        """Log the parts for `foldmem why`, note the skills as given, and use up the handoff.

        `host_session` is the host's name for the session, and `turn_count` is how many turns it has.
        """
        with self.namespace.write():
            at = now()
            for kind, part in self.parts.items():
                injections.add(
                    self.namespace, Injection(host, host_session, kind, at, turn_count, part.reasons, part.text)
                )
            self.record_skills(turn_count)
            if "handoff" in self.parts:
                from foldmem.store import handoffs

                handoffs.remove(self.namespace)

    def record_skills(self, turn_count: int, request_id: str | None = None) -> None:
        """Note that the skills were given for the request after this many turns, so that their outcome is counted."""
        if "skills" in self.parts:
            with self.namespace.write():
                record_uses(self.namespace, self.parts["skills"].reasons, self.session, turn_count, request_id)

    def _add(self, kind: str, part: Part) -> None:
        if part.text:
            self.parts[kind] = part

    def _bytes_left(self) -> int:
        return self.max_bytes - utf8_size(self.text)

    def _tokens_left(self) -> int:
        return self._bytes_left() // BYTES_PER_TOKEN

    def _prompt_tokens_left(self) -> int:
        """Return what is left of the `prompt_budget` setting, which work and passages share."""
        used = utf8_size(self.parts["work"].text) if "work" in self.parts else 0
        return min(self.namespace.settings.prompt_budget - ceil(used / BYTES_PER_TOKEN), self._tokens_left())

    def _known_ids(self) -> set[str]:
        """Return the ids of the items that the model has already, or will have from this briefing."""
        ids: set[str] = set()
        for injection in self._still_in_context:
            ids.update(injection.reasons)
        for part in self.parts.values():
            ids.update(part.reasons)
        return ids


def _since_last_recovery(earlier: Sequence[Injection]) -> Sequence[Injection]:
    """Return the last recovery and what followed it. A compaction took whatever came before out of the context."""
    for index in reversed(range(len(earlier))):
        if earlier[index].kind == "recovery":
            return earlier[index:]
    return earlier
