"""A host's history in the one shape that all adapters give it, and the cut that they get back."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from foldmem.conversation.append import NewTurn
from foldmem.core.ids import make_id
from foldmem.core.turns import Role
from foldmem.window.fold_map import LABEL

PROXY = "proxy"  # It stands in for the name of a host, for a client that we do not know.


class Caller(NamedTuple):
    """The conversation that a history belongs to."""

    host: str
    session: str  # Its name in the store, or "" if the client gave none.
    folder: str  # Where the host is working.
    unfold_call: str = ""  # How its model calls the unfold tool, with HANDLE for the handle. "" if it has no such tool.
    transcript: str = ""  # The path of its transcript, if the host gave it. Otherwise it is looked for.
    forked_from: str = ""  # The session that it is a fork of, if its transcript does not repeat that one's turns.


class Entry(NamedTuple):
    """One message, row or item of a history. An entry with the role `system` is an instruction of the host's own."""

    role: Role
    tokens: int
    id: str = ""  # The source id of the turn that starts with it, if there is one.
    text: str = ""  # Its start is enough, unless it is an instruction.
    calls: tuple[str, ...] = ()  # The ids of the tool calls that it makes,
    answers: tuple[str, ...] = ()  # and of those whose results it holds.

    @property
    def is_ours(self) -> bool:
        """Whether foldmem injected it, as a brief or a map."""
        tag, _, label = self.text.partition(" ")
        is_map = self.role == "user" and label.startswith(LABEL)
        return tag.startswith("<foldmem-") and (is_map or self.role == "system")


class History(NamedTuple):
    """All that a host is about to send. Most of a long history is folded, so an entry is made only when asked for."""

    keys: Sequence[str]  # For each entry, a hash of the history as far as that entry. See `keys_of`.
    entry: Callable[[int], Entry]
    fixed_tokens: int = 0  # What a request takes beside its entries, such as the schemas of tools.
    used_tokens: int = 0  # What the provider counted in the request for the last reply, if that is known.
    as_turns: Callable[[], list[NewTurn]] | None = None  # Its turns, to store if the host has no transcript.


class Cut(NamedTuple):
    """A fold of a history. The model gets `text`, the `carried` entries, and all entries from `start` on."""

    text: str
    carried: tuple[int, ...]  # The indexes of the instructions and requests before `start` that stay.
    start: int
    stale_before: int  # Thinking in the entries before this index was signed under another prefix, and must go.
    layout: str  # The planner's record, from which the next fold goes on.
    inherited: str = ""  # The part of `text` that stands for a sub-agent's parent's turns. Later folds repeat it.

    def dumps(self) -> str:
        """Return the cut as JSON."""
        return json.dumps(self._asdict())

    @staticmethod
    def loads(text: str) -> "Cut":
        """Return the cut that `dumps` wrote."""
        fields = json.loads(text)
        return Cut(**fields | {"carried": tuple(fields["carried"])})


def keys_of(fingerprints: Iterable[str]) -> list[str]:
    """Return a key for each prefix of a history. A fingerprint is any text that changes when its entry does.

    Folds are found by these keys, and not by session and position. So a resumed session, a fork and a side request
    all find the folds of what they share, and a rewound session finds those that it had at the time.
    """
    keys = []
    key = ""
    for fingerprint in fingerprints:
        key = make_id("history", key, fingerprint)
        keys.append(key)
    return keys
