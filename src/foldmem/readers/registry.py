"""Telling which host wrote a file, and reading it. A hook pays for importing only its own host's reader."""

import re
from collections.abc import Iterator

from foldmem.core.errors import BadInput
from foldmem.core.fields import Fields
from foldmem.core.limits import MB
from foldmem.core.text import quoted, well_formed
from foldmem.readers import databases
from foldmem.readers.base import Batch
from foldmem.readers.jsonl_tail import read_lines
from foldmem.readers.lenient import parsed

_LONGEST_PATH = 1_000
_OPENING_LINES, _OPENING_BYTES = 20, 16 * MB
_GEMINI_DOCUMENT = rb'(?s)\W*\{(?=[^\[]*"sessionId"\s*:)[^\[]*"(?:projectHash|startTime)"\s*:'
_OPENCODE_EXPORT = rb'(?s)\W*(?:Exporting session[^{]*)?\{\s*"info"\s*:\s*\{[^{]*"id"\s*:\s*"ses'


def host_of(path: str) -> str | None:
    try:
        with open(path, "rb") as file:
            start = file.read(4096)
            if start.startswith(databases.MAGIC):
                from foldmem.readers.opencode.sessions import is_database

                return "opencode" if is_database(path) else None
            if start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"["):
                return None
            file.seek(0)
            lines = [file.readline(max(_OPENING_BYTES - file.tell(), 0)) for _ in range(_OPENING_LINES)]
    except (OSError, ValueError):
        return None
    for line in lines:
        row = parsed(line.decode("utf-8", "replace")) or {}
        if "role" in row:
            return None
        if host := _host_of_row(row):
            return host
    return "gemini" if re.match(_GEMINI_DOCUMENT, start) else "opencode" if re.match(_OPENCODE_EXPORT, start) else None


def read(
    host: str, path: str, cursor: str | None = None, session: str | None = None, *, ended: bool = False
) -> Iterator[Batch]:
    """What is new since `cursor`. `session` picks one session of an opencode database.

    A last reply that is plainly unfinished, such as a call without its result, waits for the next read. `ended` says
    that the host has stopped writing, and gives that too. If more of it does come, the rest is a turn of its own,
    except in opencode, which rewrites a reply in place: there the rest is missed.
    """
    try:
        for reading in _readings(host, path, cursor, session, ended):
            yield reading._replace(details=reading.details._replace(folder=_if_path(reading.details.folder)))
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}. Give a transcript of {host} that can be read.") from None


def _readings(host: str, path: str, cursor: str | None, session: str | None, ended: bool) -> Iterator[Batch]:
    match host:
        case "claude-code":
            from foldmem.readers.claude_code.transcript import ClaudeCode

            return read_lines(ClaudeCode, path, cursor, ended)
        case "codex":
            from foldmem.readers.codex.rollout import Codex

            return read_lines(Codex, path, cursor, ended)
        case "gemini":
            from foldmem.readers.gemini.files import read_gemini

            return read_gemini(path, cursor, ended)
        case "opencode":
            from foldmem.readers.opencode import sessions

            with open(path, "rb") as file:
                in_database = file.read(len(databases.MAGIC)) == databases.MAGIC
            return (sessions.read_database if in_database else sessions.read_export)(path, cursor, session, ended)
    raise BadInput(f"{quoted(host)} is not a host. Use claude-code, codex, gemini or opencode.")


def _if_path(folder: str | None) -> str | None:
    is_path = folder and "\0" not in folder and len(folder) <= _LONGEST_PATH and well_formed(folder) == folder
    return folder if is_path else None


def _host_of_row(row: Fields) -> str | None:
    match row:
        case {"type": "session_meta" | "response_item" | "event_msg" | "turn_context", "payload": dict()}:
            return "codex"
        case {"record_type": "state"} | {"id": str(), "timestamp": str(), "instructions": _}:
            return "codex"
        case {"id": str(), "timestamp": str(), **rest} if rest.keys() <= {"git", "cwd", "originator", "cli_version"}:
            return "codex"
        case {"type": str(), "sessionId": str()} | {"type": "user" | "assistant", "uuid": str(), "message": dict()}:
            return "claude-code"
        case {"type": "summary", "leafUuid": _} | {"type": "file-history-snapshot"}:
            return "claude-code"
        case {"sessionId": str(), "projectHash": _} | {"sessionId": str(), "startTime": _}:
            return "gemini"
        case {"type": "user" | "gemini", "id": str(), "timestamp": _, "content": _}:
            return "gemini"
    return None
