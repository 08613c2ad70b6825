"""Steps: a turn together with the tool results that answer it. A step enters and leaves the window whole."""

from collections.abc import Callable, Iterable

from foldmem.core.frames import frame
from foldmem.core.turns import Message, Turn

NO_RESULT = "[No result was recorded for this call. It may or may not have run.]"


class Step:
    def __init__(self, first: Turn) -> None:
        self.first = first
        self.turns = [first]
        self.waiting = [call.id for call in first.tool_calls]
        self._answered: list[str] = []

    def take(self, turn: Turn) -> bool:
        """Add the turn if it is the next on the path and a result that this step waits for."""
        if turn.role != "tool" or not self.waiting or turn.number != self.turns[-1].number + 1:
            return False
        call_id = turn.tool_call_id or self.waiting[0]
        if call_id not in self.waiting:
            return False
        self.waiting.remove(call_id)
        self._answered.append(call_id)
        self.turns.append(turn)
        return True

    def messages(self, show: Callable[[Turn], Message]) -> list[Message]:
        """The step as a valid piece of a request: every call has a result, and every result a call."""
        first, *results = map(show, self.turns)
        if first.role == "tool":
            label = f"tool output {self.first.id}, not paired with a call"
            return [Message("user", frame(label, first.text), attachments=first.attachments)]
        paired = (result._replace(tool_call_id=c) for result, c in zip(results, self._answered, strict=True))
        stand_ins = (Message("tool", NO_RESULT, tool_call_id=call_id, is_error=True) for call_id in self.waiting)
        return [first, *paired, *stand_ins]


def steps_of(turns: Iterable[Turn]) -> list[Step]:
    steps: list[Step] = []
    for turn in turns:
        if not (steps and steps[-1].take(turn)):
            steps.append(Step(turn))
    return steps
