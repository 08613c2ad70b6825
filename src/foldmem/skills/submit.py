"""Submitting the skills of episodes to the curator. Each episode is learned from once, with a model or without."""

from collections.abc import Callable, Sequence

from foldmem.core.errors import BadInput, FoldmemError
from foldmem.core.facts import Ticket
from foldmem.core.models import Model
from foldmem.facts import curator
from foldmem.skills import from_model
from foldmem.skills.episodes import Episode
from foldmem.skills.fix_filter import useful_fixes
from foldmem.skills.from_fix import skill_from_fix
from foldmem.skills.safety import reason_for_review
from foldmem.store import records
from foldmem.store.open_namespace import OpenNamespace


class SkillWriter:
    """A model that writes skills. It is asked at most `limit` times, and never again once it cannot be reached."""

    def __init__(self, model: Model, limit: int, warn: Callable[[str], object]) -> None:
        self._model = model
        self._calls_left = limit
        self._warn = warn

    def draft(self, episode: Episode) -> Ticket | None:
        """Return the model's ticket for the episode, or None if it was not asked or gave no usable answer."""
        if self._calls_left <= 0 or not from_model.is_worth_asking(episode):
            return None
        self._calls_left -= 1
        try:
            return from_model.draft(episode, self._model)
        except FoldmemError as error:
            if not isinstance(error, BadInput):  # After a malformed answer, the next may still be good.
                self._calls_left = 0
            self._warn(f"the model wrote no skill: {error}")
            return None


def submit_skills(namespace: OpenNamespace, episodes: Sequence[Episode], writer: SkillWriter | None) -> list[Ticket]:
    """Submit the skills of these episodes that have not been submitted before, and return their tickets.

    The `writer` is asked about the latest episodes first. Where it writes no skill, the episode's fixes are used.
    """
    submitted = []
    from_fixes: list[tuple[Ticket, Episode]] = []
    for episode in reversed(episodes):
        tickets = _tickets_for_fixes(episode)
        with namespace.read():
            draft = records.find(namespace, Ticket, from_model.draft_id(episode))
            new_tickets = [ticket for ticket in tickets if not records.row_of(namespace, ticket.id)]
        was_learned_from = draft is not None or new_tickets != tickets
        if writer and not was_learned_from:
            draft = writer.draft(episode)
            if draft:
                submitted.append(_submit(namespace, draft, episode))
        if not draft or draft.text == from_model.NO_SKILL:
            from_fixes += [(ticket, episode) for ticket in new_tickets]

    # Duplicates are merged into the first, and the shortest account of a pitfall is the clearest.
    from_fixes.sort(key=lambda pair: len(pair[0].text))
    for ticket, episode in from_fixes:
        submitted.append(_submit(namespace, ticket, episode))
    return submitted


def _tickets_for_fixes(episode: Episode) -> list[Ticket]:
    tickets = []
    for fix in useful_fixes(episode):
        if ticket := skill_from_fix(episode, fix):
            tickets.append(ticket)
    return tickets


def _submit(namespace: OpenNamespace, ticket: Ticket, episode: Episode) -> Ticket:
    """Give the ticket to the curator, marked as blocked if a person should read it first."""
    if ticket.live and (reason := reason_for_review(ticket, episode)):
        ticket = ticket._replace(status="blocked", reason=f"{reason}; {ticket.reason}")
    return curator.submit(namespace, ticket._replace(agent="foldmem"))
