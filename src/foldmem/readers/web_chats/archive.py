"""Finding the conversations in an export: a zip file, or the `conversations.json` from one."""

import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TextIO

from foldmem.core.errors import BadInput
from foldmem.core.fields import Fields
from foldmem.core.limits import MB, RECORD_BYTES
from foldmem.core.records import Skipped
from foldmem.core.text import counted
from foldmem.formats.archive import Record
from foldmem.readers.foreign import checked
from foldmem.readers.lenient import mapping
from foldmem.readers.opening import Opening
from foldmem.readers.records import LocatedRecord, RecordReader

_CONVERSATIONS = r"(?:^|/)conversations(?:-\d+)?\.json$"  # A large export has several such files.
_BETWEEN_ITEMS = " \t\r\n,"


def export_reader(name: str, key: str, records: Callable[[Fields], Iterable[Record]]) -> RecordReader:
    """Return the reader of exports whose conversations have this key. `records` gives those of one conversation."""

    def claims(opening: Opening) -> bool:
        if not (opening.is_array or opening.is_zip):
            return key in opening.document and "role" not in opening.document
        with suppress(BadInput, OSError):
            first = next(_conversations(opening.path), None)
            return isinstance(first, dict) and key in first and "role" not in first
        return False

    def all_records(path: str) -> Iterator[Record]:
        for item in _conversations(path):
            yield from [item] if isinstance(item, Skipped) else records(item)

    def read(path: str, _session: str, shown_as: str) -> Iterator[LocatedRecord]:
        return checked(all_records(path), shown_as)

    return RecordReader(name, claims, read)


def _conversations(path: str) -> Iterator[Fields | Skipped]:
    """Yield each conversation, and then a notice of whatever else a zip file holds."""
    import zipfile
    import zlib

    if not Opening(path).is_zip:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            yield from _items(file)
        return
    try:
        with zipfile.ZipFile(path) as archive:
            names = sorted(name for name in archive.namelist() if not name.endswith("/"))
            wanted = [name for name in names if re.search(_CONVERSATIONS, name)]
            for name in wanted:
                with io.TextIOWrapper(archive.open(name), encoding="utf-8-sig", errors="replace") as file:
                    yield from _items(file)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError) as error:
        raise BadInput(f"this zip file cannot be read ({error}). Download it again.") from None
    if len(names) > len(wanted):
        yield Skipped(f"{counted(len(names) - len(wanted), 'other file')} of the export, such as images and settings")


def _items(file: TextIO) -> Iterator[Fields]:
    """Yield the objects of a JSON array one at a time, since an export can be far larger than the memory at hand."""
    decoder = json.JSONDecoder(strict=False)
    text = file.read(MB).lstrip()
    is_array = text.startswith("[")
    text = text.removeprefix("[")
    while not text.lstrip(_BETWEEN_ITEMS).startswith("]"):
        text = text.lstrip(_BETWEEN_ITEMS)
        try:
            item, end = decoder.raw_decode(text)
        except (ValueError, RecursionError):
            more = file.read(max(MB, len(text))) if len(text) < RECORD_BYTES else ""
            if not more:
                raise BadInput("a conversation is cut short, damaged or too long. Download the export again.") from None
            text += more
            continue
        yield mapping(item)
        if not is_array:
            return
        text = text[end:]
