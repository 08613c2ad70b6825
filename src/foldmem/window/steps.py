"""Steps: a turn together with the tool results that answer it. A step enters and leaves the window whole."""

from collections.abc import Callable, Iterable

from foldmem.core.frames import frame
from foldmem.core.turns import Message, Turn

NO_RESULT = "[No result was recorded for this call. It may or may not have run.]"


class Step:
    """One turn, followed by the results of its tool calls if it made any."""

    def __init__(self, first: Turn) -> None:
        self.first = first
        self.turns = [first]
        self.unanswered = [call.id for call in first.tool_calls]
        self._results: list[tuple[Turn, str]] = []  # Each with the id of the call that it answers.

    def add_result(self, turn: Turn) -> bool:
        """Add the turn if it comes right after this step and answers one of its calls. Say whether it was added."""
        if turn.role != "tool" or not self.unanswered:
            return False
        if turn.number != self.turns[-1].number + 1:
            return False
        call_id = turn.tool_call_id or self.unanswered[0]
        if call_id not in self.unanswered:
            return False
        self.unanswered.remove(call_id)
        self._results.append((turn, call_id))
        self.turns.append(turn)
        return True

    def messages(self, show: Callable[[Turn], Message]) -> list[Message]:
        """Return the step as a valid piece of a request, in which every call has a result and every result a call.

        `show` makes the message for one turn. An unanswered call gets a placeholder result. A result that has
        no call becomes a user's message, in a frame.
        """
        first = show(self.first)
        if first.role == "tool":
            label = f"tool output {self.first.id}, not paired with a call"
            return [Message("user", frame(label, first.text), attachments=first.attachments)]

        messages = [first]
        for turn, call_id in self._results:
            result = show(turn)
            if result.tool_call_id != call_id:  # The turn did not say which call it answers.
                result = result._replace(tool_call_id=call_id)
            messages.append(result)
        for call_id in self.unanswered:
            messages.append(Message("tool", NO_RESULT, tool_call_id=call_id, is_error=True))
        return messages


def steps_of(turns: Iterable[Turn]) -> list[Step]:
    """Group turns into steps, keeping their order."""
    steps: list[Step] = []
    for turn in turns:
        if steps and steps[-1].add_result(turn):
            continue
        steps.append(Step(turn))
    return steps
