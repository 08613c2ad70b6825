"""Syncing through a folder. Each store writes only its own files, so no two machines ever change the same one."""

import os
from collections.abc import Iterator
from pathlib import Path

from foldmem.core.errors import BadInput
from foldmem.core.text import to_json
from foldmem.core.times import now
from foldmem.formats.bundles import Bundle, Identity, read_bundle, read_identity, write_bundle
from foldmem.formats.fields import located, parse_json
from foldmem.machine.files import write_whole
from foldmem.store import operations, peers
from foldmem.sync.additions import Early
from foldmem.sync.exchange import Exchange
from foldmem.sync.identity import identity, is_same
from foldmem.sync.scrubbing import scrubbed

ABOUT = "foldmem.json"


def namespaces_in(folder: Path, problems: list[str]) -> Iterator[tuple[Path, Identity]]:
    """Each store has a shelf for each namespace that it syncs."""
    for about in sorted(folder.glob(f"*/{ABOUT}")):
        try:
            with located(str(about)):
                yield about.parent, read_identity(parse_json(about.read_text("utf-8-sig", errors="replace")))
        except BadInput as error:
            problems.append(f"{error} Its bundles were not read.")


def sync(exchange: Exchange, folder: Path) -> None:
    exchange.keep()
    _check_own(exchange, folder)
    _receive(exchange, folder)
    clear(exchange, folder)
    _send(exchange, folder)


def clear(exchange: Exchange, folder: Path) -> None:
    """Take what has been erased since the last time out of the bundles that this store wrote."""
    scope = exchange.scope
    with scope.read():
        erasures = operations.count(scope, "erase", "unpin", "forget")
    if erasures == exchange.recall("erasures", 0):
        return
    for name in _own(exchange):
        bundle = _read(folder / name)
        with scope.read():
            cleared = bundle._replace(records=list(scrubbed(scope, bundle.records)))
        if cleared != bundle:
            _write(exchange, folder, name, cleared)
    exchange.keep(erasures=erasures)


def _check_own(exchange: Exchange, folder: Path) -> None:
    """What is lost from the folder is sent again."""
    for name, size in _own(exchange).items():
        if not _is_whole(folder / name, size):
            (folder / name).unlink(missing_ok=True)
            exchange.notices.append("Some of this machine's bundles were missing or damaged, so all was sent again.")
            with exchange.scope.write():
                peers.drop_bundle(exchange.scope, exchange.location, name)
                exchange.keep(ours={})


def _receive(exchange: Exchange, folder: Path) -> None:
    scope, own = exchange.scope, identity(exchange.scope)
    shelves = [shelf for shelf, other in namespaces_in(folder, exchange.problems) if is_same(own, other)]
    with scope.read():
        done = peers.bundles(scope, exchange.location)
    names = (f"{shelf.name}/{path.name}" for shelf in shelves for path in shelf.glob("*.bundle"))
    waiting = dict.fromkeys(sorted((name for name in names if name not in done), key=os.path.basename), "")
    while waiting:
        tried, waiting = waiting, {}
        for name in tried:
            try:
                bundle = _read(folder / name)
                with located(str(folder / name)), scope.write():
                    exchange.receive(bundle)
                    peers.put_bundle(scope, exchange.location, name, None)
            except Early as error:
                waiting[name] = f"{error} It is tried again on the next sync."
            except BadInput as error:
                exchange.problems.append(f"{error} Nothing was taken from it. Sync on the machine that wrote it.")
        if len(waiting) == len(tried):
            break
    exchange.problems += waiting.values()


def _send(exchange: Exchange, folder: Path) -> None:
    own = identity(exchange.scope)
    about, text = folder / own.origin / ABOUT, f"{to_json(own._asdict())}\n".encode()
    if not about.exists() or about.read_bytes() != text:
        about.parent.mkdir(exist_ok=True)
        write_whole(about, text)
    for page in exchange.pages():
        name = f"{own.origin}/{now():%Y%m%dT%H%M%S%f}-{os.urandom(4).hex()}.bundle"
        _write(exchange, folder, name, page.bundle)
        exchange.sent(page)


def _write(exchange: Exchange, folder: Path, name: str, bundle: Bundle) -> None:
    """It is listed first: a bundle that we did not know for ours would escape the next erasure."""
    data = write_bundle(bundle)
    with exchange.scope.write():
        peers.put_bundle(exchange.scope, exchange.location, name, len(data))
    write_whole(folder / name, data)


def _read(path: Path) -> Bundle:
    with located(str(path)):
        return read_bundle(path.read_bytes())


def _own(exchange: Exchange) -> dict[str, int]:
    with exchange.scope.read():
        return {name: size for name, size in peers.bundles(exchange.scope, exchange.location).items() if size}


def _is_whole(path: Path, size: int) -> bool:
    try:
        return path.stat().st_size == size or bool(_read(path))
    except (BadInput, FileNotFoundError):
        return False
