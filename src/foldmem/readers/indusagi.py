"""indusagi's sessions: a tree of nodes, and a head."""

from collections.abc import Iterable, Iterator

from foldmem.core.errors import BadInput
from foldmem.core.fields import Fields, as_fields, as_role, from_base64, label, objects
from foldmem.core.ids import id_from_source
from foldmem.core.text import quoted, to_json
from foldmem.core.turns import Attachment, Message, Thinking, ToolCall, Turn
from foldmem.formats.archive import Record
from foldmem.readers.foreign import Followed, when


def read(lines: Iterable[Fields], session: str) -> Iterator[Record]:
    """Branches that the head has left are kept too, as after a rewind."""
    turns: list[Turn] = []
    last: dict[str, str | None] = {}  # By node: its last turn.
    leaf = None
    for fields in lines:
        leaf = str(fields.get("leaf")) if fields.get("type") == "head" else leaf
        if fields.get("type") != "node" or str((node := as_fields(fields["node"], "a node"))["id"]) in last:
            continue
        if node.get("parent") and str(node["parent"]) not in last:
            raise BadInput(f"the parent {quoted(node['parent'])} is not an earlier node. Restore the missing lines.")
        parent = last.get(str(node.get("parent")))
        for index, message in enumerate(_messages(as_fields(node["turn"], "a turn"))):
            turn_id = id_from_source(session, f"{node['id']} {index}")
            turns.append(Turn(turn_id, session, when(node, "createdat"), message, parent))
            parent = turn_id
        last[str(node["id"])] = parent
    if turns:
        yield Followed(session, turns[0].at, turns[-1].at, head=last.get(leaf or "") or turns[-1].id)
        yield from turns


def _messages(turn: Fields) -> Iterator[Message]:
    """The names of a block's fields are not documented, so the likely ones are tried, and otherwise all is kept."""
    blocks = objects(turn, "blocks")

    def of(*kinds: str) -> list[Fields]:
        return [block for block in blocks if block.get("kind") in kinds]

    for block in of("tool_result"):
        text, failed = (
            _text(block, "output", "content", "result", "text"),
            block.get("iserror") or block.get("is_error"),
        )
        yield Message("tool", text, tool_call_id=_call_id(block), is_error=bool(failed))
    images = [block for block in of("image") if isinstance(block.get("data"), str)]
    plain = [block for block in blocks if block not in (*images, *of("thinking", "tool_call", "tool_result"))]
    if len(of("tool_result")) < len(blocks):
        yield Message(
            as_role(turn.get("role")),
            "\n".join(_text(block, "text") for block in plain),
            tuple(
                ToolCall(_call_id(b), str(b.get("name", "tool")), _first(b, "input", "arguments", "args"))
                for b in of("tool_call")
            ),
            thinking=tuple(Thinking(_text(block, "text", "thinking")) for block in of("thinking")),
            attachments=tuple(
                Attachment(label(b, "mediatype") or label(b, "mimetype") or "image/png", from_base64(b["data"]))
                for b in images
            ),
        )


def _first(block: Fields, *keys: str) -> object:
    return next((block[key] for key in keys if key in block), block)


def _text(block: Fields, *keys: str) -> str:
    value = _first(block, *keys)
    return value if isinstance(value, str) else to_json(value)


def _call_id(block: Fields) -> str:
    return next(
        (str(block[key]) for key in ("callid", "toolcallid", "call_id", "tool_call_id", "id") if key in block), "call"
    )
