"""The numbers that a tool puts before the lines of a file. They are about a fifth of a read, and the first to go."""

import re

# As `cat -n` and the hosts write them: "    12\t", "    12→", "00012| " and "12: ".
_NUMBERED_LINE = re.compile(r" *(?P<number>\d{1,9})(?:\t|→|\| ?|: )(?P<text>.*)")
_MIN_NUMBERED_SHARE = 0.8  # The other lines are the host's own, such as a heading or a reminder.


def without_line_numbers(text: str) -> tuple[str, range]:
    """Return a listing without its line numbers, and those numbers. Any other text comes back as it is, with none."""
    lines = []
    numbers = range(0)
    for line in text.split("\n"):
        found = _NUMBERED_LINE.fullmatch(line)
        if not found:
            lines.append(line)
            continue
        number = int(found["number"])
        if numbers and number != numbers.stop:  # They cannot be told from their range, as with a search's matches.
            return text, range(0)
        numbers = range(numbers.start if numbers else number, number + 1)
        lines.append(found["text"])
    if len(numbers) < _MIN_NUMBERED_SHARE * len(lines):
        return text, range(0)
    return "\n".join(lines), numbers
