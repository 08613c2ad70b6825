"""Syncing through a folder. Each store writes only its own files, so no two machines ever change the same one."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from foldmem.core.errors import BadInput
from foldmem.core.fields import located, parse_json
from foldmem.core.text import to_json
from foldmem.core.times import now
from foldmem.formats.bundles import Bundle, Identity, read_bundle, read_identity, write_bundle
from foldmem.machine.files import write_whole
from foldmem.merge.turns import Early
from foldmem.store import operations, peers
from foldmem.store.open_namespace import OpenNamespace
from foldmem.sync.exchange import Exchange
from foldmem.sync.identity import identity, matching
from foldmem.sync.scrub import scrubbed

ABOUT = "foldmem.json"
_BUNDLES = "[!.]*.bundle"  # macOS puts a ._NAME beside each file on a drive that is not its own kind.


def namespaces_in(folder: Path, problems: list[str]) -> Iterator[tuple[Path, Identity]]:
    """Each store has a shelf for each namespace that it syncs."""
    for about in sorted(folder.glob(f"*/{ABOUT}")):
        try:
            with located(str(about)):
                yield about.parent, read_identity(parse_json(_bytes(about).decode("utf-8-sig", errors="replace")))
        except BadInput as error:
            problems.append(f"{error} Its bundles were not read.")


def sync(exchange: Exchange, folder: Path) -> None:
    found = dict(namespaces_in(folder, exchange.problems))
    same = matching(identity(exchange.namespace), found.values())
    exchange.keep()
    _check_known(exchange, folder)
    _receive(exchange, folder, [shelf for shelf, other in found.items() if other in same])
    try:
        with exchange.namespace.read():
            erasures = operations.count(exchange.namespace, "erase", "unpin", "forget")
        if erasures != exchange.recall("erasures", 0) and clear(exchange.namespace, exchange.location, folder):
            exchange.keep(erasures=erasures)
        _send(exchange, folder)
    except OSError as error:
        exchange.problems.append(f"cannot write to {folder} ({error.strerror}). Fix that, and sync again to send.")


def clear(namespace: OpenNamespace, location: str, folder: Path) -> bool:
    """Take what has been erased out of this store's shelves. Returns whether every bundle could be read."""
    with namespace.write():
        paths = {folder / name for name, size in peers.bundles(namespace, location).items() if size}
        for shelf in {folder / identity(namespace).origin, *(path.parent for path in paths)}:
            paths.update(shelf.glob(_BUNDLES))  # A killed sync, or a store since restored, leaves some unlisted.
            for draft in shelf.glob(".foldmem-*"):
                shutil.rmtree(draft)
    is_whole = True
    for path in paths:
        try:
            bundle = _read(path)
        except BadInput:
            is_whole = False
            continue
        with namespace.write():
            if (records := list(scrubbed(namespace, bundle.records))) != bundle.records:
                _write(namespace, location, path, bundle._replace(records=records))
    return is_whole


def _check_known(exchange: Exchange, folder: Path) -> None:
    """What is lost from the folder is sent again, whoever wrote it: our later bundles may build on it."""
    with exchange.namespace.read():
        known = peers.bundles(exchange.namespace, exchange.location)
    for name, size in known.items():
        if not (_is_whole(folder / name, size) if size else (folder / name).exists()):
            (folder / name).unlink(missing_ok=True)
            exchange.notices.append("Some bundles were missing or damaged, so all was sent again.")
            with exchange.namespace.write():
                peers.drop_bundle(exchange.namespace, exchange.location, name)
                exchange.keep(ours={})


def _receive(exchange: Exchange, folder: Path, shelves: list[Path]) -> None:
    namespace = exchange.namespace
    with namespace.read():
        done = peers.bundles(namespace, exchange.location)
    names = (f"{shelf.name}/{path.name}" for shelf in shelves for path in shelf.glob(_BUNDLES))
    new = (name for name in names if name not in done and name.isprintable())
    waiting = dict.fromkeys(sorted(new, key=os.path.basename), "")
    while waiting:
        tried, waiting = waiting, {}
        for name in tried:
            try:
                bundle = _read(folder / name)
                with located(str(folder / name)), namespace.write():
                    exchange.receive(bundle)
                    peers.put_bundle(namespace, exchange.location, name, None)
            except Early as error:
                waiting[name] = f"{error} If it stays away, run on the other machine: foldmem sync --again"
            except BadInput as error:
                exchange.problems.append(f"{error} Nothing was taken. If it stays so, delete it, and sync its writer.")
        if len(waiting) == len(tried):
            break
    exchange.problems += waiting.values()


def _send(exchange: Exchange, folder: Path) -> None:
    own = identity(exchange.namespace)
    about, text = folder / own.origin / ABOUT, f"{to_json(own._asdict())}\n".encode()
    if not about.exists() or about.read_bytes() != text:
        about.parent.mkdir(exist_ok=True)
        write_whole(about, text)
    while _send_page(exchange, about.parent):
        pass


def _send_page(exchange: Exchange, shelf: Path) -> bool:
    """Under the lock, so that no erasure or other sync comes between reading a page and writing it."""
    with exchange.namespace.write():
        if page := exchange.page():
            name = f"{now():%Y%m%dT%H%M%S%f}-{os.urandom(4).hex()}.bundle"
            _write(exchange.namespace, exchange.location, shelf / name, page.bundle)
            exchange.sent(page)
    return bool(page)


def _write(namespace: OpenNamespace, location: str, path: Path, bundle: Bundle) -> None:
    write_whole(path, data := write_bundle(bundle))
    peers.put_bundle(namespace, location, f"{path.parent.name}/{path.name}", len(data))


def _read(path: Path) -> Bundle:
    with located(str(path)):
        return read_bundle(_bytes(path))


def _bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise BadInput(f"{error.strerror}.") from None


def _is_whole(path: Path, size: int) -> bool:
    try:
        return path.stat().st_size == size or bool(_read(path))
    except (BadInput, FileNotFoundError):
        return False
