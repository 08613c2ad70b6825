"""Telling, without opening the store, that there is nothing to say about a tool call.

A host waits for a hook around every shell command, and opening the store takes as long again as starting Python. So
a hook that has opened it leaves a list of the commands that may call for advice, which holds until the store or the
config changes. The list has checksums and no text, so there is nothing in it to erase.

Whatever this module imports is loaded on every call. Even `typing` is too slow.
"""

import json
import os
import re
import time
from zlib import crc32

from foldmem.machine.home import config_path, state_path

BEFORE_CALL = ("PreToolUse",)
AFTER_CALL = ("PostToolUse", "PostToolUseFailure", "AfterTool")
KEY_WORDS = 12  # A command is known by so many of its first words.
MAX_SCRIPT_CHARS = 4_000  # It is quicker to open the store than to search a longer script.
HEAD_CHARS = 100
TAIL_CHARS = 300
KEEP_SECONDS = 86_400

_FILE_PREFIX = "watch-"
# Output that has none of these words at either end reports no error. Not every host says that a command failed.
_COMPLAINTS = (
    *("err", "fail", "fatal", "panic", "exception", "exit", "issue", "problem", "conflict", "usage"),
    *("not ", "n't ", "no ", "unable", "missing", "unknown", "unre", "unsupported", "invalid", "require", "must "),
    *("denied", "refused", "already", "pending"),
)


def rules_out(data: bytes) -> bool:
    """Return whether a hook's input is that of a tool call about which there is surely nothing to say."""
    try:
        payload = json.loads(data)
        if payload["hook_event_name"] not in BEFORE_CALL + AFTER_CALL or payload.get("error"):
            return False
        response = payload.get("tool_response") or payload.get("tool_result")
        if any(_complains(text) for text in _texts(response)):
            return False
        script = payload["tool_input"]["command"]
        watched = _load(payload["cwd"])
        return watched is not None and len(script) <= MAX_SCRIPT_CHARS and watched.isdisjoint(_keys_in(script))
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return False  # The hook itself deals with whatever is odd.


def stamp(store: str) -> list[int]:
    """Return numbers that change whenever this SQLite store or the config does."""
    numbers = []
    for path in (store, f"{store}-wal", config_path()):
        try:
            status = os.stat(path)
        except FileNotFoundError:
            continue
        if status.st_size:  # Merely opening the store makes an empty journal.
            numbers += [status.st_size, status.st_mtime_ns]
    return numbers


def is_current(folder: str) -> bool:
    """Return whether the list for this working folder is there, and still holds."""
    return _load(folder) is not None


def save(folder: str, store: str, stamp_before_reading: list[int], commands: list[str]) -> None:
    """Save the commands to watch for in a working folder, and remove the lists that have long been out of use."""
    keys = [_keys_of_beginnings(_words(command))[-1] for command in commands if _words(command)]
    path = state_path(_file_name(folder), create_folder=True)
    with open(path, "w", encoding="utf-8") as file:  # One that is read while half written counts as missing.
        json.dump({"store": store, "stamp": stamp_before_reading, "keys": keys}, file)
    for entry in list(os.scandir(os.path.dirname(path))):
        if entry.name.startswith(_FILE_PREFIX) and time.time() - entry.stat().st_mtime > KEEP_SECONDS:
            os.remove(entry.path)


def _load(folder: str) -> set[int] | None:
    """Return the keys of the commands to watch for in a folder, or None if its list is missing or out of date."""
    try:
        with open(state_path(_file_name(folder)), encoding="utf-8") as file:
            saved = json.load(file)
        return set(saved["keys"]) if saved["stamp"] == stamp(saved["store"]) else None
    except (OSError, ValueError, LookupError, TypeError):
        return None


def _file_name(folder: str) -> str:
    """Return the name of the list for this folder and these variables, which together choose the namespace."""
    variables = [os.environ.get(name) for name in ("FOLDMEM_NAMESPACE", "FOLDMEM_URL")]
    return f"{_FILE_PREFIX}{crc32(ascii([folder, *variables]).encode()):08x}"


def _texts(response: object) -> list[str]:
    values = response.values() if isinstance(response, dict) else [response]
    return [value for value in values if isinstance(value, str)]


def _complains(output: str) -> bool:
    ends = f"{output[:HEAD_CHARS]} {output[-TAIL_CHARS:]}".lower()
    return any(word in ends for word in _COMPLAINTS)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text)


def _keys_in(script: str) -> set[int]:
    """Return the key of every run of words in a script. Each of its commands is one, and no parsing is needed."""
    words = _words(script)
    keys = set()
    for start in range(len(words)):
        keys.update(_keys_of_beginnings(words[start : start + KEY_WORDS]))
    return keys


def _keys_of_beginnings(words: list[str]) -> list[int]:
    """Return the checksum of the first word, of the first two, and so on."""
    checksums = []
    checksum = 0
    for word in words[:KEY_WORDS]:
        checksum = crc32(f"{word} ".encode(), checksum)
        checksums.append(checksum)
    return checksums
