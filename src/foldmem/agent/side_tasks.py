"""Small jobs beside the conversation: summaries, second opinions and skills. Each uses a model only if one is set."""

import asyncio
from functools import partial

from foldmem.agent.client import Asker, Request
from foldmem.agent.context import Summariser
from foldmem.agent.events import Emit, Spent, Warned
from foldmem.agent.shared import Crew
from foldmem.core.errors import FoldmemError
from foldmem.core.models import Model
from foldmem.core.turns import Message
from foldmem.machine.settings import Settings
from foldmem.skills.learn import learn
from foldmem.skills.submit import Writer


class Aides:
    def __init__(self, crew: Crew, emit: Emit) -> None:
        self._crew, self._emit, self._loop = crew, emit, asyncio.get_running_loop()
        summary_model = crew.settings.summary_model
        self.summariser: Summariser | None = (
            partial(_answer, crew.asker, summary_model, emit) if summary_model else None
        )
        self.second_opinion: Model | None = self._opinion if crew.settings.curator_model else None

    async def learn(self, session: str) -> None:
        """A run's result stands, whatever becomes of this."""
        namespace, settings = self._crew.namespace, self._crew.settings
        writer = Writer(self._curator, 1, self._warn) if settings.curator_model else None
        try:
            await asyncio.to_thread(learn, namespace, session, writer, after_run=True)
        except FoldmemError as error:
            self._warn(f"nothing was learned from this run: {error}")

    def _opinion(self, task: str, text: str) -> str:
        """With no answer, the curator goes by its own rules."""
        try:
            return self._curator(task, text)
        except FoldmemError as error:
            self._warn(f"there was no second opinion: {error}")
            return ""

    def _curator(self, task: str, text: str) -> str:
        """For work that runs in a thread."""
        asking = _answer(self._crew.asker, self._crew.settings.curator_model or "", self._emit, task, text)
        return asyncio.run_coroutine_threadsafe(asking, self._loop).result()

    def _warn(self, text: str) -> None:
        self._loop.call_soon_threadsafe(self._emit, Warned(text=text))


def as_function(name: str, settings: Settings) -> Model:
    """For use outside a run."""
    asker = Asker(settings, None)
    asker.model(name)

    async def once(task: str, text: str) -> str:
        try:
            return await _answer(asker, name, lambda _: None, task, text)
        finally:
            await asker.close()

    return lambda task, text: asyncio.run(once(task, text))


async def _answer(asker: Asker, model: str, emit: Emit, task: str, text: str) -> str:
    request = Request(task, "", [Message("user", text)])
    return (
        await asker.ask([model], request, lambda event: emit(event) if isinstance(event, Spent) else None)
    ).message.text
