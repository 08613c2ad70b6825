"""Syncing with a team's server. It keeps nothing about its clients: each says what it has."""

import json
import time
from functools import cached_property
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

from foldmem.core.errors import BadInput, FoldmemError
from foldmem.core.text import counted, one_line, quoted, to_json
from foldmem.formats.bundles import BUNDLE_BYTES, Identity, read_bundle, read_identity, write_bundle
from foldmem.formats.fields import located, parse_json
from foldmem.sync.exchange import Exchange
from foldmem.sync.identity import identity, is_same
from foldmem.sync.shared import read_shared

COVERS = "Foldmem-Covers"  # The header that says which stretches of the server's feeds a bundle holds.
MOST_WAITS = 3


class TooLarge(FoldmemError):
    """The token's limit on a request's size."""


class Server:
    def __init__(self, url: str, token: str) -> None:
        if not (token.isascii() and token.isprintable()):
            raise BadInput("the token holds characters that no token has. Copy it again.")
        self.url, self.token = url, token
        grant = self._answer("token")
        self.scopes, self.is_open = grant["scopes"], grant["namespaces"] is None

    @cached_property
    def namespaces(self) -> list[Identity]:
        """Those that the token is for."""
        return [self._identity(name) for name in self._answer("namespaces")]

    def sync(self, exchange: Exchange, name: str | None) -> None:
        """`name` is the namespace's name there, if it is not to be worked out."""
        name = name or exchange.recall("name", "")
        there = self._identity(name) if name else self._counterpart(identity(exchange.scope))
        if exchange.recall("origin", there.origin) not in ("", there.origin):
            exchange.keep(ours={}, theirs={})  # It is another store now, or another namespace.
        exchange.keep(name=there.name, origin=there.origin, token=self.token)
        self._pull(exchange, there.name)
        if "write" not in self.scopes:
            exchange.notices.append("The token may not write, so nothing was sent.")
        elif self._push(exchange, there.name):
            self._pull(exchange, there.name)  # What the server made of it.

    def _identity(self, name: str) -> Identity:
        return read_identity(self._answer("sync", namespace=name))

    def _counterpart(self, own: Identity) -> Identity:
        if found := next((other for other in self.namespaces if is_same(own, other)), None):
            return found
        names = [other.name for other in self.namespaces]
        if self.is_open and own.name not in names:
            return self._identity(own.name)
        listed = ", ".join(map(quoted, names[:10]))
        raise BadInput(f"{quoted(own.name)} here is none of this token's namespaces ({listed}). Choose with --as NAME.")

    def _pull(self, exchange: Exchange, name: str) -> None:
        while True:
            data, covers = self._ask(
                "sync/pull", None, {"namespace": name, "shared": to_json(exchange.recall("theirs", {}))}
            )
            with located(self.url):
                bundle, more = read_bundle(data), read_shared(parse_json(covers))
            if not bundle.records:
                return
            with exchange.scope.write():
                exchange.receive(bundle)
                exchange.share("theirs", more)

    def _push(self, exchange: Exchange, name: str) -> bool:
        """Returns whether there was anything to send."""
        answer = None
        for page in exchange.pages():
            try:
                answer = self._answer("sync/push", data := write_bundle(page.bundle), namespace=name)
            except TooLarge:
                if len(page.bundle.records) == 1:
                    raise
                exchange.room = min(exchange.room, 4 * len(data)) // 2
                continue
            with exchange.scope.write():
                exchange.sent(page)
                exchange.share("theirs", read_shared(answer["shared"]))
                exchange.keep(origin=answer["origin"])
            if withheld := answer["withheld"]:
                exchange.notices.append(f"The token may not review, so {counted(withheld, 'record')} stayed here.")
        return answer is not None

    def _answer(self, path: str, body: bytes | None = None, **query: str) -> Any:
        with located(f"{self.url} is no foldmem server"):
            return parse_json(self._ask(path, body, query)[0].decode(errors="replace"))

    def _ask(self, path: str, body: bytes | None, query: dict[str, str], waits: int = MOST_WAITS) -> tuple[bytes, str]:
        request = Request(f"{self.url}/v1/{path}?{urlencode(query)}", body, {"Content-Type": "application/gzip"})
        request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        try:
            with urlopen(request, timeout=300) as response:
                return response.read(BUNDLE_BYTES), response.headers.get(COVERS, "")
        except HTTPError as error:
            with error:
                pause, said = error.headers.get("Retry-After", ""), _detail(error)
            if error.code == 429 and waits and pause.isdecimal() and int(pause) <= 60:
                time.sleep(int(pause))
                return self._ask(path, body, query, waits - 1)
            raise (TooLarge if error.code == 413 else FoldmemError)(f"{self.url}: {said}") from None
        except (OSError, HTTPException) as error:
            cause = getattr(error, "reason", error)
            raise FoldmemError(f"cannot reach {self.url} ({cause}). Sync again: it goes on where it stopped.") from None


def _detail(error: HTTPError) -> str:
    try:
        return one_line(str(json.loads(error.read(10_000))["detail"]), 400)
    except (ValueError, KeyError, TypeError, OSError):
        return f"HTTP {error.code}. Check that this is a foldmem server. A git repository's URL ends in .git."
