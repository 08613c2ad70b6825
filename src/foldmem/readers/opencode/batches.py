"""Reading one of opencode's sessions in batches, with a cursor that counts the messages that are done."""

import json
from collections import Counter
from collections.abc import Callable, Iterator

from foldmem.core.fields import Fields, IncomingMessage
from foldmem.core.times import EPOCH
from foldmem.core.turns import Message
from foldmem.readers import base
from foldmem.readers.base import Batch, Rewinds, SessionDetails
from foldmem.readers.lenient import mapping, number, parse_object, short_name, string, timestamp
from foldmem.readers.opencode import messages
from foldmem.readers.opencode.messages import StoredMessage
from foldmem.readers.source_ids import checksum


def read_session(
    session: Fields, message_ids: list[str], fetch: Callable[[int], StoredMessage], cursor: str | None, ended: bool
) -> Iterator[Batch]:
    """Yield the turns after `cursor`. `session` has the fields of a row of opencode's table of sessions.

    `fetch` returns the message at an index of `message_ids`, and is called only for those after the cursor.
    """
    details, done = _read_cursor(cursor, _details(session), message_ids)
    undone_from = _undone_from(session)
    rewinds = None
    if _may_have_rewound(cursor, done, undone_from):
        rewinds = _rewinds([fetch(index) for index in range(len(message_ids))], message_ids, undone_from)
    turns: list[IncomingMessage] = []
    unknown: Counter[str] = Counter()
    batch_size = 0
    while done < len(message_ids):
        stored = fetch(done)
        if not ended and not messages.is_whole(stored) and not _has_reply(fetch, range(done + 1, len(message_ids))):
            break  # It waits until it is whole, or until a later reply shows that a crash left it open for good.
        created = mapping(stored.info.get("time")).get("created")
        at = timestamp(created) or timestamp(session.get("time_created")) or EPOCH
        messages.count_unknown(stored, unknown)
        for source_id, message in messages.to_turns(stored, in_subagent=details.parent is not None):
            turns.append(IncomingMessage(details.session, message, at, source_id))
            batch_size += _size(message)
            usage = mapping(message.meta).get("usage")
            if usage and not mapping(message.meta).get("compaction"):  # That request had the context from before.
                details = details._replace(used_tokens=usage["input"] + usage["output"])
        details = details._replace(model=messages.model_of(stored) or details.model)
        done += 1
        if batch_size >= base.BATCH_BYTES:
            yield Batch(details, turns, _write_cursor(details, message_ids[:done], undone_from), dict(unknown), rewinds)
            turns = []
            unknown.clear()
            batch_size = 0
    yield Batch(details, turns, _write_cursor(details, message_ids[:done], undone_from), dict(unknown), rewinds)


def _undone_from(session: Fields) -> str:
    """Return the id of the first message that is undone. It and those after it are deleted at the next request."""
    revert = session.get("revert")
    return short_name(mapping(parse_object(revert) if isinstance(revert, str) else revert).get("messageID"))


def _may_have_rewound(cursor: str | None, done: int, undone_from: str) -> bool:
    """Return whether an undo is pending, or one has been made or taken back since the cursor was written."""
    if not cursor:
        return bool(undone_from)
    saved = parse_object(cursor) or {}
    return bool(undone_from) or saved.get("undone") != "" or saved.get("count") != done


def _rewinds(stored: list[StoredMessage], message_ids: list[str], undone_from: str) -> Rewinds:
    first_undone = message_ids.index(undone_from) if undone_from in message_ids else len(message_ids)
    rewinds = Rewinds([], [], lists_all=True)
    for index, message in enumerate(stored):
        source_ids = rewinds.standing if index < first_undone else rewinds.rewound
        source_ids += [source_id for source_id, _ in messages.to_turns(message, in_subagent=False)]
    return rewinds


def _details(session: Fields) -> SessionDetails:
    return SessionDetails(
        "opencode",
        short_name(session["id"]),
        parent=short_name(session.get("parent_id")) or None,
        folder=string(session.get("directory")) or None,
        title=string(session.get("title")) or None,
        version=short_name(session.get("version")) or None,
    )


def _has_reply(fetch: Callable[[int], StoredMessage], indexes: range) -> bool:
    return any(fetch(index).info.get("role") == "assistant" for index in indexes)


def _size(message: Message) -> int:
    return sum(map(len, message.texts())) + sum(len(attachment.data) for attachment in message.attachments)


def _read_cursor(cursor: str | None, details: SessionDetails, message_ids: list[str]) -> tuple[SessionDetails, int]:
    """Return the details with what the cursor adds to them, and how many messages are done.

    Undoing a request deletes its messages. The cursor then no longer fits, and the session is read from its start.
    """
    match parse_object(cursor or ""):
        case {"count": int(done), "check": fingerprint, **saved}:
            if done >= 0 and fingerprint == _fingerprint(details, message_ids[:done]):
                model = string(saved.get("model")) or None
                return details._replace(model=model, used_tokens=number(saved.get("used")) or None), done
    return details, 0


def _write_cursor(details: SessionDetails, done_ids: list[str], undone_from: str) -> str:
    fields = {
        "count": len(done_ids),
        "check": _fingerprint(details, done_ids),
        "model": details.model,
        "used": details.used_tokens,
        "undone": undone_from,
    }
    return json.dumps(fields)


def _fingerprint(details: SessionDetails, message_ids: list[str]) -> str:
    return checksum([details.session, message_ids])
