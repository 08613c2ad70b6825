"""Building each request that the agent sends to its model.

A request is the session's window, led by the system prompt and by what the model is told unasked. The brief changes
only when the window folds, because any change empties the provider's prompt cache.
"""

from collections.abc import Callable, Sequence

from pydantic_ai.tools import ToolDefinition

from foldmem.agent.client import ContextOverflow, CostCapReached, Request
from foldmem.agent.events import Emit, Folded, Warned
from foldmem.agent.summariser import Summariser, extend
from foldmem.agent.told import Told
from foldmem.conversation import budgets, windows
from foldmem.core.errors import FoldmemError
from foldmem.core.ids import parse_handle
from foldmem.core.limits import MIN_BUDGET
from foldmem.core.text import well_formed
from foldmem.core.tokens import Tokenizer
from foldmem.core.turns import Message, Turn
from foldmem.store.open_namespace import OpenNamespace
from foldmem.window.calibration import with_estimate
from foldmem.window.render import Window

SYSTEM_PROMPT_DIVISOR = 5  # It may take the budget divided by this.
SHARE_AFTER_OVERFLOW = 0.75  # Of the size of the request that was refused.


class Context:
    """What one run keeps from request to request: what the model is told, and each model's usable budget."""

    def __init__(self, namespace: OpenNamespace, session: str, emit: Emit) -> None:
        self.namespace = namespace
        self.session = session
        self.emit = emit
        self.tokens = 0  # Of the last request, by our estimate.
        self._tokenizer = Tokenizer()
        self._usable_shares: dict[str, float] = {}  # Of each model's budget, where it has refused a request.
        self._system_prompts: dict[int, str] = {}  # By budget.
        self._folded_turns: int | None = None  # None until the first request.
        self._told = Told(namespace, session)
        self._new_prompts: list[tuple[Turn, bool]] = []

    async def request(
        self, budget: int, frozen: str, tools: Sequence[ToolDefinition], summariser: Summariser | None, *, fold: bool
    ) -> Request:
        """Return the next request, within `budget` tokens. `frozen` is the system prompt.

        With `fold`, the window folds to half its size, whether or not a fold is due.
        """
        window = self._window(budget, frozen, tools)
        if fold:
            window = self._window(budget, frozen, tools, target=window.tokens // 2)
        folded_turns = _folded_turn_count(window)
        is_brief_stale = folded_turns != self._folded_turns
        if is_brief_stale:
            await self._refresh(window, budget, summariser)
        if is_brief_stale or self._new_prompts:
            while self._new_prompts:
                prompt, counted = self._new_prompts.pop(0)
                self._told.recall(prompt, folded_turns, self._bytes_in(budget), counted=counted)
            window = self._window(budget, frozen, tools)
        self.tokens = window.tokens

        # The window repeats the system text that we gave it. Its others, the pins and a summary, are added.
        others = [part.text for part in window.parts if part.role == "system" and not part.text.startswith(frozen)]
        changing = _paragraphs(*self._told.texts, *others)
        return Request(frozen, changing, window.parts, tools)

    def recall_for(self, prompt: Turn, *, counted: bool) -> None:
        """Have the next request bring what memory has for a prompt. If `counted`, its outcome counts for the skills."""
        self._new_prompts.append((prompt, counted))

    def system_prompt(self, budget: int, make: Callable[[int], str]) -> str:
        """Return the system prompt, which `make` writes within a number of bytes.

        It is made once for each budget, so that an edit to AGENTS.md during a run does not empty the provider's cache.
        """
        if budget not in self._system_prompts:
            max_bytes = self._bytes_in(budget // SYSTEM_PROMPT_DIVISOR)
            self._system_prompts[budget] = well_formed(make(max_bytes))
        return self._system_prompts[budget]

    def use_model(self, model: str) -> None:
        """Count tokens as this model does, from now on."""
        self._tokenizer = budgets.tokenizer_for(model)

    def budget(self, model: str, full: int) -> int:
        """Return how many tokens of a model's `full` budget a request may use."""
        return max(MIN_BUDGET, int(full * self._usable_share(model)))

    def with_estimate(self, reply: Message, request: Request) -> Message:
        """Return the reply with our count of its request. Beside the provider's count, it corrects later windows."""
        return with_estimate(reply, request.messages, _schemas(request.tools), self._tokenizer)

    def shrink(self, model: str, full: int, overflow: ContextOverflow) -> None:
        """Use less of a model's budget after it refused a request as too long. At the minimum, raise `overflow`."""
        budget = self.budget(model, full)
        if budget <= MIN_BUDGET:
            raise overflow
        self._usable_shares[model] = min(self.tokens, budget) * SHARE_AFTER_OVERFLOW / full

    def _usable_share(self, model: str) -> float:
        return self._usable_shares.get(model, 1)

    def _bytes_in(self, tokens: int) -> int:
        return int(tokens * self._tokenizer.prose_bytes_per_token)

    def _window(self, budget: int, frozen: str, tools: Sequence[ToolDefinition], target: int | None = None) -> Window:
        policy = budgets.policy_for(None, self.namespace.settings, budget, self._tokenizer)
        system = _paragraphs(frozen, *self._told.texts)
        schemas = _schemas(tools)
        arranged = windows.arrange(
            self.namespace, self.session, policy, system=system, tools=schemas, target=target, keep_recent=True
        )
        return arranged.window

    async def _refresh(self, window: Window, budget: int, summariser: Summariser | None) -> None:
        """Renew the brief and the summary. If the window has just folded, also announce that."""
        folded_turns = _folded_turn_count(window)
        if self._folded_turns is not None and folded_turns > self._folded_turns:
            self.emit(Folded(folds=window.folds, tokens=window.tokens))
        self._folded_turns = folded_turns
        self._told.renew_brief(self._bytes_in(budget))
        if summariser is None:
            return
        try:
            await extend(self.namespace, self.session, folded_turns, budget, summariser)
        except CostCapReached:
            raise
        except FoldmemError as error:  # The map has digests without it.
            self.emit(Warned(text=f"folded turns were not summarised: {error}"))


def _schemas(tools: Sequence[ToolDefinition]) -> list[object]:
    return [[tool.name, tool.description, tool.parameters_json_schema] for tool in tools]


def _folded_turn_count(window: Window) -> int:
    total = 0
    for handle in window.folds:
        span = parse_handle(handle)
        if span:
            _last_turn, turn_count = span
            total += turn_count
    return total


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(text for text in texts if text)
