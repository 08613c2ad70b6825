"""Building each request that the agent sends to its model.

A request is the session's window, led by the system prompt, a brief, a summary and skills. The brief and the summary
change only when the window folds, because any change empties the provider's prompt cache.
"""

from collections.abc import Awaitable, Callable, Sequence
from datetime import tzinfo

from pydantic_ai.tools import ToolDefinition

from foldmem.agent.client import ContextOverflow, CostCapReached, Request
from foldmem.agent.events import Emit, Folded, Warned
from foldmem.briefing.assemble import Briefing
from foldmem.conversation import budgets, windows
from foldmem.core.errors import FoldmemError
from foldmem.core.frames import frame, turn_label
from foldmem.core.ids import parse_handle
from foldmem.core.limits import MIN_BUDGET
from foldmem.core.text import truncate_to_bytes, well_formed
from foldmem.core.tokens import Tokenizer
from foldmem.core.turns import Message, Turn
from foldmem.messages.text import as_text
from foldmem.store import sessions, turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.window.calibration import with_estimate
from foldmem.window.clip import as_shown
from foldmem.window.render import Window

Summariser = Callable[[str, str], Awaitable[str]]  # Takes an instruction and a text, and returns a model's reply.

# Each of these may take the budget divided by its number.
SYSTEM_PROMPT_DIVISOR = 5
BRIEF_DIVISOR = 12
SKILLS_DIVISOR = 12
SUMMARY_DIVISOR = 16

MAX_SUMMARY_TOKENS = 1_500
BYTES_PER_WORD = 7
PIECE_BYTES = 24_000  # How much a summariser reads at once.
# The summariser reads each turn clipped to this many characters, and with its tool calls to this many bytes.
SUMMARISED_TURN_CHARS = 1_500
SUMMARISED_TURN_BYTES = 4_000

SHARE_AFTER_OVERFLOW = 0.75  # Of the size of the request that was refused.


class Context:
    """What one run keeps from request to request: its brief, summary and skills, and each model's usable budget."""

    def __init__(self, namespace: OpenNamespace, session: str, emit: Emit) -> None:
        self.namespace = namespace
        self.session = session
        self.emit = emit
        self.tokens = 0  # Of the last request, by our estimate.
        self._tokenizer = Tokenizer()
        self._usable_shares: dict[str, float] = {}  # Of each model's budget, where it has refused a request.
        self._system_prompts: dict[int, str] = {}  # By budget.
        self._folded_turns: int | None = None  # None until the first request.
        self._brief = ""
        self._summary = ""
        self._skills = ""

    async def request(
        self, budget: int, frozen: str, tools: Sequence[ToolDefinition], summariser: Summariser | None, *, fold: bool
    ) -> Request:
        """Return the next request, within `budget` tokens. `frozen` is the system prompt.

        With `fold`, the window folds to half the size of the last request, whether or not a fold is due.
        """
        target = self.tokens // 2 if fold and self.tokens else None
        window = self._window(budget, frozen, tools, target)
        if _folded_turn_count(window) != self._folded_turns:
            await self._refresh(window, budget, summariser)
            window = self._window(budget, frozen, tools)
        self.tokens = window.tokens

        # The window repeats the system text that we gave it. Its other system messages, such as the pins, are added.
        others = [part.text for part in window.parts if part.role == "system" and not part.text.startswith(frozen)]
        changing = _paragraphs(self._brief, self._summary, self._skills, *others)
        return Request(frozen, changing, window.parts, tools)

    def recall_skills(self, request: Turn, budget: int, *, counted: bool) -> None:
        """Choose the skills and earlier work that fit a request. If `counted`, its outcome counts for the skills.

        If none fits, those of an earlier request stay, so that the provider's cache stays too.
        """
        briefing = self._briefing(budget // SKILLS_DIVISOR)
        briefing.add_skills(request.text)
        briefing.add_work(request.text)
        self._skills = briefing.text or self._skills
        if counted:
            briefing.record_skills(request.number - 1, request.id)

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

    def _briefing(self, max_tokens: int) -> Briefing:
        return Briefing(self.namespace, self.session, self._bytes_in(max_tokens))

    def _bytes_in(self, tokens: int) -> int:
        return int(tokens * self._tokenizer.prose_bytes_per_token)

    def _window(self, budget: int, frozen: str, tools: Sequence[ToolDefinition], target: int | None = None) -> Window:
        policy = budgets.policy_for(None, self.namespace.settings, budget, self._tokenizer)
        system = _paragraphs(frozen, self._brief, self._summary, self._skills)
        schemas = _schemas(tools)
        arranged = windows.arrange(
            self.namespace, self.session, policy, system=system, tools=schemas, target=target, keep_recent=True
        )
        return arranged.window

    async def _refresh(self, window: Window, budget: int, summariser: Summariser | None) -> None:
        """Renew the brief. If the window has just folded, also announce that and bring the summary up to date."""
        folded_turns = _folded_turn_count(window)
        if self._folded_turns is not None and folded_turns > self._folded_turns:
            self.emit(Folded(folds=window.folds, tokens=window.tokens))
            if summariser:
                await self._extend_summary(summariser, self._turns_between(self._folded_turns, folded_turns), budget)
            else:
                self._summary = ""
        briefing = self._briefing(budget // BRIEF_DIVISOR)
        briefing.add_brief(without_sections=["pins"])  # The window has them.
        self._brief = briefing.text
        self._folded_turns = folded_turns

    def _turns_between(self, start: int, stop: int) -> list[Turn]:
        """Return the session's turns after the first `start`, up to and including turn number `stop`."""
        with self.namespace.read():
            last = sessions.get(self.namespace, self.session).position
            rows = turns.path(self.namespace, last, start)
            return turns.load(self.namespace, rows[: stop - start])

    async def _extend_summary(self, summariser: Summariser, folded: Sequence[Turn], budget: int) -> None:
        """Have a model add these turns to the summary. A failure is only a warning, since the map has digests."""
        max_bytes = self._bytes_in(min(budget // SUMMARY_DIVISOR, MAX_SUMMARY_TOKENS))
        max_words = max_bytes // BYTES_PER_WORD
        task = f"Update the summary with these turns, in at most {max_words} words: what was asked, done and decided."
        summary = self._summary
        try:
            for piece in _pieces(folded, self.namespace.settings.zone):
                reply = await summariser(task, f"{summary}\n{piece}")
                summary = frame("a model's summary of folded turns", truncate_to_bytes(reply, max_bytes))
        except CostCapReached:
            raise
        except FoldmemError as error:
            self.emit(Warned(text=f"folded turns were not summarised: {error}"))
        self._summary = summary


def _schemas(tools: Sequence[ToolDefinition]) -> list[object]:
    return [[tool.name, tool.description, tool.parameters_json_schema] for tool in tools]


def _pieces(folded: Sequence[Turn], zone: tzinfo) -> list[str]:
    """Return the turns as text, in pieces that a summariser can read at once."""
    pieces = [""]
    for turn in folded:
        text = as_text(as_shown(turn, SUMMARISED_TURN_CHARS))
        framed = frame(turn_label(turn, zone), truncate_to_bytes(text, SUMMARISED_TURN_BYTES))
        if len(pieces[-1]) + len(framed) > PIECE_BYTES:
            pieces.append("")
        pieces[-1] += f"{framed}\n"
    return pieces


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
