"""Get the model's next reply: size the window for that model, and fold deeper whenever it is refused as too long."""

from collections.abc import Iterable
from functools import partial

from foldmem.agent import prompt
from foldmem.agent.client import ContextOverflow, Reply
from foldmem.agent.context import Context
from foldmem.agent.events import Emit, Requested, Retrying
from foldmem.agent.shared import SharedState
from foldmem.agent.summariser import Summariser
from foldmem.agent.tools import Tool
from foldmem.conversation.budgets import room_for_request
from foldmem.core.turns import Turn

UNKNOWN_CONTEXT_SIZE = 32_000  # If this is too much for the model, its provider's refusal makes the window shrink.


class Requester:
    """Sends one session's window to a model. `instructions` go into the system prompt."""

    def __init__(self, shared: SharedState, session: str, instructions: str, emit: Emit) -> None:
        self._shared = shared
        self._context = Context(shared.namespace, session, emit)
        self._build_frozen_prompt = partial(prompt.frozen_part, shared.workspace, instructions)
        self._emit = emit

    def recall_for(self, user_turn: Turn, *, record_use: bool) -> None:
        """Put what memory has for the user's turn into the requests that follow."""
        self._context.recall_for(user_turn, counted=record_use)

    async def ask(self, model: str, tools: Iterable[Tool], summariser: Summariser | None, *, force_fold: bool) -> Reply:
        """Return the reply of this model, or of a fallback. With `force_fold`, fold first even if the window fits."""
        self._context.use_model(model)
        full_budget = self._full_budget(model)
        definitions = [tool.definition for tool in tools]
        models = [model, *self._shared.settings.fallback_models]
        while True:
            budget = self._context.budget(model, full_budget)
            frozen_prompt = self._context.system_prompt(budget, self._build_frozen_prompt)
            request = await self._context.request(budget, frozen_prompt, definitions, summariser, fold=force_fold)
            self._emit(Requested(model=model, tokens=self._context.tokens, budget=budget))
            try:
                reply = await self._shared.client.ask(models, request, self._emit)
            except ContextOverflow as overflow:
                self._context.shrink(model, full_budget, overflow)  # It raises once the budget can shrink no more.
                self._emit(Retrying(reason="the request was too long, so folding deeper"))
            else:
                return reply._replace(message=self._context.with_estimate(reply.message, request))

    def _full_budget(self, model: str) -> int:
        """Return the `budget` setting, or else the model's context size less the tokens kept free for its reply."""
        settings = self._shared.settings
        context_size = self._shared.client.model(model).context_size or UNKNOWN_CONTEXT_SIZE
        return settings.budget or room_for_request(context_size, settings)
