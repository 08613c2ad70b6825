"""Steps: a turn together with the tool results that answer it. A step enters and leaves the window whole."""

from collections.abc import Callable, Iterable

from foldmem.core.frames import frame
from foldmem.core.skeleton import skeleton_of
from foldmem.core.turns import Message, Turn
from foldmem.messages.editing import with_text
from foldmem.messages.portable import envelope_of, readable_text
from foldmem.messages.stand_ins import NO_RESULT


class Step:
    """One turn, followed by the results of its tool calls if it made any."""

    def __init__(self, first: Turn) -> None:
        self.first = first
        self.turns = [first]
        self.unanswered = [call.id for call in first.tool_calls]
        self._results: list[tuple[Turn, str]] = []  # Each with the id of the call that it answers.
        self._strays: list[Turn] = []

    def add_result(self, turn: Turn) -> bool:
        """Add the turn if it is a result, and comes right after this step while a call waits. Say whether it did.

        It may answer none of the calls, as when a slow tool's last result comes in among those of a later reply.
        """
        if turn.role != "tool" or not self.unanswered:
            return False
        if turn.number != self.turns[-1].number + 1:
            return False
        call_id = turn.tool_call_id or self._likely_call(turn)
        if call_id in self.unanswered:
            self.unanswered.remove(call_id)
            self._results.append((turn, call_id))
        else:
            self._strays.append(turn)
        self.turns.append(turn)
        return True

    def messages(self, show: Callable[[Turn], Message]) -> list[Message]:
        """Return the step as a valid piece of a request, in which every call has a result and every result a call.

        `show` makes the message for one turn. An unanswered call gets a placeholder result. A result that has
        no call becomes a user's message, in a frame.
        """
        first = show(self.first)
        if first.role == "tool":
            return [_as_users(first, self.first.id)]

        messages = [first]
        for turn, call_id in self._results:
            result = show(turn)
            if result.tool_call_id != call_id:  # The turn did not say which call it answers.
                result = result._replace(tool_call_id=call_id)
            messages.append(result)
        for call_id in self.unanswered:
            messages.append(Message("tool", NO_RESULT, tool_call_id=call_id, is_error=True))
        return messages + [_as_users(show(turn), turn.id) for turn in self._strays]

    def _likely_call(self, result: Turn) -> str:
        """Return the call that a result with no id answers: the first that waits, of its tool if it names one."""
        name = envelope_of(skeleton_of(result.message).blocks).get("name")
        for call in self.first.tool_calls:
            if call.name == name and call.id in self.unanswered:
                return call.id
        return self.unanswered[0]


def steps_of(turns: Iterable[Turn]) -> list[Step]:
    """Group turns into steps, keeping their order."""
    steps: list[Step] = []
    for turn in turns:
        if steps and steps[-1].add_result(turn):
            continue
        steps.append(Step(turn))
    return steps


def _as_users(result: Message, turn_id: str) -> Message:
    """Return a result that has no call just before it as a user's message, in a frame.

    It keeps its call's id and its status, since Anthropic takes it as a result if that call is still running.
    """
    text = frame(f"tool output {turn_id}, not paired with a call", readable_text(result))
    if skeleton_of(result).shape == "anthropic":
        return with_text(result, text)._replace(role="user")
    return Message("user", text, (), result.tool_call_id, result.is_error, attachments=result.attachments)
