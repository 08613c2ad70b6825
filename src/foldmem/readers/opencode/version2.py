"""Putting a message of opencode 2 into the form of version 1, so that both give the same turns with the same ids."""

from collections.abc import Callable

from foldmem.core.fields import Fields
from foldmem.readers.content import join_lines
from foldmem.readers.lenient import mapping, mappings, string
from foldmem.readers.opencode.messages import StoredMessage

# The types of message that hold no conversation, or only what opencode or a plugin added to it.
BOOKKEEPING = ("idle", "system", "synthetic", "skill", "agent-switched", "model-switched", "location-switched")

Media = Callable[[str], str]  # Gives the base64 of the file at a `media:` address, or an empty text.


def as_version1(message_id: str, data: Fields, media: Media) -> StoredMessage:
    """Return a message of any type. One of an unknown type is a reply whose only part is of that type."""
    kind = string(data.get("type"))
    time = mapping(data.get("time"))
    if kind == "user":
        files = [_file(file, media) for file in mappings(data.get("files"))]
        return StoredMessage(message_id, {"role": "user", "time": time}, [_text(data.get("text")), *files])

    model = mapping(data.get("model"))
    info = data | {"role": "assistant", "providerID": model.get("providerID"), "modelID": model.get("id")}
    if kind == "assistant":
        return StoredMessage(message_id, info, [_part(part, media) for part in mappings(data.get("content"))])

    info["time"] = time | {"completed": data.get("status") != "running"}
    if kind == "compaction":
        return StoredMessage(message_id, info | {"summary": True}, [_text(data.get("summary"))])
    if kind == "shell":
        return StoredMessage(message_id, info, [_typed_command(data)])
    return StoredMessage(message_id, info, [{"type": kind}])


def _text(text: object) -> Fields:
    return {"type": "text", "text": text}


def _part(part: Fields, media: Media) -> Fields:
    if part.get("type") != "tool":
        return part
    state = mapping(part.get("state"))
    content = mappings(state.get("content"))
    texts = [string(block.get("text")) for block in content]
    output = join_lines([*texts, string(mapping(state.get("error")).get("message"))])
    files = [_file(block, media) for block in content if block.get("type") == "file"]
    state = state | {"output": output, "attachments": files}
    return {"type": "tool", "callID": part.get("id"), "tool": part.get("name"), "state": state}


def _typed_command(data: Fields) -> Fields:
    """Return a command that the person ran with `!` as a call of the shell tool, which is how version 1 records it."""
    state = {
        "status": "completed",
        "input": {"command": data.get("command")},
        "output": mapping(data.get("output")).get("output"),
        "metadata": {"exit": data.get("exit")},
    }
    return {"type": "tool", "callID": data.get("shellID"), "tool": "shell", "state": state}


def _file(file: Fields, media: Media) -> Fields:
    url = string(file.get("uri"))
    data = string(file.get("data"))
    if url.startswith("media:"):
        data = media(url.removeprefix("media:"))
    if data:
        url = f"data:{file.get('mime')};base64,{data}"
    return {"type": "file", "mime": file.get("mime"), "url": url}
