"""The reader of opencode's database and exports: how to recognise them, and where its files are kept."""

import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from foldmem.core.fields import Fields
from foldmem.machine.settings import opencode_database
from foldmem.readers import databases
from foldmem.readers.base import AgentReader, Batch
from foldmem.readers.lenient import mapping, number, parse_object

if TYPE_CHECKING:
    from foldmem.readers.opening import Opening

# An object that opens with "info" and a session's id. Some versions print a line before it.
_EXPORT_START = rb'(?s)\W*(?:Exporting session[^{]*)?\{\s*"info"\s*:\s*\{[^{]*"id"\s*:\s*"ses'
# For each version of the database, a column that each of its tables has.
_KEY_COLUMNS = (
    {"session": "id", "message": "session_id", "part": "message_id"},
    {"session_v2": "id", "session_message": "session_id"},
)


def claims(opening: "Opening") -> bool:
    """Return whether the file is opencode's database, or what `opencode export` prints."""
    if opening.is_database:
        return any(map(opening.has_columns, _KEY_COLUMNS))
    return not opening.has_plain_turn and not opening.is_array and bool(re.match(_EXPORT_START, opening.start))


def read(path: str, cursor: str | None, session: str | None, ended: bool) -> Iterator[Batch]:
    """Yield what is new since `cursor` in one session, or in all of them if `session` is None."""
    from foldmem.readers.opencode import sessions

    if databases.is_database(path):
        return sessions.read_database(path, cursor, session, ended)
    return sessions.read_export(path, cursor, session, ended)


def history() -> Iterator[str]:
    """Yield the path of each database. A build from another channel than the usual has one of its own."""
    from foldmem.readers import places

    paths = places.files_in(places.data_home(), "opencode/opencode.db", "opencode/opencode-*.db")
    yield from filter(os.path.isfile, dict.fromkeys([opencode_database(), *paths]))


def _list_sessions(path: str) -> dict[str, float] | None:
    from foldmem.readers.opencode.sessions import last_updates

    if not databases.is_database(path):
        return None
    return {session: milliseconds / 1_000 for session, milliseconds in last_updates(path).items()}


def _context_size(model: str) -> int | None:
    """Return the context size of `provider/id`, or of a bare id, from opencode's cached catalogue of models."""
    providers = _read_catalogue()
    own_provider, _, model_id = model.partition("/")
    # The model's own provider is asked first, and then every provider, under the whole name and then the id alone.
    candidates = [(own_provider, model_id)]
    for name in (model, model_id):
        candidates += [(provider, name) for provider in providers]
    for provider, name in candidates:
        models = mapping(mapping(providers.get(provider)).get("models"))
        limits = mapping(mapping(models.get(name)).get("limit"))
        if number(limits.get("context")):
            return number(limits["context"])
    return None


def _read_catalogue() -> Fields:
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    try:
        with open(os.path.join(cache, "opencode", "models.json"), encoding="utf-8", errors="replace") as file:
            return parse_object(file.read()) or {}
    except OSError:
        return {}


READER = AgentReader(
    "opencode",
    claims,
    read,
    history,
    side_suffixes=databases.JOURNAL_SUFFIXES,
    list_sessions=_list_sessions,
    context_size=_context_size,
    undo_deletes_messages=True,
    checked_version="2.2.5",
)
