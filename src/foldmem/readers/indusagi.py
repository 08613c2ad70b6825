"""The reader of indusagi's sessions: JSON Lines that hold a tree of nodes, and a head that points at one of them.

The names of a block's fields are not documented, so the likely ones are tried. If none is there, all of it is kept.
"""

from collections.abc import Iterable, Iterator

from foldmem.core.errors import BadInput
from foldmem.core.fields import Fields, as_fields, as_role, from_base64, list_of_objects, name_or_id
from foldmem.core.ids import id_from_source
from foldmem.core.text import quoted, to_json
from foldmem.core.turns import Attachment, Message, Thinking, ToolCall, Turn
from foldmem.formats.archive import Record
from foldmem.formats.text_files import json_objects, numbered_lines, open_text
from foldmem.readers.foreign import FollowedSession, checked, first_time
from foldmem.readers.opening import Opening
from foldmem.readers.records import LocatedRecord, RecordReader


def claims(opening: Opening) -> bool:
    """Return whether the file's first line is a node or a head."""
    match opening.first_object:
        case {"type": "node", "node": _} | {"type": "head", "leaf": _}:
            return True
    return False


def read(path: str, session: str, shown_as: str) -> Iterator[LocatedRecord]:
    """Yield the session and its turns. Branches that the head has left are kept too, as after a rewind."""
    session = session.rpartition("/")[2]  # The file's name alone is the session's id, whatever folder it is in.
    with open_text(path) as file:
        rows = json_objects(numbered_lines(file, shown_as))
        yield from checked(_records(rows, session), shown_as)


def _records(rows: Iterable[Fields], session: str) -> Iterator[Record]:
    turns: list[Turn] = []
    last_turn_of_node: dict[str, str | None] = {}
    head_node = ""
    for row in rows:
        if row.get("type") == "head":
            head_node = str(row.get("leaf"))
        elif row.get("type") == "node":
            node = as_fields(row["node"], "a node")
            if str(node["id"]) not in last_turn_of_node:
                turns += _add_node(node, session, last_turn_of_node)
    if turns:
        head = last_turn_of_node.get(head_node) or turns[-1].id
        yield FollowedSession(session, turns[0].at, turns[-1].at, head=head)
        yield from turns


def _add_node(node: Fields, session: str, last_turn_of_node: dict[str, str | None]) -> list[Turn]:
    """Return a node's turns, each the child of the one before, and record the last of them for the node's children."""
    if node.get("parent") and str(node["parent"]) not in last_turn_of_node:
        raise BadInput(f"the parent {quoted(node['parent'])} is not an earlier node. Restore the missing lines.")
    parent = last_turn_of_node.get(str(node.get("parent")))
    turns = []
    for index, message in enumerate(_messages(as_fields(node["turn"], "a turn"))):
        turn_id = id_from_source(session, f"{node['id']} {index}")
        turns.append(Turn(turn_id, session, first_time(node, "createdat"), message, parent))
        parent = turn_id
    last_turn_of_node[str(node["id"])] = parent
    return turns


def _messages(turn: Fields) -> Iterator[Message]:
    """Yield a message for each tool result, and then one for all of the other blocks."""
    other_blocks = []
    for block in list_of_objects(turn, "blocks"):
        if block.get("kind") == "tool_result":
            text = _text(block, "output", "content", "result", "text")
            failed = bool(block.get("iserror") or block.get("is_error"))
            yield Message("tool", text, tool_call_id=_call_id(block), is_error=failed)
        else:
            other_blocks.append(block)
    if other_blocks:
        yield _message(turn, other_blocks)


def _message(turn: Fields, blocks: list[Fields]) -> Message:
    role = as_role(turn.get("role"))
    texts = []
    calls = []
    thoughts = []
    images = []
    for block in blocks:
        match block:
            case {"kind": "tool_call"}:
                arguments = _first_field(block, "input", "arguments", "args")
                calls.append(ToolCall(_call_id(block), str(block.get("name", "tool")), arguments))
            case {"kind": "thinking"}:
                thoughts.append(Thinking(_text(block, "text", "thinking")))
            case {"kind": "image", "data": str(data)}:
                media_type = name_or_id(block, "mediatype") or name_or_id(block, "mimetype") or "image/png"
                images.append(Attachment(media_type, from_base64(data)))
            case _:
                texts.append(_text(block, "text"))
    return Message(role, "\n".join(texts), tuple(calls), thinking=tuple(thoughts), attachments=tuple(images))


def _first_field(block: Fields, *keys: str) -> object:
    """Return the value under the first of these keys that the block has, or else the whole block."""
    for key in keys:
        if key in block:
            return block[key]
    return block


def _text(block: Fields, *keys: str) -> str:
    value = _first_field(block, *keys)
    return value if isinstance(value, str) else to_json(value)


def _call_id(block: Fields) -> str:
    for key in ("callid", "toolcallid", "call_id", "tool_call_id", "id"):
        if key in block:
            return str(block[key])
    return "call"


READER = RecordReader("indusagi", claims, read)
