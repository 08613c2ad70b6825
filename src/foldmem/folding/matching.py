"""Finding the stored turn behind each entry of a host's history.

The two do not line up. A host splits a reply into rows, copies rows under new ids, and keeps rows that are no turns,
while the log also has what the host has rewound or compacted. So they are matched by whatever they have in common.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from foldmem.core.ids import id_from_source
from foldmem.core.turns import Role, Turn
from foldmem.folding.history import Entry

MATCHED_CHARS = 200  # Two texts that agree this far count as the same.

_Clue = tuple[str, str]  # What kind of thing it is, and its value.


def match(entries: Mapping[int, Entry], turns: Sequence[Turn], host: str) -> dict[int, list[Turn]]:
    """Return the turns of each entry that has any, by its index.

    A clue counts only if one entry and one turn have it, since people repeat themselves and some models reuse ids.
    """
    turns_by_clue: dict[_Clue, list[Turn]] = {}
    for turn in turns:
        for clue in _clues_in_turn(turn):
            turns_by_clue.setdefault(clue, []).append(turn)
    clues = {index: list(_clues_in_entry(entry, host)) for index, entry in entries.items()}
    entry_counts = Counter(clue for of_entry in clues.values() for clue in of_entry)

    matches: dict[int, list[Turn]] = {}
    for index, of_entry in clues.items():
        for clue in of_entry:
            found = turns_by_clue.get(clue, [])
            is_needless = clue[0] == "text" and index in matches  # Ids are the better clue.
            if len(found) == 1 and entry_counts[clue] == 1 and not is_needless:
                matches.setdefault(index, []).extend(found)
    return matches


def _clues_in_turn(turn: Turn) -> Iterator[_Clue]:
    yield "id", turn.id
    for call in turn.tool_calls:
        yield "call", call.id
    if turn.tool_call_id:
        yield "answer", turn.tool_call_id
    if not turn.tool_calls:
        yield from _text_clue(turn.role, turn.text)


def _clues_in_entry(entry: Entry, host: str) -> Iterator[_Clue]:
    if entry.id:
        yield "id", id_from_source(host, entry.id)
    for call_id in entry.calls:
        yield "call", call_id
    for call_id in entry.answers:
        yield "answer", call_id
    if not entry.calls:
        yield from _text_clue(entry.role, entry.text)


def _text_clue(role: Role, text: str) -> Iterator[_Clue]:
    start = text.strip()[:MATCHED_CHARS]
    if start and role in ("user", "assistant"):
        yield "text", f"{role}: {start}"
