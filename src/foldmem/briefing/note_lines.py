"""Notes as lines of a brief: the latest whole, and the older ones in a few blocks."""

from collections.abc import Collection, Sequence

from foldmem.briefing.part import Line
from foldmem.core.cover import cover
from foldmem.core.text import counted
from foldmem.notes import tree
from foldmem.store import notes
from foldmem.store.open_namespace import OpenNamespace

EXTRACT_BYTES = 125  # For a block that has no summary yet.
LINES_PER_BLOCK = 4  # One line in so many is for a block of older notes.
# The notes are offered at up to this many lengths, each three quarters of the one before.
LENGTHS = 16
SHRINK = 0.75


def alternatives(namespaces: Sequence[OpenNamespace], max_lines: int, muted: Collection[str]) -> list[Line]:
    """Return each namespace's notes as alternatives, which cover all of them in ever fewer lines."""
    found = []
    for namespace in namespaces:
        count = notes.count(namespace)
        if count == 0:
            continue
        longest = min(max_lines, count)
        lengths = {max(1, int(longest * SHRINK**step)) for step in range(LENGTHS)}
        for length in sorted(lengths, reverse=True):
            lines = tree.lines_for(namespace, _blocks(count, length), EXTRACT_BYTES, muted)
            text = "".join(f"\n{line}" for line in lines if getattr(line, "id", "") not in muted)
            found.append(Line("", _heading(namespace, count, length), text, group=namespace.name))
    return found


def _blocks(count: int, length: int) -> list[range]:
    """Return `length` blocks that cover `count` notes. Most are single notes, the latest."""
    older_lines = max(1, length // LINES_PER_BLOCK)
    first_whole = count - (length - older_lines)
    latest = [range(number, number + 1) for number in range(first_whole, count)]
    return cover(first_whole, older_lines) + latest


def _heading(namespace: OpenNamespace, count: int, length: int) -> str:
    heading = f"{counted(count, 'note')} in {namespace.name}"
    if length == count:
        return heading
    flag = " --namespace user" if namespace.name == "user" else ""
    return f"{heading} (to read the older ones: foldmem wake{flag})"
