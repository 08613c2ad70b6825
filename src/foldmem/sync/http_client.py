"""Syncing with a team's server. It keeps nothing about its clients: each says what it has."""

import json
import time
from contextlib import AbstractContextManager
from functools import cached_property
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

from foldmem.core.errors import BadInput, FoldmemError
from foldmem.core.facts import Ticket
from foldmem.core.fields import as_fields, located, parse_json, required
from foldmem.core.text import counted, one_line, quoted, to_json
from foldmem.core.turns import Turn
from foldmem.formats.bundles import BUNDLE_BYTES, Bundle, Identity, read_bundle, read_identity, write_bundle
from foldmem.store.namespaces import USER
from foldmem.sync.exchange import Exchange
from foldmem.sync.identity import identity, matching
from foldmem.sync.ranges import Shared, read_shared, union

COVERS = "Foldmem-Covers"  # The header that says which stretches of the server's feeds a bundle holds.
MOST_WAITS = 3


class TooLarge(FoldmemError):
    """The token's limit on a request's size."""


class Server:
    def __init__(self, url: str, token: str) -> None:
        if not (token.isascii() and token.isprintable()):
            raise BadInput("the token holds characters that no token has. Copy it again.")
        self.url, self.token = url, token
        with self._answering():
            grant = as_fields(self._answer("token"), "its answer")
            self.scopes, self.is_open = required(grant, "scopes", list), grant.get("namespaces") is None

    @cached_property
    def namespaces(self) -> list[Identity]:
        """Those that the token is for."""
        with self._answering():
            names = required({"namespaces": self._answer("namespaces")}, "namespaces", list)
        return [self._identity(str(name)) for name in names]

    def sync(self, exchange: Exchange, name: str | None) -> None:
        """`name` is the namespace's name there, if it is not to be worked out."""
        name = name or exchange.recall("name", "")
        there = self._identity(name) if name else self._counterpart(identity(exchange.namespace))
        if exchange.recall("origin", there.origin) not in ("", there.origin):
            exchange.keep(ours={}, theirs={})  # It is another store now, or another namespace.
        if "review" in self.scopes and exchange.recall("withheld", False):
            exchange.keep(ours={}, withheld=False)
        exchange.keep(name=there.name, origin=there.origin, token=self.token)
        self._pull(exchange, there.name)
        if "write" not in self.scopes:
            exchange.notices.append("The token may not write, so nothing was sent.")
        elif self._push(exchange, there.name):
            self._pull(exchange, there.name)  # What the server made of it.

    def _identity(self, name: str) -> Identity:
        with self._answering():
            return read_identity(self._answer("sync", namespace=name))

    def _counterpart(self, own: Identity) -> Identity:
        if found := matching(own, self.namespaces):
            return found[0]
        names = [other.name for other in self.namespaces]
        if self.is_open and own.name not in names:
            return self._identity(own.name)
        listed = ", ".join(map(quoted, names[:10]))
        raise BadInput(f"{quoted(own.name)} here is none of this token's namespaces ({listed}). Choose with --as NAME.")

    def _pull(self, exchange: Exchange, name: str) -> None:
        while True:
            known: Shared = exchange.recall("theirs", {})
            data, covers = self._ask("sync/pull", None, {"namespace": name, "shared": to_json(known)})
            with located(self.url):
                if not (bundle := read_bundle(data)).records:
                    return
                if union(known, more := read_shared(parse_json(covers))) == union(known):
                    raise BadInput("it sent the same again. Check that nothing between you and it caches answers.")
                with exchange.namespace.write():
                    exchange.receive(bundle)
                    exchange.share("theirs", more)

    def _push(self, exchange: Exchange, name: str) -> bool:
        """Returns whether there was anything to send."""
        has_sent, unerased = False, set[str]()
        while page := exchange.page():
            if exchange.namespace.name != USER:
                page = page._replace(bundle=_impersonal(page.bundle))
            data = write_bundle(page.bundle)
            try:
                with self._answering():
                    answer = as_fields(self._answer("sync/push", data, namespace=name), "its answer")
                    shared, origin = read_shared(answer.get("shared")), required(answer, "origin", str)
                    withheld = required(answer, "withheld", int)
                    unerased.update(map(str, required(answer, "unerased", list)))
            except TooLarge as error:
                if len(page.bundle.records) <= 1:
                    what = next((each.id for each in page.bundle.records if isinstance(each, Turn)), "a record")
                    advice = "Ask for a token with a larger --max-bytes, or erase it."
                    raise FoldmemError(f"{what} takes {counted(len(data), 'byte')}. {advice}\n{error}") from None
                exchange.room = min(exchange.room, 4 * len(data)) // 2
                continue
            with exchange.namespace.write():
                exchange.sent(page)
                exchange.share("theirs", shared)
                exchange.keep(origin=origin)
                if withheld or unerased:
                    exchange.keep(withheld=True)
            if withheld:
                exchange.notices.append(f"The token may not review, so {counted(withheld, 'record')} stayed here.")
            has_sent = True
        exchange.notices += [_kept_there(sorted(unerased))] if unerased else []
        return has_sent

    def _answering(self) -> AbstractContextManager[None]:
        return located(f"{self.url} is no foldmem server")

    def _answer(self, path: str, body: bytes | None = None, **query: str) -> Any:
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
            if error.url != request.full_url:
                raise FoldmemError(f"{self.url} redirects to {quoted(error.url)}. Give the server's own URL.") from None
            if error.code == 401:
                said += f" To use another token: foldmem sync {self.url} --token TOKEN"
            if error.code == 429 and waits and pause.isdecimal() and int(pause) <= 60:
                time.sleep(int(pause))
                return self._ask(path, body, query, waits - 1)
            raise (TooLarge if error.code == 413 else FoldmemError)(f"{self.url}: {said}") from None
        except (OSError, HTTPException, UnicodeError) as error:
            cause = getattr(error, "reason", error)
            raise FoldmemError(f"cannot reach {self.url} ({cause}). Sync again: it goes on where it stopped.") from None


def _kept_there(names: list[str]) -> str:
    listed = ", ".join(names[:5]) + f" and {len(names) - 5:,} more" * (len(names) > 5)
    return (
        f"The server and your teammates still have what you erased: {listed}.\n"
        "Erasing there needs the scope review. Ask someone who has it, or sync with such a token."
    )


def _impersonal(bundle: Bundle) -> Bundle:
    """The ticket of a fact about the user is kept in the project where it was said, and is not for the team."""
    kept = [each for each in bundle.records if not (isinstance(each, Ticket) and each.scope == "user_identity")]
    return bundle._replace(records=kept)


def _detail(error: HTTPError) -> str:
    try:
        return one_line(str(json.loads(error.read(10_000))["detail"]), 400)
    except (ValueError, KeyError, TypeError, OSError):
        return f"HTTP {error.code}. Check that this is a foldmem server. A git repository's URL ends in .git."
