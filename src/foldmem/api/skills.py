"""The skill bank."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from foldmem.api.base import Opened, Path
from foldmem.core.errors import NotFound
from foldmem.core.models import Model
from foldmem.core.progress import Progress
from foldmem.core.records import Pack

if TYPE_CHECKING:
    from foldmem.core.facts import Ticket
    from foldmem.core.skills import Skill
    from foldmem.skills.export import Exported


class Skills(Opened):
    def skills(self, *, retired: bool = False) -> "list[Skill]":
        """Those in use in this namespace and in `user`, oldest first, and with `retired` the others too."""
        from foldmem.skills import bank as skills

        with self._namespace.read():
            return [skill for skill in skills.listing(self._namespace) if retired or not skill.retired]

    def skill(self, skill_id: str) -> "Skill":
        """Or the twin that it was merged into, when two stores met."""
        from foldmem.skills import bank as skills

        with self._namespace.read():
            found = skills.find(self._namespace, skill_id)
        if not found:
            raise NotFound(f"there is no skill {skill_id} in namespace {self.namespace}. See: foldmem skills list")
        return found

    def skills_for(self, task: str, budget: int | None = None) -> Pack:
        """The few that fit a task, for a model to read. This does not count as a use."""
        from foldmem.skills import bank as skills
        from foldmem.store import injections

        with self._namespace.read():
            tokens = self._namespace.settings.skill_budget if budget is None else budget
            return skills.for_task(self._namespace, task, tokens, injections.muted(self._namespace))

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
            heads = sessions.listing(self._namespace) if session is None else [sessions.get(self._namespace, session)]
        writer, tickets = submit.Writer(model, limit, warn) if model else None, []
        for done, head in enumerate(heads, 1):
            tickets += learn.learn(self._namespace, head.info.name, writer)
            if progress:
                progress(done, len(heads))
        return tickets

    def retire_skill(self, skill_id: str, retired: bool = True) -> "Skill":
        """Stop giving it to tasks, or start again. It is not learned anew."""
        from foldmem.store import operations, skills

        with self._namespace.write():
            operations.record(self._namespace, skills.RETIRE if retired else skills.RESTORE, self.skill(skill_id).id)
        return self.skill(skill_id)

    def export_skills(self, folder: Path) -> "Exported":
        """Write each skill in use as `folder/NAME/SKILL.md`."""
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
