"""The reader of Copilot's chats in VS Code: one JSON document, or in newer versions a log of changes to one."""

from collections.abc import Iterator

from foldmem.core.fields import Fields
from foldmem.core.turns import Message
from foldmem.readers import places
from foldmem.readers.content import as_report, reply_meta
from foldmem.readers.lenient import mapping, mappings, string
from foldmem.readers.opening import Opening
from foldmem.readers.vscode import changes, responses
from foldmem.readers.whole_chats import Chat, document_at, rows_at, side_document, whole_reader

_MARKS = {"responderusername", "initiallocation", "sessionid"}  # Keys of a chat, of which an export lacks the last.


def claims(opening: Opening) -> bool:
    """Return whether the file is a chat with its requests, or a log that starts with one."""
    if _is_log(opening):
        return True
    return isinstance(opening.document.get("requests"), list) and not _MARKS.isdisjoint(opening.document)


def _is_log(opening: Opening) -> bool:
    first = next(opening.agent_rows, {})
    return first.get("kind") == changes.FIRST_STATE and "requests" in mapping(first.get("v"))


def parse(path: str, _session: str | None, ended: bool) -> Iterator[Chat]:
    """Yield the chat. The response to its last request waits until it has a result, unless the chat has ended."""
    document, failures = changes.replay(rows_at(path)) if _is_log(Opening(path)) else (mapping(document_at(path)), 0)
    workspace = mapping(side_document(path, "..", "workspace.json"))
    folder = places.path_in(workspace.get("folder") or document.get("workingDirectory"))
    chat = Chat("vscode", path, document.get("sessionId"), folder, document.get("customTitle"))
    for _ in range(failures):
        chat.count_unknown("change that cannot be made")
    chat.remember_time(document.get("creationDate"))
    requests = mappings(document.get("requests"))
    for request in requests:
        chat.remember_time(request.get("timestamp"))
        prompt = string(mapping(request.get("message")).get("text") or request.get("message"))
        chat.add(request.get("requestId") or prompt, [Message("user", prompt)])
        if ended or request is not requests[-1] or not _is_running(request):
            _add_response(chat, request)
    yield chat


def _is_running(request: Fields) -> bool:
    return "result" not in request and mapping(request.get("modelState")).get("value") == 0


def _add_response(chat: Chat, request: Fields) -> None:
    meta = reply_meta(string(request.get("modelId"))) or None
    for reply, *results in responses.read(request):
        chat.add([reply.text, reply.tool_calls], [reply._replace(meta=meta), *results])
    error = string(mapping(mapping(request.get("result")).get("errorDetails")).get("message"))
    if error:
        chat.add(error, [as_report(Message("user", error))])


def history() -> list[str]:
    """Return the path of each chat, in a workspace or in a window without one."""
    return places.editors_files(
        "workspaceStorage/*/chatSessions/*.json*", "globalStorage/emptyWindowChatSessions/*.json*"
    )


READER = whole_reader("vscode", claims, parse, history)
