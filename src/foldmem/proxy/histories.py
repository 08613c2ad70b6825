"""Reading the history in a request, as entries to fold and as turns to store."""

import json
from itertools import groupby

from foldmem.conversation.append import NewTurn
from foldmem.core.fields import Fields
from foldmem.core.ids import id_from_source
from foldmem.core.text import to_json
from foldmem.core.tokens import TokenCounter
from foldmem.core.turns import Message
from foldmem.folding.history import Entry, History, keys_of
from foldmem.folding.matching import MATCHED_CHARS
from foldmem.messages.parse import read_messages
from foldmem.proxy.content import only_text
from foldmem.proxy.dialects import RESPONSES, Dialect
from foldmem.proxy.recent import Recent
from foldmem.readers.codex.items import agent_text
from foldmem.readers.lenient import string
from foldmem.readers.source_ids import is_unique

_canonical_json = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False).encode


class RequestHistory:
    """The history in one request. `known` has the entries of earlier requests, most of which recur, by their keys."""

    def __init__(
        self, request: Fields, dialect: Dialect, host: str, counter: TokenCounter, known: Recent[Entry]
    ) -> None:
        self._request = request
        self._dialect = dialect
        self._host = host
        self._counter = counter
        self._known = known
        self._items: list[Fields] = request[dialect.key]
        self._roles = [dialect.role_of(item) for item in self._items]
        self._keys = keys_of(map(self._fingerprint, range(len(self._items))))

    def history(self) -> History:
        """Return it in the shape that is folded."""
        fixed_tokens = self._counter.text(self._dialect.fixed_text(self._request))
        return History(self._keys, self._entry, fixed_tokens, as_turns=self._turns)

    def _fingerprint(self, index: int) -> str:
        """An instruction counts only by its place, since it outlasts every fold, and may hold the time of day."""
        if self._roles[index] == "system":
            return "system"
        return _canonical_json(self._dialect.identity(self._items[index]))

    def _entry(self, index: int) -> Entry:
        item = self._items[index]
        if self._roles[index] == "system":
            text = only_text(item)
            return Entry("system", self._counter.text(text or to_json(item)), text=text)
        entry = self._known.get(self._keys[index]) or self._read_entry(index)
        self._known.put(self._keys[index], entry)
        return entry._replace(id=self._source_id(index))

    def _read_entry(self, index: int) -> Entry:
        messages = _messages_in([self._items[index]])
        calls = [call.id for message in messages for call in message.tool_calls]
        answers = [message.tool_call_id for message in messages if message.tool_call_id]
        text = messages[-1].text.strip()[:MATCHED_CHARS] if messages else ""
        tokens = sum(map(self._counter.message, messages))
        return Entry(self._roles[index], tokens, "", text, tuple(calls), tuple(answers))

    def _source_id(self, index: int) -> str:
        """Codex's transcript has the same ids as its requests. For any other client, an id follows from the history."""
        own_id = string(self._items[index].get("id"))
        return own_id if self._host == "codex" and is_unique(own_id) else self._keys[index]

    def _turns(self) -> list[NewTurn]:
        """Return the turns up to the last reply and its results. A request after those may be only a side question."""
        new_turns = []
        replied = 0
        for indexes in self._by_turn():
            source_id = self._source_id(indexes[0])
            for number, message in enumerate(_messages_in([self._items[index] for index in indexes])):
                turn_id = id_from_source(self._host, f"{source_id}/{number}" if number else source_id)
                new_turns.append(NewTurn(message, id=turn_id))
                if message.role != "user":
                    replied = len(new_turns)
        return new_turns[:replied]

    def _by_turn(self) -> list[list[int]]:
        """Group the indexes of the items, other than instructions. In the Responses API, one reply is several items."""
        groups = []
        for role, indexes in groupby(range(len(self._items)), key=self._roles.__getitem__):
            if role == "assistant" and self._dialect is RESPONSES:
                groups.append(list(indexes))
            elif role != "system":
                groups += [[index] for index in indexes]
        return groups


def _messages_in(items: list[Fields]) -> list[Message]:
    if items[0].get("type") == "agent_message":  # From one of Codex's agents to another.
        return [Message("user", agent_text(items[0]))]
    return read_messages(items)
