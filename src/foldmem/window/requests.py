"""Finding what the person asked, chose and refused in a span of turns, and how the agent answered each."""

import re
from collections.abc import Mapping, Sequence

from foldmem.activity.person import own_prose, typed_words
from foldmem.core.frames import without_frames
from foldmem.core.text import one_line, utf8_size
from foldmem.core.turns import Turn
from foldmem.window.digest_parts import NO_OFFER, Offer, Request
from foldmem.window.replies import closing_text, gist, offer_in

OPENING_LINES = 3
OPENING_CHARS = 2_000  # A request's first lines are looked for only this far, unless all of that was pasted.
PASTED_CHARS = 50_000
LINE_BYTES = 240
ANSWER_BYTES = 300
SLIGHT_REPLY_BYTES = 40  # A reply this short, such as "Noted.", does not replace an earlier one to the same request.

_APPROVED_PLAN = "Implement the following plan:"  # Claude Code's words, before a plan that the person approved.
_PLAN_APPROVALS = ("User has approved your plan", "Plan approved")  # Claude Code's result, and Gemini CLI's.
_TAG_OR_FENCE = r"</?[\w -]+>|```\w*"


def requests_in(turns: Sequence[Turn], subjects: Mapping[int, str], *, goes_on: bool) -> tuple[list[Request], Offer]:
    """Return the requests in these turns, and what the last turn leaves for the person to answer.

    `subjects` says, by the number of a tool's result, what call or question the person may be answering in it.
    `goes_on` says that the turn after these is the agent's.
    """
    requests = [Request(0, "", [])]  # This stands for any earlier request, on which the work goes on.
    last_reply = ""
    followed_up = [*(turn.role == "assistant" for turn in turns[1:]), goes_on]
    for turn, is_followed_up in zip(turns, followed_up, strict=False):
        if turn.role == "assistant":
            last_reply = "" if is_followed_up else closing_text(turn)
            if len(requests) == 1:
                requests[0] = requests[0]._replace(number=turn.number)
            if last_reply or requests[-1].answer:
                requests[-1] = _with_answer(requests[-1], last_reply, has_resumed=bool(turn.tool_calls))
        elif request := _request_in(turn, subjects.get(turn.number, "")):
            requests.append(request.in_reply_to(offer_in(last_reply)) if last_reply else request)
            last_reply = ""
    return requests, offer_in(last_reply) if last_reply else NO_OFFER


def _with_answer(request: Request, reply: str, *, has_resumed: bool) -> Request:
    if has_resumed:  # The earlier reply was not the end after all.
        return request._replace(answer="")
    if request.answer and utf8_size(reply) <= SLIGHT_REPLY_BYTES:
        return request
    return request._replace(answer=gist(reply, ANSWER_BYTES))


def _request_in(turn: Turn, subject: str) -> Request | None:
    if subject and turn.text.startswith(_PLAN_APPROVALS):
        return Request(turn.number, "approved plan", [subject])
    words = typed_words(turn.message)
    if not words and turn.number == 1 and turn.role == "user" and (turn.message.meta or {}).get("generated"):
        words = without_frames(turn.text)  # A sub-agent's task is all the request that it has.
    if not words:
        return None

    label, lines = _opening(words)
    if not lines:
        return None
    if turn.role == "tool":
        label = "refused" if turn.message.is_error else "chose"
    if turn.speaker:
        lines[0] = one_line(f"{turn.speaker}: {lines[0]}", LINE_BYTES)
    return Request(turn.number, label, lines, subject)


def _opening(words: str) -> tuple[str, list[str]]:
    """Return a label for what the person sent, and its first lines. Their own come before any that they pasted."""
    if words.startswith(_APPROVED_PLAN):
        return "approved plan", _first_lines(words.removeprefix(_APPROVED_PLAN))[:1]
    if words.startswith(("#", "!")):  # A document with a title, or a shell command of their own.
        return "asked", _first_lines(words)
    for limit in (OPENING_CHARS, PASTED_CHARS):
        if lines := _first_lines(own_prose(_whole_lines(words, limit))):
            return "asked", _with_what_is_introduced(lines, words)
    return "pasted", _first_lines(words)[:1]


def _with_what_is_introduced(own_lines: list[str], words: str) -> list[str]:
    """After an opening such as "This fails:", keep the first line of what was pasted too."""
    opening = _first_lines(words)
    if own_lines[0].endswith((":", "：")) and opening[:1] == own_lines[:1]:
        return list(dict.fromkeys([*opening[:2], *own_lines]))[:OPENING_LINES]
    return own_lines


def _whole_lines(text: str, limit: int) -> str:
    """Return the start of a text, without cutting a line if that can be helped. Half a line of a log looks typed."""
    if len(text) <= limit:
        return text
    return text[:limit].rpartition("\n")[0] or text[:limit]


def _first_lines(text: str) -> list[str]:
    """Return the first lines that have words in them, without their Markdown."""
    lines = []
    for raw_line in text[:OPENING_CHARS].splitlines():
        line = raw_line.lstrip(" \t#>*").rstrip(" \t*")
        if re.search(r"\w", line) and not re.fullmatch(_TAG_OR_FENCE, line):
            lines.append(one_line(line, LINE_BYTES))
        if len(lines) == OPENING_LINES:
            break
    return lines
