"""Ask a model for things beside the conversation: summaries, the curator's second opinions, and skills."""

import asyncio
from functools import partial

from foldmem.agent.client import ModelClient, Request
from foldmem.agent.events import Emit, Event, Spent, Warned
from foldmem.agent.shared import SharedState
from foldmem.agent.summariser import Summariser
from foldmem.core.errors import FoldmemError
from foldmem.core.models import Model
from foldmem.core.turns import Message
from foldmem.machine.settings import Settings
from foldmem.skills.learn import learn
from foldmem.skills.submit import SkillWriter

MAX_SKILLS_WRITTEN = 1  # How many skills a model is asked to write after one run.


class SideTasks:
    """The side tasks of one run. Create this on the run's event loop.

    `summariser` is None unless the `summary_model` setting is set, and `second_opinion` unless `curator_model` is.
    `second_opinion` blocks until that loop has its answer, so call it only from another thread.
    """

    def __init__(self, shared: SharedState, emit: Emit) -> None:
        self._shared = shared
        self._emit = emit
        self._loop = asyncio.get_running_loop()

        self.summariser: Summariser | None = None
        if shared.settings.summary_model:
            self.summariser = partial(_ask, shared.client, shared.settings.summary_model, emit)
        self.second_opinion: Model | None = None
        if shared.settings.curator_model:
            self.second_opinion = self._ask_for_second_opinion

    async def learn(self, session: str) -> None:
        """Learn skills from the session. A failure is only a warning, since the run's result stands without them."""
        writer = None
        if self._shared.settings.curator_model:
            writer = SkillWriter(self._ask_curator_model, MAX_SKILLS_WRITTEN, self._warn)
        try:
            await asyncio.to_thread(learn, self._shared.namespace, session, writer, after_run=True)
        except FoldmemError as error:
            self._warn(f"nothing was learned from this run: {error}")

    def _ask_for_second_opinion(self, task: str, text: str) -> str:
        """Return the model's answer, or "" if it fails. The curator then goes by its own rules."""
        try:
            return self._ask_curator_model(task, text)
        except FoldmemError as error:
            self._warn(f"there was no second opinion: {error}")
            return ""

    def _ask_curator_model(self, task: str, text: str) -> str:
        """From a worker thread, make the request on the run's event loop and wait for the answer."""
        model = self._shared.settings.curator_model or ""
        asking = _ask(self._shared.client, model, self._emit, task, text)
        return asyncio.run_coroutine_threadsafe(asking, self._loop).result()

    def _warn(self, text: str) -> None:
        self._loop.call_soon_threadsafe(self._emit, Warned(text=text))


def as_function(name: str, settings: Settings) -> Model:
    """Return the named model as a plain function from a task and a text to an answer, for use outside a run."""
    client = ModelClient(settings, max_cost_usd=None)
    client.model(name)  # Raises now if its key is missing.

    async def ask_and_close(task: str, text: str) -> str:
        try:
            return await _ask(client, name, lambda event: None, task, text)
        finally:
            await client.close()

    return lambda task, text: asyncio.run(ask_and_close(task, text))


async def _ask(client: ModelClient, model: str, emit: Emit, task: str, text: str) -> str:
    """Return the model's answer to a task about a text. Only its cost is emitted: it is no part of the conversation."""

    def emit_cost(event: Event) -> None:
        if isinstance(event, Spent):
            emit(event)

    request = Request(frozen=task, changing="", messages=[Message("user", text)])
    reply = await client.ask([model], request, emit_cost)
    return reply.message.text
