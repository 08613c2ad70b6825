"""What goes into each request: the session's window, and beside it a brief and a summary that change only at a fold."""

from collections.abc import Awaitable, Callable, Sequence

from pydantic_ai.tools import ToolDefinition

from foldmem.agent.client import OverCap, Overflow, Request
from foldmem.agent.events import Emit, Folded, Warned
from foldmem.briefing.brief import brief
from foldmem.conversation import budgets, windows
from foldmem.core.errors import FoldmemError
from foldmem.core.frames import frame, origin
from foldmem.core.ids import span_of
from foldmem.core.limits import LEAST_BUDGET
from foldmem.core.text import head, well_formed
from foldmem.core.tokens import BYTES_PER_TOKEN
from foldmem.core.turns import Turn
from foldmem.messages.text import as_text
from foldmem.skills import bank
from foldmem.store import injections, sessions, turns
from foldmem.store.open_namespace import OpenNamespace
from foldmem.store.skills import record_uses
from foldmem.window.clip import shown
from foldmem.window.render import Window

Summariser = Callable[[str, str], Awaitable[str]]

SUMMARY_SHARE, BRIEF_SHARE, SKILL_SHARE = 16, 12, 12
PIECE_BYTES = 24_000  # What a summariser reads at once.


class Context:
    def __init__(self, namespace: OpenNamespace, session: str, emit: Emit) -> None:
        self.namespace, self.session, self.settings, self.emit = namespace, session, namespace.settings, emit
        self.tokens = 0  # Of the last request, by our estimate.
        self.shares: dict[str, float] = {}  # By model: how much of its budget we have learned to use.
        self._frozen: dict[int, str] = {}
        self._cut: int | None = None
        self._brief = self._summary = self._skills = ""

    async def request(
        self, budget: int, frozen: str, tools: Sequence[ToolDefinition], summariser: Summariser | None, *, fold: bool
    ) -> Request:
        """With `fold`, it folds to half its size, whether or not that is due."""
        schemas = [[tool.name, tool.description, tool.parameters_json_schema] for tool in tools]
        policy = budgets.policy_for(None, self.settings, budget)

        def take(target: int | None = None) -> Window:
            system = "\n\n".join(filter(None, [frozen, self._brief, self._summary, self._skills]))
            return windows.window(
                self.namespace, self.session, policy, system=system, tools=schemas, target=target, keep_recent=True
            )

        window = take(self.tokens // 2 if fold and self.tokens else None)
        if (cut := _covered(window)) != self._cut:
            if self._cut is not None and cut > self._cut:
                self.emit(Folded(folds=window.folds, tokens=window.tokens))
                self._summary = await self._summarised(summariser, self._cut, cut, budget) if summariser else ""
            self._brief, self._cut = self._briefed(budget), cut
            window = take()
        self.tokens = window.tokens
        # The first is the system prompt as we gave it. The pins follow.
        rest = [part.text for part in window.parts if part.role == "system" and not part.text.startswith(frozen)]
        changing = "\n\n".join(filter(None, [self._brief, self._summary, self._skills, *rest]))
        return Request(frozen, changing, window.parts, tools)

    def recall_skills(self, request: Turn, budget: int, *, counted: bool) -> None:
        """Those of an earlier request stay until others fit, since any change empties the provider's cache."""
        with self.namespace.read():
            size = min(self.settings.skill_budget, budget // SKILL_SHARE)
            pack = bank.for_task(self.namespace, request.text, size, injections.muted(self.namespace))
        self._skills = pack.text or self._skills
        if pack.ids and counted:
            with self.namespace.write():
                record_uses(self.namespace, pack.ids, self.session, request.number - 1, request.id)

    def frozen(self, budget: int, make: Callable[[int], str]) -> str:
        """Made once for each budget, so that an edit to AGENTS.md mid-session does not empty the provider's cache."""
        if budget not in self._frozen:
            self._frozen[budget] = well_formed(make(budget * BYTES_PER_TOKEN // 5))
        return self._frozen[budget]

    def budget(self, model: str, full: int) -> int:
        return max(LEAST_BUDGET, int(full * self.shares.get(model, 1)))

    def correct(self, model: str, full: int, reported: int) -> None:
        """If the provider counts more tokens than we estimate, use less of the budget: in tenths, to keep caches."""
        if reported > self.tokens > full // 4:
            self.shares[model] = min(self.shares.get(model, 1), max(0.5, round(self.tokens / reported, 1)))

    def shrink(self, model: str, full: int, overflow: Overflow) -> None:
        if self.budget(model, full) <= LEAST_BUDGET:
            raise overflow
        self.shares[model] = min(self.tokens, self.budget(model, full)) * 0.75 / full

    def _briefed(self, budget: int) -> str:
        with self.namespace.read():
            hidden = {"pins", *injections.muted(self.namespace)}
            size = min(self.settings.brief_budget, budget // BRIEF_SHARE)
            return brief(self.namespace, size, self.session, self.settings.wake_lines, hidden).pack.text

    async def _summarised(self, summariser: Summariser, start: int, stop: int, budget: int) -> str:
        """A running summary, carried forward a piece at a time. If that fails, the map's digests are there."""
        room = min(budget // SUMMARY_SHARE, 1_500) * BYTES_PER_TOKEN
        with self.namespace.read():
            rows = turns.path(self.namespace, sessions.get(self.namespace, self.session).position, start)[
                : stop - start
            ]
            told = [
                frame(origin(turn), head(as_text(shown(turn, 1_500)), 4_000))
                for turn in turns.load(self.namespace, rows)
            ]
        pieces = [""]
        for text in told:
            pieces += [""] * (len(pieces[-1]) + len(text) > PIECE_BYTES)
            pieces[-1] += f"{text}\n"
        task = f"Update the summary with these turns, in at most {room // 7} words: what was asked, done and decided."
        summary = self._summary
        try:
            for piece in pieces:
                summary = frame(
                    "a model's summary of folded turns", head(await summariser(task, f"{summary}\n{piece}"), room)
                )
        except OverCap:
            raise
        except FoldmemError as error:
            self.emit(Warned(text=f"folded turns were not summarised: {error}"))
        return summary


def _covered(window: Window) -> int:
    return sum(span[1] for span in map(span_of, window.folds) if span)
