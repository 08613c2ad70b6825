"""The reader of Cursor's chats: how to recognise its two kinds of file, and where they are kept."""

import os
from collections.abc import Iterator

from foldmem.readers import databases, places
from foldmem.readers.cursor import editor, transcripts
from foldmem.readers.opening import Opening
from foldmem.readers.whole_chats import Chat, whole_reader


def claims(opening: Opening) -> bool:
    """Return whether the file is the editor's database, or has rows with a role beside a message's content."""
    if opening.is_database:
        return opening.has_columns({"cursorDiskKV": "key"})
    for row in opening.rows:
        match row:
            case {"role": _, "message": {"content": _}, **rest}:
                return "text" not in rest and "content" not in rest
    return False


def parse(path: str, session: str | None, ended: bool) -> Iterator[Chat]:
    """Yield one chat of the database, all of them if `session` is None, or the chat of a transcript."""
    if not databases.is_database(path):
        yield _with_slug(_editors_copy(path, ended) or transcripts.read_chat(path), path)
        return
    projects = places.files_in(home(), "projects/*/agent-transcripts")
    for chat_id in [session] if session else editor.last_updates(path):
        chat = editor.read_chat(path, chat_id, ended)
        if chat:
            folders = [os.path.join(project, chat_id) for project in projects]
            yield _with_slug(chat, next(filter(os.path.isdir, folders), path))


def _editors_copy(transcript: str, ended: bool) -> Chat | None:
    """Return the editor's own record of a transcript's chat, which has more. Reading both would double it."""
    if not os.path.isfile(editor.database_path()):
        return None
    return editor.read_chat(editor.database_path(), os.path.splitext(os.path.basename(transcript))[0], ended)


def _with_slug(chat: Chat, transcript: str) -> Chat:
    """Let the place of its transcript say where a chat ran, in case nothing else does."""
    chat.details = chat.details._replace(folder_slug=transcripts.slug_of_project(transcript))
    return chat


def home() -> str:
    """Return the folder in which Cursor's agent keeps its settings and transcripts."""
    return places.folder_from("CURSOR_CONFIG_DIR", "~/.cursor")


def history() -> list[str]:
    """Return the path of the editor's database, and of each transcript."""
    database = [editor.database_path()] if os.path.isfile(editor.database_path()) else []
    return database + places.files_in(home(), "projects/*/agent-transcripts/**/*.jsonl")


def _list_sessions(path: str) -> dict[str, float] | None:
    return editor.last_updates(path) if databases.is_database(path) else None


READER = whole_reader("cursor", claims, parse, history, _list_sessions, editor.composer_of)
