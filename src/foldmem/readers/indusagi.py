"""The reader of indusagi's sessions: JSON Lines that hold a tree of nodes, and a head that points at one of them.

The library's nodes hold blocks whose fields are not documented, so the likely names are tried. If none is there, all
of the block is kept. The coding agent's entries, in `.ndjson` files, hold messages in Pi's shape.
"""

from collections.abc import Iterable, Iterator

from foldmem.core.errors import BadInput
from foldmem.core.fields import Fields, as_fields, as_role, from_base64, list_of_objects, name_or_id
from foldmem.core.records import Skipped
from foldmem.core.text import quoted, to_json
from foldmem.core.turns import Attachment, Message, Thinking, ToolCall
from foldmem.formats.archive import Record
from foldmem.formats.text_files import NumberedLine, json_objects, numbered_lines, open_text
from foldmem.readers.blocks import message_of
from foldmem.readers.content import as_report
from foldmem.readers.foreign import checked, first_time
from foldmem.readers.lenient import mapping, parse_object
from foldmem.readers.opening import Opening
from foldmem.readers.pi import messages as pi_messages
from foldmem.readers.records import LocatedRecord, RecordReader
from foldmem.readers.tree import Tree

_AGENT_SCHEMA = "indus/transcript@1"


def claims(opening: Opening) -> bool:
    """Return whether the file's first line is a node or a head."""
    match opening.first_object:
        case {"type": "node", "node": _} | {"type": "head", "leaf": _}:
            return True
    return _is_agents(opening)


def _is_agents(opening: Opening) -> bool:
    return any(row.get("schema") == _AGENT_SCHEMA for row in (opening.first_object, *opening.rows))


def read(path: str, session: str, shown_as: str) -> Iterator[LocatedRecord]:
    """Yield the session and its turns. Branches that the head has left are kept too, as after a rewind."""
    session = session.rpartition("/")[2]  # The file's name alone is the session's id, whatever folder it is in.
    with open_text(path) as file:
        lines = numbered_lines(file, shown_as)
        if _is_agents(Opening(path)):
            yield from checked(_agents_records(lines, session, shown_as), shown_as)
        else:
            yield from checked(_librarys_records(json_objects(lines), session), shown_as)


def _librarys_records(rows: Iterable[Fields], session: str) -> Iterator[Record]:
    tree = Tree(session)
    head = ""
    for row in rows:
        if row.get("type") == "head":
            head = str(row.get("leaf"))
        elif row.get("type") == "node":
            node = as_fields(row["node"], "a node")
            if node.get("parent") and str(node["parent"]) not in tree:
                raise BadInput(
                    f"the parent {quoted(node['parent'])} is not an earlier node. Restore the missing lines."
                )
            messages = _messages(as_fields(node["turn"], "a turn"))
            tree.add(str(node["id"]), node.get("parent"), first_time(node, "createdat"), messages)
    return tree.records(head)


def _agents_records(lines: Iterable[NumberedLine], session: str, shown_as: str) -> Iterator[Record]:
    """Yield the coding agent's session. Like the agent itself, go on after a line that cannot be read."""
    tree = Tree(session)
    head = ""
    for number, line in lines:
        row = parse_object(line) or {}
        if row.get("kind") == "head":
            head = str(row.get("leaf"))
        elif row.get("kind") == "entry" and row.get("id"):
            message = mapping(row.get("message"))
            # A notification or an extension's note is kept too, as the agent's own report.
            messages = pi_messages.read(message) or [as_report(message_of("user", message.get("content") or message))]
            tree.add(str(row["id"]), row.get("prev"), first_time(row, "at"), messages)
        else:
            yield Skipped(f"{shown_as}, line {number}: neither an entry nor a head")
    yield from tree.records(head)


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
