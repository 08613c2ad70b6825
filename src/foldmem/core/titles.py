"""Choosing what to call a session: the goal that it was given, or a title taken from its turns."""

from foldmem.core.text import one_line, utf8_size

TITLE_BYTES = 100
# Fewer words are usually a greeting or a go-ahead. Scripts that use no spaces are measured in bytes instead.
_MIN_WORDS = 3
_MIN_UNSPACED_BYTES = 15


def says_enough(text: str) -> bool:
    """Return whether the text is long enough to say what a session is about."""
    if len(text.split()) >= _MIN_WORDS:
        return True
    return not text.isascii() and utf8_size(text) >= _MIN_UNSPACED_BYTES


def choose(goal: str, is_hosted: bool, from_turns: str) -> str:
    """Return a session's title.

    A goal that a program's user gave is the title. The goal of a host's session is the host's own title if it had one,
    and else the first request as it came, which may be a command or the start of a document.
    """
    opens_with_word = goal[:1].isalnum() if is_hosted else bool(goal)
    is_whole_sentence = opens_with_word and not goal.endswith("…") and "# " not in goal
    is_telling = says_enough(goal) or not is_hosted
    is_same_request = is_hosted and says_enough(from_turns) and from_turns in goal
    if is_whole_sentence and is_telling and not is_same_request:
        return one_line(goal, TITLE_BYTES)
    return one_line(from_turns or goal, TITLE_BYTES)
