"""The working copy of a window while a fold is planned, and the layout that results from it.

Folded turns leave two things behind: the map, and the person's own words. Those are written last, once it is
known what left. Until then the draft sets room aside for each.
"""

from collections.abc import Sequence

from foldmem.core.frames import frame
from foldmem.core.tokens import message_tokens
from foldmem.core.turns import ORDINARY, Message, Turn
from foldmem.messages.thinking import has_bound_thinking
from foldmem.window import quotes
from foldmem.window.contents import Contents
from foldmem.window.fold_map import LABEL, MIN_MAP_TOKENS, fold_map
from foldmem.window.folds import Fold, split
from foldmem.window.layout import Layout
from foldmem.window.policy import Policy
from foldmem.window.steps import Step

SPARE_TOKENS = 8  # Kept free for the opening message that Anthropic's shape may need.

# The map competes with the files being edited. It gets a base, a share of the budget, and a line for each request
# that is not quoted, within limits for a small budget and for a large one.
MAP_BASE_TOKENS = 400
MAP_SHARE = 0.03
MAP_TOKENS_PER_REQUEST = 60
MAX_MAP_SHARE = 0.15
MAX_MAP_TOKENS = 6_000
# In one fold, the map grows by at most an allowance for headings plus one token for every eight in the window.
# A longer digest would not be worth its tokens.
MAP_HEADING_TOKENS = 100
TOKENS_PER_MAP_TOKEN = 8
# A new fold ends at the first new request after it has a sixteenth of the budget, so short tasks share a fold.
FOLDS_PER_BUDGET = 16

QUOTES_SHARE = 0.2  # Of a fold's target.


class Draft:
    """A window that is being shrunk to `target` tokens. `fixed` is the tokens of what is not in the log."""

    def __init__(self, layout: Layout, turns: Sequence[Turn], fixed: int, policy: Policy, target: int) -> None:
        self.old = layout
        self.turns = turns
        self.fixed = fixed
        self.policy = policy
        self.target = target
        self.ceiling = policy.budget - SPARE_TOKENS
        self.folded_through = layout.folded_through
        unclipped = layout._replace(clips=())  # Each fold decides anew what to clip.
        self.contents = Contents(unclipped, turns, policy, _thinking_to_drop(layout, turns))

        self._quotes = [*layout.quotes, *quotes.quotes_in(turns)]
        staying_quotes = quotes.fitted(self._quotes, int(QUOTES_SHARE * target), policy.counter)
        self._quotes_room = quotes.tokens_of(staying_quotes, policy.counter)
        self.min_map_room = _smallest_map(policy)
        self.map_room = max(self.min_map_room, _room_for_map(layout, turns, policy, len(staying_quotes)))

    @property
    def tokens(self) -> int:
        """The window's size as planned so far."""
        tokens = self.fixed + self.contents.tokens
        if self.folded_through:
            tokens += self.map_room + self._quotes_room
        return tokens

    @property
    def room_for_turns(self) -> int:
        """The tokens of the target that are left for turns, once some have been folded."""
        return self.target - self.fixed - self.map_room - self._quotes_room

    def give_up_extras(self) -> None:
        """Free the room of all that the window can do without: quotes and signed thinking."""
        self._quotes_room = 0
        if self.tokens - self._clippable_output_tokens() > self.ceiling and self.turns:
            self.contents.drop_thinking_through(self.turns[-1].number)

    def evict(self, step: Step) -> None:
        """Take the step out of the window. The folds will cover it, and every turn before it."""
        self.contents.remove(step)
        self.folded_through = max(self.folded_through, step.turns[-1].number)

    def eviction_order(self, step: Step) -> tuple[int, int, int]:
        """Return a sort key: lower priority first, then unfolded longer ago, then older."""
        # A turn of the lowest priority is clipped early, but its step is evicted like any other.
        priority = max(self.contents.priority(step), ORDINARY)
        unfold_order = self.contents.unfold_order.get(step.first.id, -1)
        return priority, unfold_order, step.first.number

    def layout(self) -> Layout:
        """Make folds of the turns that were evicted, write what stands for them, and return it all as a layout."""
        counter = self.policy.counter
        staying: list[Turn] = []
        for step in self.contents.steps:
            staying += step.turns
        staying_ids = {turn.id for turn in staying}
        clips = {turn_id: chars for turn_id, chars in self.contents.clips.items() if turn_id in staying_ids}
        staying_numbers = {turn.number for turn in staying}
        leaving_quotes = [quote for quote in self._quotes if quote.number not in staying_numbers]
        folded_quotes = quotes.fitted(leaving_quotes, self._quotes_room, counter)
        folds, map_text = self._map(quoted={quote.number for quote in folded_quotes} | staying_numbers)
        layout = Layout(
            folded_through=self.folded_through,
            folds=tuple(folds),
            map=map_text,
            quotes=tuple(folded_quotes),
            kept=tuple(turn.id for turn in staying if turn.number <= self.folded_through),
            clips=tuple(clips.items()),
            unfolded=tuple(turn_id for turn_id in self.old.unfolded if turn_id in staying_ids),
            last_unfold=self.old.last_unfold,
            thinking_dropped_through=self.contents.stale_through,
        )
        recap_tokens = sum(map(counter.message, layout.messages()))
        return layout._replace(tokens_after_fold=self.fixed + recap_tokens + self.contents.tokens)

    def _clippable_output_tokens(self) -> int:
        """Return the tokens of the newest step's results. Clipping those leaves its signed thinking valid."""
        if not self.contents.steps:
            return 0
        _, *results = self.contents.messages(self.contents.steps[-1])
        return sum(map(self.policy.counter.message, results))

    def _new_folds(self) -> list[Fold]:
        newly_folded = [turn for turn in self.turns if self.old.folded_through < turn.number <= self.folded_through]
        following = next((turn for turn in self.turns if turn.number > self.folded_through), None)
        budget = self.policy.budget
        return split(newly_folded, min_tokens=budget // FOLDS_PER_BUDGET, max_tokens=budget, following=following)

    def _map(self, quoted: set[int]) -> tuple[list[Fold], str]:
        """Return the old and new folds, and their map. The words of the `quoted` turns stand elsewhere in the window.

        A map is sized by the plain estimate, so it is written again, shorter, if the model counts more.
        """
        all_folds = [*self.old.folds, *self._new_folds()]
        plain_tokens = self.map_room
        while True:
            folds, text = fold_map(all_folds, max(plain_tokens, MIN_MAP_TOKENS), quoted=quoted)
            counted = self.policy.counter.message(Message("user", text))
            if counted <= self.map_room or plain_tokens <= MIN_MAP_TOKENS:
                return folds, text
            plain_tokens = min(plain_tokens, message_tokens(Message("user", text))) * self.map_room // counted


def _thinking_to_drop(layout: Layout, turns: Sequence[Turn]) -> int:
    """Return the number of the last turn whose signed thinking this fold makes stale.

    A fold changes what comes before nearly all of it. The exception is thinking that only the last reply has.
    """
    replies = [turn for turn in turns if turn.role == "assistant" and turn.number > layout.thinking_dropped_through]
    if any(has_bound_thinking(turn.message) for turn in replies[:-1]):
        return turns[-1].number
    return layout.thinking_dropped_through


def _smallest_map(policy: Policy) -> int:
    """Return the room that a map needs at least. It is mostly a handle, whose digits a model may count one by one."""
    heading = "fold_3fa9c1d27e40b5a8ffff turns 1-999999, 2026-10-10 10:10 UTC to 2026-12-12, 9999k tokens"
    return max(MIN_MAP_TOKENS, policy.counter.message(Message("user", frame(LABEL, heading))))


def _room_for_map(layout: Layout, turns: Sequence[Turn], policy: Policy, quoted: int) -> int:
    """Return the most tokens that the map may take after this fold, if so many requests are `quoted` beside it."""
    requests = sum(fold.digest.requests for fold in layout.folds)
    requests += sum(turn.role == "user" for turn in turns if turn.number > layout.folded_through)
    usual = MAP_BASE_TOKENS + MAP_SHARE * policy.budget + MAP_TOKENS_PER_REQUEST * max(0, requests - quoted)
    limit = int(min(usual, MAX_MAP_SHARE * policy.budget, MAX_MAP_TOKENS))
    room: float = policy.counter.text(layout.map) + MAP_HEADING_TOKENS
    for turn in turns:
        room += message_tokens(turn.message) / TOKENS_PER_MAP_TOKEN
        if room >= limit:
            break  # The rest need not be counted.
    return min(int(room), limit)
