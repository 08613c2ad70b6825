"""Syncing through a shared folder.

For each namespace that it syncs, a store has a subfolder with an identity file and its bundles. It writes only
there, so no two machines ever change the same file. With a shared key, all of those files are encrypted.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from foldmem.core.errors import BadInput
from foldmem.core.fields import errors_located_at, parse_json
from foldmem.core.text import to_json
from foldmem.core.times import now
from foldmem.formats.bundles import Bundle, Identity, read_bundle, read_identity, write_bundle
from foldmem.machine.files import write_whole
from foldmem.merge.turns import MissingTurn
from foldmem.store import operations, peers
from foldmem.store.open_namespace import OpenNamespace
from foldmem.sync import encryption
from foldmem.sync.exchange import Exchange
from foldmem.sync.identity import identity, matching
from foldmem.sync.scrub import scrubbed

IDENTITY_FILE = "foldmem.json"
_BUNDLE_FILES = "[!.]*.bundle"  # macOS puts a ._NAME beside each file on a drive that is not its own kind.


def check_key(folder: Path, location: str, key: str | None) -> None:
    """Raise `BadInput` unless the folder is empty, or was written with this key, or has none as we have none."""
    files = []
    for path in folder.glob(f"*/{IDENTITY_FILE}"):
        with suppress(OSError):  # The sync will report it.
            files.append(path.read_bytes())
    encrypted = [data for data in files if encryption.is_encrypted(data)]
    if key is None:
        if encrypted:
            raise BadInput(f"{location} is encrypted. Nothing was synced. Set FOLDMEM_SYNC_KEY to its key.")
    elif files and not encrypted:
        raise BadInput(f"{location} holds memory that is not encrypted. Nothing was synced. Give a key a new place.")
    elif encrypted and not any(encryption.is_encrypted_with(data, key) for data in encrypted):
        raise BadInput(f"that is the wrong key for {location}. Nothing was synced. Use the other machines' key.")


def namespaces_in(folder: Path, key: str | None, problems: list[str]) -> Iterator[tuple[Path, Identity]]:
    """Yield each store's subfolder with its namespace's identity. Add those that cannot be read to `problems`."""
    for path in sorted(folder.glob(f"*/{IDENTITY_FILE}")):
        try:
            with errors_located_at(str(path)):
                text = _read_bytes(path, key).decode("utf-8-sig", errors="replace")
                yield path.parent, read_identity(parse_json(text))
        except BadInput as error:
            problems.append(f"{error} Its bundles were not read.")


def sync(exchange: Exchange, folder: Path) -> None:
    """Merge the bundles in the folder that are new to us, and then write what the folder lacks."""
    found = dict(namespaces_in(folder, _key_for(exchange.namespace, exchange.location), exchange.problems))
    same_project = matching(identity(exchange.namespace), found.values())
    exchange.save()
    _forget_lost_bundles(exchange, folder)
    _receive(exchange, folder, [subfolder for subfolder, other in found.items() if other in same_project])
    try:
        _scrub_if_due(exchange, folder)
        _send(exchange, folder)
    except OSError as error:
        exchange.problems.append(f"cannot write to {folder} ({error.strerror}). Fix that, and sync again to send.")


def scrub_own_bundles(namespace: OpenNamespace, location: str, folder: Path) -> bool:
    """Rewrite this store's bundles without what has since been erased. Return whether every one could be read."""
    with namespace.write():
        # A bundle's size is recorded only if this store wrote it.
        paths = {folder / name for name, size in peers.bundles(namespace, location).items() if size}
        subfolders = {folder / identity(namespace).origin} | {path.parent for path in paths}
        for subfolder in subfolders:
            paths.update(subfolder.glob(_BUNDLE_FILES))  # A killed sync, or a restored store, leaves some unlisted.
            for unfinished in subfolder.glob(".foldmem-*"):
                shutil.rmtree(unfinished)
    key = _key_for(namespace, location)
    has_read_all = True
    for path in paths:
        try:
            bundle = _read(path, key)
        except BadInput:
            has_read_all = False
            continue
        with namespace.write():
            records = scrubbed(namespace, bundle.records)
            if records != bundle.records:
                _write(namespace, location, path, bundle._replace(records=records))
    return has_read_all


def _scrub_if_due(exchange: Exchange, folder: Path) -> None:
    with exchange.namespace.read():
        erasures = operations.count(exchange.namespace, "erase", "unpin", "forget")
    if erasures != exchange.saved("erasures", 0) and scrub_own_bundles(exchange.namespace, exchange.location, folder):
        exchange.save(erasures=erasures)


def _forget_lost_bundles(exchange: Exchange, folder: Path) -> None:
    """If a bundle is gone or damaged, whoever wrote it, send everything again: our later ones may build on it."""
    with exchange.namespace.read():
        known = peers.bundles(exchange.namespace, exchange.location)
    key = _key_for(exchange.namespace, exchange.location)
    for name, size in known.items():
        if _is_intact(folder / name, size, key):
            continue
        (folder / name).unlink(missing_ok=True)
        exchange.notices.append("Some bundles were missing or damaged, so all was sent again.")
        with exchange.namespace.write():
            peers.drop_bundle(exchange.namespace, exchange.location, name)
            exchange.save(ours={})


def _is_intact(path: Path, written_size: int | None, key: str | None) -> bool:
    """Return whether another store's bundle still exists, or one that we wrote is still whole."""
    if not written_size:
        return path.exists()
    try:
        if path.stat().st_size != written_size:
            _read(path, key)
    except (BadInput, FileNotFoundError):
        return False
    return True


def _receive(exchange: Exchange, folder: Path, subfolders: list[Path]) -> None:
    """Merge the new bundles, oldest first. Those that build on another are tried again while any progress is made."""
    key = _key_for(exchange.namespace, exchange.location)
    to_try = _new_bundles(exchange, subfolders)
    while to_try:
        waiting = {}
        for name in to_try:
            try:
                bundle = _read(folder / name, key)
                with errors_located_at(str(folder / name)), exchange.receiving(bundle):
                    peers.put_bundle(exchange.namespace, exchange.location, name, None)
            except MissingTurn as error:
                waiting[name] = f"{error} If it stays away, run on the other machine: foldmem sync --again"
            except BadInput as error:
                exchange.problems.append(f"{error} Nothing was taken. If it stays so, delete it, and sync its writer.")
        if len(waiting) == len(to_try):
            exchange.problems += waiting.values()
            return
        to_try = list(waiting)


def _new_bundles(exchange: Exchange, subfolders: list[Path]) -> list[str]:
    """Return the names of the bundles that we have not read or written, oldest first."""
    with exchange.namespace.read():
        known = peers.bundles(exchange.namespace, exchange.location)
    new = []
    for subfolder in subfolders:
        for path in subfolder.glob(_BUNDLE_FILES):
            name = _name_of(path)
            if name not in known and name.isprintable():
                new.append(name)
    return sorted(new, key=os.path.basename)  # A file's name starts with the time at which it was written.


def _send(exchange: Exchange, folder: Path) -> None:
    own = identity(exchange.namespace)
    subfolder = folder / own.origin
    identity_file = subfolder / IDENTITY_FILE
    content = f"{to_json(own._asdict())}\n".encode()
    key = _key_for(exchange.namespace, exchange.location)
    if not _holds(identity_file, content, key):
        subfolder.mkdir(exist_ok=True)
        write_whole(identity_file, encryption.encrypt(content, identity_file, key))
    while True:
        # The lock keeps an erasure or another sync from coming between reading a page and writing it.
        with exchange.namespace.write():
            page = exchange.next_page()
            if not page:
                return
            name = f"{now():%Y%m%dT%H%M%S%f}-{os.urandom(4).hex()}.bundle"
            _write(exchange.namespace, exchange.location, subfolder / name, page.bundle)
            exchange.mark_sent(page)


def _write(namespace: OpenNamespace, location: str, path: Path, bundle: Bundle) -> None:
    data = encryption.encrypt(write_bundle(bundle), path, _key_for(namespace, location))
    write_whole(path, data)
    peers.put_bundle(namespace, location, _name_of(path), len(data))


def _name_of(bundle_path: Path) -> str:
    return f"{bundle_path.parent.name}/{bundle_path.name}"


def _key_for(namespace: OpenNamespace, location: str) -> str | None:
    with namespace.read():
        return peers.key(namespace, location)


def _holds(path: Path, content: bytes, key: str | None) -> bool:
    try:
        return _read_bytes(path, key) == content
    except BadInput:
        return False


def _read(path: Path, key: str | None) -> Bundle:
    with errors_located_at(str(path)):
        return read_bundle(_read_bytes(path, key))


def _read_bytes(path: Path, key: str | None) -> bytes:
    try:
        return encryption.decrypt(path.read_bytes(), path, key)
    except OSError as error:
        raise BadInput(f"{error.strerror}.") from None
