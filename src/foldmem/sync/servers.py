"""Syncing with a team's server. It keeps nothing about its clients: each says what it has."""

import json
import time
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

from foldmem.core.errors import BadInput, FoldmemError
from foldmem.core.text import counted, one_line, quoted
from foldmem.formats.bundles import BUNDLE_BYTES, Identity, read_bundle, read_identity, write_bundle
from foldmem.formats.fields import as_fields, located, parse_json
from foldmem.sync.exchange import Exchange
from foldmem.sync.identity import identity, is_same

COVERS = "Foldmem-Covers"  # The header that says which stretches of the server's feeds a bundle holds.
MOST_WAITS = 3


class TooLarge(FoldmemError):
    """The token's limit on a request's size."""


class Server:
    def __init__(self, url: str, token: str) -> None:
        if not (token.isascii() and token.isprintable()):
            raise BadInput("the token holds characters that no token has. Copy it again.")
        self.url, self.token = url, token
        listed = self._answer("", None)
        with located(url):
            self.namespaces = [read_identity(each) for each in listed.get("namespaces", ())]
        self.scopes = listed.get("scopes", ())
        self.is_open = bool(listed.get("any_namespace"))

    def sync(self, exchange: Exchange, name: str | None) -> None:
        """`name` is the namespace's name there, if it is not to be worked out."""
        there = self._counterpart(exchange, name or exchange.recall("name", ""))
        if exchange.recall("origin", "") not in ("", there.origin) or exchange.recall("name", there.name) != there.name:
            exchange.keep(ours={}, theirs={})  # It is another store now.
        exchange.keep(name=there.name, origin=there.origin, token=self.token)
        query = f"?{urlencode({'namespace': there.name})}"
        for step, scope in ((self._pull, "read"), (self._push, "write"), (self._pull, "read")):
            if scope in self.scopes:  # The second pull is for what the server made of ours.
                step(exchange, query)
            else:
                exchange.notices.append(f"The token may not {scope}, so memory went one way only.")

    def _counterpart(self, exchange: Exchange, name: str) -> Identity:
        own = identity(exchange.scope)
        for other in self.namespaces:
            if other.name == name if name else is_same(own, other):
                return other
        if self.is_open and (name or own.name not in (other.name for other in self.namespaces)):
            return Identity(name or own.name, "", "", [])
        names = ", ".join(quoted(other.name) for other in self.namespaces[:10])
        raise BadInput(f"{quoted(name or own.name)} is none of this token's namespaces ({names}). Choose with --as.")

    def _pull(self, exchange: Exchange, query: str) -> None:
        while True:
            data, covers = self._ask(f"/pull{query}", json.dumps({"shared": exchange.recall("theirs", {})}).encode())
            with located(self.url):
                bundle, more = read_bundle(data), parse_json(covers)
            if not bundle.records:
                return
            with exchange.scope.write():
                exchange.receive(bundle)
                exchange.share("theirs", more)

    def _push(self, exchange: Exchange, query: str) -> None:
        for page in exchange.pages():
            try:
                answer = self._answer(f"/push{query}", write_bundle(page.bundle))
            except TooLarge:
                if len(page.bundle.records) == 1:
                    raise
                exchange.room //= 2
                continue
            with exchange.scope.write():
                exchange.sent(page)
                exchange.share("theirs", answer["shared"])
                exchange.keep(origin=answer["origin"])
            if withheld := answer["withheld"]:
                exchange.notices.append(f"The token may not review, so {counted(withheld, 'record')} stayed here.")

    def _answer(self, path: str, body: bytes | None) -> dict[str, Any]:
        with located(f"{self.url} is no foldmem server"):
            return as_fields(parse_json(self._ask(path, body)[0].decode(errors="replace")), "its answer")

    def _ask(self, path: str, body: bytes | None, waits: int = MOST_WAITS) -> tuple[bytes, str]:
        kind = "application/gzip" if path.startswith("/push") else "application/json"
        request = Request(f"{self.url}/v1/sync{path}", body, {"Content-Type": kind})
        request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        try:
            with urlopen(request, timeout=300) as response:
                return response.read(BUNDLE_BYTES), response.headers.get(COVERS, "")
        except HTTPError as error:
            with error:
                pause, said = error.headers.get("Retry-After", ""), _detail(error)
            if error.code == 429 and waits and pause.isdecimal() and int(pause) <= 60:
                time.sleep(int(pause))
                return self._ask(path, body, waits - 1)
            raise (TooLarge if error.code == 413 else FoldmemError)(f"{self.url}: {said}") from None
        except (OSError, HTTPException) as error:
            cause = getattr(error, "reason", error)
            raise FoldmemError(f"cannot reach {self.url} ({cause}). Sync again: it goes on where it stopped.") from None


def _detail(error: HTTPError) -> str:
    try:
        return one_line(str(json.loads(error.read(10_000))["detail"]), 400)
    except (ValueError, KeyError, TypeError, OSError):
        return f"HTTP {error.code}. Check that this is a foldmem server. A git repository's URL ends in .git."
