"""Keeping a session's metadata, and finding the turns that have some.

A turn's metadata is in its `meta`. A session's is an entry, so that it is exported, synced and erased like a task.
"""

import json
from contextlib import suppress

from foldmem.core import metadata
from foldmem.core.facts import Entry
from foldmem.core.metadata import Metadata
from foldmem.store import records, sessions, turn_meta, turns
from foldmem.store.open_namespace import OpenNamespace


def of_sessions(namespace: OpenNamespace) -> dict[str, Metadata]:
    """Return the metadata of each session that has any, by its name."""
    found: dict[str, Metadata] = {}
    for entry in records.listing(namespace, Entry, live=True):
        if entry.kind == "metadata" and entry.session:
            with suppress(ValueError):  # An imported entry may hold any text.
                found[entry.session] = metadata.checked(json.loads(entry.text))
    return found


def matching_turns(namespace: OpenNamespace, wanted: Metadata) -> set[int]:
    """Return the row ids of the turns that have every wanted value, of their own or else from their session."""
    wanted = metadata.checked(wanted)
    rows = turns.rows_of(namespace)
    inherited: dict[int, Metadata] = {}
    for name, of_session in of_sessions(namespace).items():
        session = sessions.find(namespace, name)
        if session and not wanted.keys().isdisjoint(of_session):
            inherited |= dict.fromkeys(turns.rows_of(namespace, session=session.row), of_session)

    own = dict(turn_meta.values_of(namespace.db, rows, metadata.KEY))
    matching = set()
    for row in own.keys() | inherited.keys():
        values = dict(inherited.get(row, {}))
        if isinstance(own.get(row), dict):
            values |= own[row]
        if wanted.items() <= values.items():
            matching.add(row)
    return matching
