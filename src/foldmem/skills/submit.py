"""Taking episodes' skills to the curator. Each episode is learned from once, by a model or else without one."""

from collections.abc import Callable, Sequence

from foldmem.core.errors import BadInput, FoldmemError
from foldmem.core.facts import Ticket
from foldmem.core.models import Model
from foldmem.facts import curator
from foldmem.skills import from_model
from foldmem.skills.episodes import Episode
from foldmem.skills.fix_filter import traps
from foldmem.skills.from_fix import lesson
from foldmem.skills.safety import doubt
from foldmem.store import records
from foldmem.store.open_namespace import OpenNamespace


class Writer:
    """A model that is asked about at most so many episodes, and about none once it cannot be reached."""

    def __init__(self, model: Model, most: int, warn: Callable[[str], object]) -> None:
        self._model, self._left, self._warn = model, most, warn

    def draft(self, episode: Episode) -> Ticket | None:
        if self._left <= 0 or not from_model.took_real_work(episode):
            return None
        self._left -= 1
        try:
            return from_model.draft(episode, self._model)
        except FoldmemError as error:
            self._left *= isinstance(error, BadInput)
            self._warn(f"the model wrote no skill: {error}")
            return None


def keep(namespace: OpenNamespace, found: Sequence[Episode], writer: Writer | None) -> list[Ticket]:
    """The tickets that are new."""

    def submitted(ticket: Ticket, episode: Episode) -> Ticket:
        if ticket.live and (reason := doubt(ticket, episode)):
            ticket = ticket._replace(status="blocked", reason=f"{reason}; {ticket.reason}")
        return curator.submit(namespace, ticket._replace(agent="foldmem"))

    drafts, plain = [], list[tuple[Ticket, Episode]]()
    for episode in reversed(found):
        lessons = [ticket for repair in traps(episode) if (ticket := lesson(episode, repair))]
        with namespace.read():
            drafted = records.find(namespace, Ticket, from_model.draft_id(episode))
            new = [ticket for ticket in lessons if not records.row_of(namespace, ticket.id)]
        if writer and not drafted and new == lessons and (drafted := writer.draft(episode)):
            drafts.append(submitted(drafted, episode))
        if not drafted or drafted.text == from_model.NOTHING:
            plain += [(ticket, episode) for ticket in new]
    # Twins merge into the first, and the shortest account of a trap is the clearest.
    return drafts + [submitted(*each) for each in sorted(plain, key=lambda each: len(each[0].text))]
