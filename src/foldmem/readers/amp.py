"""The reader of Amp's threads: those that old versions kept on disk, and what `amp threads export` prints."""

from collections.abc import Iterator

from foldmem.core.fields import Fields
from foldmem.core.turns import Message
from foldmem.machine.repository import remote_name
from foldmem.readers import blocks, places
from foldmem.readers.content import as_report, as_summary, reply_meta
from foldmem.readers.lenient import listed, mapping, mappings, number, short_name, string
from foldmem.readers.opening import Opening
from foldmem.readers.whole_chats import Chat, document_at, whole_reader

_UNFINISHED = ("streaming", "in-progress", "queued", "blocked-on-user")


def claims(opening: Opening) -> bool:
    """Return whether the file is one JSON document with a thread's id and its messages."""
    document = opening.document
    return string(document.get("id")).startswith("T-") and isinstance(document.get("messages"), list)


def parse(path: str, _session: str | None, ended: bool) -> Iterator[Chat]:
    """Yield the thread. A last message that is still being written waits, unless the thread has ended."""
    thread = mapping(document_at(path))
    trees = mappings(mapping(mapping(thread.get("env")).get("initial")).get("trees"))
    tree = trees[0] if trees else {}
    chat = Chat("amp", path, thread.get("id"), places.path_in(tree.get("uri")), thread.get("title"))
    repository = mapping(tree.get("repository"))
    commit = short_name(repository.get("sha")) or None
    chat.details = chat.details._replace(remote=remote_name(string(repository.get("url"))), commit=commit)
    chat.remember_time(thread.get("created"))
    rows = mappings(thread.get("messages"))
    if rows and not ended and _is_unfinished(rows[-1]):
        rows.pop()
    for row in rows:
        chat.remember_time(mapping(row.get("meta")).get("sentAt") or mapping(row.get("usage")).get("timestamp"))
        messages = _messages(row)
        # An export has other keys than the file on disk, so the id is made of the words alone.
        chat.add([(message.text, message.tool_calls) for message in messages], messages)
    yield chat


def _is_unfinished(row: Fields) -> bool:
    states = [mapping(block.get("run")).get("status") for block in mappings(row.get("content"))]
    return any(state in _UNFINISHED for state in [mapping(row.get("state")).get("type"), *states])


def _messages(row: Fields) -> list[Message]:
    content = [_as_block(block) for block in listed(row.get("content"))]
    if row.get("role") == "assistant":
        return [blocks.message_of("assistant", content)._replace(meta=_meta(mapping(row.get("usage"))))]
    if row.get("role") == "user":
        return blocks.messages_in("user", content)
    is_summary = any(block.get("type") == "summary" for block in mappings(content))
    notice = blocks.message_of("user", content)
    return [as_summary(notice) if is_summary else as_report(notice)]


def _as_block(block: object) -> object:
    match block:
        case {"type": "tool_result", "toolUseID": call_id, "run": dict(run)}:
            result = run.get("result")
            failed = run.get("status") != "done" or bool(mapping(result).get("exitCode"))
            error = mapping(run.get("error")).get("message") or run.get("error") or run.get("reason")
            return blocks.result_block(call_id, [*blocks.output_of(result), *listed(error)], failed)
    return block


def _meta(usage: Fields) -> Fields | None:
    counts = [number(usage.get(key)) for key in ("totalInputTokens", "cacheReadInputTokens", "outputTokens")]
    written = number(usage.get("cacheCreationInputTokens"))
    return reply_meta(string(usage.get("model")), *counts, cache_write=written) or None


def history() -> list[str]:
    """Return the path of each thread on disk."""
    return places.files_in(places.data_home(), "amp/threads/T-*.json")


READER = whole_reader("amp", claims, parse, history)
