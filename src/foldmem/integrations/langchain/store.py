"""A LangGraph store on the log.

Each of LangGraph's namespaces is a session, and each write a turn in it. The last turn for a key has its value. So the
items are exported, synced and erased with the rest of a user's memory, and are found by the same search.
"""

import asyncio
import operator
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from langgraph.runtime import Runtime, get_runtime
from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    MatchCondition,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    get_text_at_path,
    validate_op_namespace,
)

from foldmem import BadInput, Memory, Message, RemoteMemory
from foldmem.core.text import quoted
from foldmem.core.turns import strings_in
from foldmem.integrations.chats import AnyMemory, chosen, opened

Path = tuple[str, ...]

SESSION_PREFIX = "langgraph."  # LangGraph allows no dot in a label, so dots can join them.
MAX_HITS = 200

_ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


class FoldmemStore(BaseStore):
    """LangGraph's `BaseStore`. A `query` ranks the items by foldmem's search, which needs no embedding model.

    Args:
        user: The end user whose items these are, or a function of the run's `Runtime` that returns the user.
        memory: What `foldmem.open`, `foldmem.aio.open` or `foldmem.connect` returns. The default is the first.
    """

    def __init__(
        self, *, user: str | Callable[[Runtime[Any]], str] | None = None, memory: AnyMemory | None = None
    ) -> None:
        self._user = user
        self._memory = memory

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """Carry out the operations. As in LangGraph's own stores, the reads see none of the batch's writes."""
        ops = list(ops)
        for op in ops:
            validate_op_namespace(op)
        with opened(self._memory, chosen(self._user, get_runtime)) as memory:
            results = [_read(memory, op) for op in ops]
            for op in ops:
                if isinstance(op, PutOp):
                    memory.session(_session_name(op.namespace), create=True).extend([_as_message(op)])
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        """Do the same, without blocking the event loop."""
        return await asyncio.to_thread(self.batch, ops)


class _Current(NamedTuple):
    """An item, and the turn that last wrote it."""

    item: Item
    turn_id: str


def _read(memory: Memory | RemoteMemory, op: Op) -> Result:
    if isinstance(op, PutOp):
        return None
    paths = _paths(memory)
    if isinstance(op, GetOp):
        found = _items_in(memory, op.namespace).get(op.key) if op.namespace in paths else None
        return found.item if found else None
    if isinstance(op, SearchOp):
        prefix = op.namespace_prefix
        return _search(memory, op, [path for path in paths if path[: len(prefix)] == prefix])
    return _list_namespaces(memory, op, paths)


def _search(memory: Memory | RemoteMemory, op: SearchOp, paths: list[Path]) -> list[SearchItem]:
    """Return the items that pass the filter: those that match the query first, and then the last written."""
    found = []
    for path in paths:
        hits = memory.search(op.query, MAX_HITS, session=_session_name(path)) if op.query else []
        scores = {hit.id: hit.score for hit in reversed(hits)}  # A long item may have several. The best comes first.
        for item, turn_id in _items_in(memory, path).values():
            if _passes(item.value, op.filter or {}):
                score = scores.get(turn_id)
                found.append(SearchItem(path, item.key, item.value, item.created_at, item.updated_at, score))
    found.sort(key=lambda item: (item.score is not None, item.score or 0, item.updated_at), reverse=True)
    return found[op.offset : op.offset + op.limit]


def _list_namespaces(memory: Memory | RemoteMemory, op: ListNamespacesOp, paths: list[Path]) -> list[Path]:
    listed = set()
    for path in paths:
        if all(_meets(path, condition) for condition in op.match_conditions or ()) and _items_in(memory, path):
            listed.add(path[: op.max_depth])
    return sorted(listed)[op.offset : op.offset + op.limit]


def _session_name(path: Path) -> str:
    return SESSION_PREFIX + ".".join(path)


def _paths(memory: Memory | RemoteMemory) -> list[Path]:
    names = [session.name for session in memory.sessions() if session.name.startswith(SESSION_PREFIX)]
    return [tuple(name.removeprefix(SESSION_PREFIX).split(".")) for name in names]


def _as_message(op: PutOp) -> Message:
    """Return the turn for a write. Its text is what a query is matched against."""
    value = None if op.value is None else dict(op.value)
    texts: list[str] = []
    if op.index is None:
        texts += strings_in(value)
    for field in op.index or ():
        texts += get_text_at_path(value, field)
    return Message("system", "\n".join(texts), meta={"item": [op.key, value]})


def _items_in(memory: Memory | RemoteMemory, path: Path) -> dict[str, _Current]:
    """Return a namespace's items by their keys. An erased write no longer counts."""
    items: dict[str, _Current] = {}
    for turn in memory.session(_session_name(path)).turns():
        match turn.message.meta:
            case {"item": [str(key), dict(value)]}:
                created = items[key].item.created_at if key in items else turn.at
                item = Item(value=value, key=key, namespace=path, created_at=created, updated_at=turn.at)
                items[key] = _Current(item, turn.id)
            case {"item": [str(key), None]}:
                items.pop(key, None)
    return items


def _meets(path: Path, condition: MatchCondition) -> bool:
    length = len(condition.path)
    if len(path) < length:
        return False
    part = path[:length] if condition.match_type == "prefix" else path[len(path) - length :]
    return all(wanted in ("*", label) for wanted, label in zip(condition.path, part, strict=True))


def _passes(value: object, wanted: object) -> bool:
    """Say whether a value passes a filter: a value that it must equal, or an object of fields or of operators."""
    if not isinstance(wanted, Mapping):
        return value == wanted
    return all(_passes_entry(value, key, operand) for key, operand in wanted.items())


def _passes_entry(value: Any, key: str, operand: Any) -> bool:
    if not key.startswith("$"):
        return isinstance(value, Mapping) and _passes(value.get(key), operand)
    if key == "$eq":
        return bool(value == operand)
    if key == "$ne":
        return bool(value != operand)
    if key not in _ORDERINGS:
        raise BadInput(f"the filter has the operator {quoted(key)}. Use $eq, $ne, {', '.join(_ORDERINGS)}.")
    try:
        return bool(_ORDERINGS[key](value, operand))
    except TypeError:  # The field is missing, or of another type.
        return False
