"""Making messages of the response to one request.

Copilot records each round of the model's text and calls with the request's result. A request that was stopped has only
the pieces that VS Code showed.
"""

from collections.abc import Iterator

from foldmem.core.fields import Fields
from foldmem.core.turns import Message
from foldmem.readers import blocks
from foldmem.readers.lenient import listed, mapping, mappings, string


def read(request: Fields) -> Iterator[list[Message]]:
    """Yield each reply with the results of its calls."""
    metadata = mapping(mapping(request.get("result")).get("metadata"))
    rounds = mappings(metadata.get("toolCallRounds"))
    for each_round in rounds:
        yield _round(each_round, mapping(metadata.get("toolCallResults")))
    if not rounds:
        yield from _shown(listed(request.get("response")))


def _round(each_round: Fields, results_by_call: Fields) -> list[Message]:
    thinking = "".join(map(string, listed(mapping(each_round.get("thinking")).get("text"))))
    content = [*blocks.thinking_block(thinking), string(each_round.get("response"))]
    for call in mappings(each_round.get("toolCalls")):
        content.append(blocks.call_block(call.get("id"), call.get("name"), call.get("arguments")))
    reply = blocks.message_of("assistant", content)
    answered = [call.id for call in reply.tool_calls if call.id in results_by_call]
    return [reply, *(blocks.result_of(call_id, _rendered(results_by_call[call_id])) for call_id in answered)]


def _rendered(value: object) -> str:
    """Return the text in a tool's result, which is a tree of the elements of a prompt."""
    match value:
        case str(text):
            return text
        case {"text": str(text)}:
            return f"\n{text}" if mapping(value).get("lineBreakBefore") else text
        case list(items):
            return "".join(map(_rendered, items))
        case {"content": inner} | {"value": inner} | {"node": inner} | {"children": inner}:
            return _rendered(inner)
    return ""


def _shown(pieces: list[object]) -> Iterator[list[Message]]:
    text = ""
    thinking: list[Fields] = []
    for index, piece in enumerate(pieces):
        fields = mapping(piece)
        if fields.get("kind") == "thinking":
            thinking += blocks.thinking_block(fields.get("value"))
        elif call := _shown_call(fields, f"call_{index}"):
            yield [blocks.message_of("assistant", [*thinking, text, call]), *_shown_result(fields, call["id"])]
            text = ""
            thinking = []
        else:
            text += _shown_text(piece)
    yield [blocks.message_of("assistant", [*thinking, text])]


def _shown_text(piece: object) -> str:
    match piece:
        case str(text) | {"kind": "markdownContent", "content": {"value": str(text)}}:
            return text
        case {"kind": "inlineReference", "inlineReference": {"name": str(name)} | {"path": str(name)}}:
            return f"`{name}`"
        case {"value": str(text), **rest} if "kind" not in rest:
            return text
    return ""


def _shown_call(piece: Fields, default_id: str) -> Fields | None:
    call_id = string(piece.get("toolCallId")) or default_id
    if piece.get("kind") == "textEditGroup":
        edit = {"path": mapping(piece.get("uri")).get("fsPath"), "edits": piece.get("edits")}
        return blocks.call_block(call_id, "edit", edit)
    if piece.get("kind") != "toolInvocationSerialized":
        return None
    command = mapping(mapping(piece.get("toolSpecificData")).get("commandLine"))
    if command:
        return blocks.call_block(
            call_id, piece.get("toolId"), {"command": command.get("userEdited") or command.get("original")}
        )
    return blocks.call_block(call_id, piece.get("toolId"), {"description": _rendered(piece.get("invocationMessage"))})


def _shown_result(piece: Fields, call_id: str) -> list[Message]:
    terminal = mapping(piece.get("toolSpecificData"))
    output = _rendered(terminal.get("terminalCommandOutput") or piece.get("pastTenseMessage"))
    failed = bool(mapping(terminal.get("terminalCommandState")).get("exitCode"))
    return [blocks.result_of(call_id, output, failed)] if output or piece.get("done") else []
