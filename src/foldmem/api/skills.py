"""The methods of `Memory` for skills: ways of doing a task that worked, kept for the next time."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from foldmem.api.base import MemoryBase, Path
from foldmem.core.errors import NotFound
from foldmem.core.models import Model
from foldmem.core.progress import Progress
from foldmem.core.records import Pack

if TYPE_CHECKING:
    from foldmem.core.facts import Ticket
    from foldmem.core.skills import Skill
    from foldmem.skills.export import Exported


class SkillMethods(MemoryBase):
    """Learning skills from sessions, choosing them for a task, and managing them."""

    def skills(self, *, retired: bool = False) -> "list[Skill]":
        """Return the skills in use here and in `user`, oldest first. With `retired`, return the others too."""
        from foldmem.skills import bank

        with self._namespace.read():
            return [skill for skill in bank.listing(self._namespace) if retired or not skill.retired]

    def skill(self, skill_id: str) -> "Skill":
        """Return the skill with this id. If a sync merged it into a duplicate, return that one."""
        from foldmem.skills import bank

        with self._namespace.read():
            found = bank.find(self._namespace, self._whole_id(skill_id))
        if not found:
            raise NotFound(f"there is no skill {skill_id} in namespace {self.namespace}. See: foldmem skills list")
        return found

    def skills_for(self, task: str, budget: int | None = None) -> Pack:
        """Return the few skills that fit a task, as text for a model. This does not count as using them."""
        from foldmem.skills import bank
        from foldmem.store import injections

        if budget is None:
            budget = self._namespace.settings.skill_budget
        with self._namespace.read():
            return bank.for_task(self._namespace, task, budget, injections.muted(self._namespace))

    def learn(
        self,
        session: str | None = None,
        *,
        model: Model | None = None,
        limit: int = 50,
        progress: Progress | None = None,
        warn: Callable[[str], object] = lambda _: None,
    ) -> "list[Ticket]":
        """Find the skills in one session or in all, and return the new tickets.

        `model` is asked about at most `limit` pieces of work, the latest first. `warn` is told when it fails.
        """
        from foldmem.skills import learn, submit
        from foldmem.store import sessions

        with self._namespace.read():
            chosen = sessions.listing(self._namespace) if session is None else [sessions.get(self._namespace, session)]
        writer = submit.SkillWriter(model, limit, warn) if model else None
        tickets = []
        for done, each in enumerate(chosen, 1):
            tickets += learn.learn(self._namespace, each.info.name, writer)
            if progress:
                progress(done, len(chosen))
        return tickets

    def retire_skill(self, skill_id: str, retired: bool = True) -> "Skill":
        """Stop giving a skill to tasks, or with `retired=False` start again. A retired one is not learned anew."""
        from foldmem.store import operations, skills

        change = skills.RETIRE if retired else skills.RESTORE
        with self._namespace.write():
            operations.record(self._namespace, change, self.skill(skill_id).id)
        return self.skill(skill_id)

    def export_skills(self, folder: Path) -> "Exported":
        """Write each skill in use as `folder/NAME/SKILL.md`, the form that hosts load, and report the files."""
        import pathlib

        from foldmem.skills import export
        from foldmem.store import known_copies, records

        with self._namespace.read():
            known = {fact.id for fact in records.skills(self._namespace)}
        exported = export.export(self.skills(), known, pathlib.Path(folder))
        if exported.files and not self._namespace.db.read_only:
            with self._namespace.write():
                known_copies.add(self._namespace, os.fspath(folder))
        return exported
