"""Reading an agent's reply for a digest: its gist, and what it leaves for the person to answer.

The rules go by length, punctuation and Markdown, so that they serve any language. Only a compliment is known by its
English words.
"""

import re

from foldmem.core.text import one_line, utf8_size
from foldmem.core.turns import Turn
from foldmem.messages.portable import readable_text
from foldmem.window.digest_parts import Offer

FILLER_BYTES = 24  # An exclamation, heading or lead-in this short, such as "Perfect!" or "In short:", says nothing.
LEAD_IN_BYTES = 45  # After a sentence of substance, nor does one as long as "Here is a summary of what changed:".
SHORT_QUESTION_BYTES = 30  # One this short, such as "Shall I?", needs the sentence before it.
QUESTION_BYTES = 130
OPTION_BYTES = 110
MAX_OPTIONS = 12
_READ_CHARS = 12_000  # Options are looked for only this near the end of a reply.
_CLOSING_LINES = 3  # A question is among this many of the last lines, not counting the items of a list.
_MARKUP_ALLOWANCE = 8  # A gist is made from this many times its length, as markup and white space drop out.

_CODE_BLOCK = r"(?s)```.*?(?:```|\Z)"
_ONE_LINE_OF_CODE = r"\s*```\w*\n *([^\n`]{1,100})\n *```"
_FENCE = r"```\w*"
_COMPLIMENT = r"\A(?:Good|Great|Excellent|Fair) (?:question|point|catch|call|idea)s?(?:[.!]| [-—]|—) *"
_BOLD = r"(?<![\w*])\*\*(\S.*?)\*\*"
_LINK = r"(?<!\w)\[([^][\n]+)\]\([^()\s]+\)"
_EXCLAMATION = r"\A[^\d`.:!！。]+(?:! +|！ *|!\Z)"
_SENTENCE_END = r"(?<=[.!?]) +|(?<=[。！？])"
_BULLET = r" *(?:[-*•]|\d+[.)]) "
# Such as "1. Cache it", "### Option B: cache it" and a table's "| 2 | Cache it |".
_OPTION = r"(?m)^(?:#+ |- |\| *)?\**(?:\w+ (?=\w+:))?#?(?P<name>\d\d?|[A-H])(?:[.):]\** |、| \| )(?P<text>.+)"
_HOSTS_REPLIES = ("No response requested.", "API Error:", "(no content)")
_COLONS = (":", "：")
_QUESTION_MARKS = ("?", "？", "؟")


def closing_text(turn: Turn) -> str:
    """Return the text of an agent's turn if it may close a piece of work, or else "".

    It does not if it makes a call or announces one, or if the host wrote it.
    """
    if turn.tool_calls or (turn.message.meta or {}).get("compaction") or turn.text.startswith(_HOSTS_REPLIES):
        return ""
    text = readable_text(turn.message).rstrip()
    return "" if text.endswith(_COLONS) else text


def gist(reply: str, max_bytes: int) -> str:
    """Return the start of a reply as one line, without its Markdown, its longer code or filler such as "Perfect!"."""
    text = reply[: max_bytes * _MARKUP_ALLOWANCE]
    text = re.sub(_ONE_LINE_OF_CODE, r" `\1`", text)  # Such a line is often the very answer, such as a command.
    prose = "\n".join(map(_without_last_lead_in, re.split(_CODE_BLOCK, text)))
    line = ""
    for piece in map(_what_it_says, prose.splitlines()):
        if piece and line:
            line += "; " if line[-1].isalnum() or line[-1] in "`)" else " "
        line += piece
        if len(line) > max_bytes:
            break
    return one_line(line or _plain(re.sub(_FENCE, "", text)), max_bytes)


def offer_in(reply: str) -> Offer:
    """Return the question with which a reply ends, if any, and the items of its last numbered or lettered list."""
    text = reply[-_READ_CHARS:]
    options = {found["name"]: found["text"] for found in re.finditer(_OPTION, text)}
    shortened = {
        name: one_line(_plain(options[name]).replace("**", ""), OPTION_BYTES) for name in list(options)[:MAX_OPTIONS]
    }
    return Offer(_closing_question(text), shortened)


def _closing_question(text: str) -> str:
    lines = [line for line in text.splitlines() if line.strip() and not re.match(_BULLET, line)]
    for line in reversed(lines[-_CLOSING_LINES:]):
        whole_sentences = _without_last_lead_in(_plain(line))
        sentences = [sentence for sentence in re.split(_SENTENCE_END, whole_sentences) if sentence]
        for index, sentence in enumerate(sentences):
            if sentence.endswith(_QUESTION_MARKS):
                start = max(index - 1, 0) if utf8_size(sentence) < SHORT_QUESTION_BYTES else index
                return one_line(" ".join(sentences[start:]), QUESTION_BYTES)
    return ""


def _without_last_lead_in(text: str) -> str:
    """Drop a last sentence that ends in a colon: it announces something that the text does not hold."""
    text = text.rstrip()
    if not text.rstrip("*").endswith(_COLONS):
        return text
    return text.removesuffix(re.split(rf"\n|{_SENTENCE_END}", text)[-1])


def _what_it_says(raw_line: str) -> str:
    """Return a line without its markup and filler. A short heading, a rule or a table's border gives ""."""
    line = _plain(raw_line)
    if not re.search(r"\w", line):
        return ""
    if raw_line.startswith("#") and utf8_size(line) <= FILLER_BYTES:
        return ""
    line = re.sub(_COMPLIMENT, "", line)
    exclamation = re.match(_EXCLAMATION, line)
    if exclamation and utf8_size(exclamation[0]) <= FILLER_BYTES:
        line = line[exclamation.end() :]
    if line.endswith(_COLONS):
        *before, lead_in = re.split(_SENTENCE_END, line)
        if (
            utf8_size(lead_in) <= (LEAD_IN_BYTES if before else FILLER_BYTES)
            and "`" not in lead_in
            and not re.match(_BULLET, raw_line)
        ):
            return " ".join(before)
    return line


def _plain(line: str) -> str:
    if "**" in line:  # Most lines have neither of these, and testing for them is quicker than a pattern.
        line = re.sub(_BOLD, r"\1", line)
    if "](" in line:
        line = re.sub(_LINK, r"\1", line)
    return line.strip(" \t\r|").removeprefix("- ").removeprefix("* ").lstrip("#> ")
