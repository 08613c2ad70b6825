"""Syncing with a team's server. The server keeps nothing about its clients: each one says what it has."""

from contextlib import AbstractContextManager
from functools import cached_property
from typing import NamedTuple

from foldmem.core.errors import BadInput, FoldmemError
from foldmem.core.facts import Ticket
from foldmem.core.fields import as_fields, errors_located_at, parse_json, required
from foldmem.core.text import counted, quoted, to_json
from foldmem.core.turns import Turn
from foldmem.formats.bundles import Bundle, Identity, read_bundle, read_identity, write_bundle
from foldmem.store.namespaces import USER
from foldmem.sync.exchange import Exchange
from foldmem.sync.http_client import COVERS, Client, TooLarge
from foldmem.sync.identity import identity, matching
from foldmem.sync.ranges import Shared, read_shared, union

_COMPRESSION_RATIO = 4  # About how many characters of records make one byte of a bundle.
_NAMES_SHOWN = 5


class _Receipt(NamedTuple):
    """The server's answer to a bundle."""

    shared: Shared  # The ranges of its feeds that the bundle added, which we need not pull.
    origin: str
    withheld: int  # How many records it held back, because the token may not review.
    unerased: list[str]  # What keeps its text there, for the same reason.


class Server:
    """A team's server, as one token sees it."""

    def __init__(self, client: Client, token: str) -> None:
        self._client = client
        self._token = token
        with self._expecting_foldmem():
            permissions = as_fields(client.json("token"), "its answer")
            self._scopes = required(permissions, "scopes", list)
        self.allows_any_namespace = permissions.get("namespaces") is None

    @cached_property
    def namespaces(self) -> list[Identity]:
        """The namespaces there that the token may use."""
        with self._expecting_foldmem():
            names = required({"namespaces": self._client.json("namespaces")}, "namespaces", list)
        return [self._identity(str(name)) for name in names]

    def sync(self, exchange: Exchange, name: str | None) -> None:
        """Pull what we lack, and push what the server lacks. `name` is the namespace's name there, if it is known."""
        name = name or exchange.saved("name", "")
        there = self._identity(name) if name else self._counterpart(identity(exchange.namespace))
        if exchange.saved("origin", there.origin) not in ("", there.origin):
            exchange.save(ours={}, theirs={})  # It is another store now, or another namespace.
        if "review" in self._scopes and exchange.saved("withheld", False):
            exchange.save(ours={}, withheld=False)  # This token may send what an earlier one could not.
        exchange.save(name=there.name, origin=there.origin, token=self._token)

        self._pull(exchange, there.name)
        if "write" not in self._scopes:
            exchange.notices.append("The token may not write, so nothing was sent.")
        elif self._push(exchange, there.name):
            self._pull(exchange, there.name)  # Merging may have made branches and tickets there.

    def _identity(self, name: str) -> Identity:
        with self._expecting_foldmem():
            return read_identity(self._client.json("sync", namespace=name))

    def _counterpart(self, own: Identity) -> Identity:
        """Return the namespace there that is our project, or a new one of our name if the token may make it."""
        found = matching(own, self.namespaces)
        if found:
            return found[0]
        names = [other.name for other in self.namespaces]
        if self.allows_any_namespace and own.name not in names:
            return self._identity(own.name)
        listed = ", ".join(map(quoted, names[:10]))
        raise BadInput(f"{quoted(own.name)} here is none of this token's namespaces ({listed}). Choose with --as NAME.")

    def _pull(self, exchange: Exchange, name: str) -> None:
        while True:
            known: Shared = exchange.saved("theirs", {})
            data, headers = self._client.request("sync/pull", namespace=name, shared=to_json(known))
            with errors_located_at(self._client.url):
                bundle = read_bundle(data)
                if not bundle.records:
                    return
                covers = read_shared(parse_json(headers.get(COVERS, "")))
                if union(known, covers) == union(known):
                    raise BadInput("it sent the same again. Check that nothing between you and it caches answers.")
                with exchange.receiving(bundle):
                    exchange.mark_shared("theirs", covers)

    def _push(self, exchange: Exchange, name: str) -> bool:
        """Send every page that the server lacks, and return whether there was any."""
        has_sent = False
        unerased: set[str] = set()
        while page := exchange.next_page():
            if exchange.namespace.name != USER:
                page = page._replace(bundle=_without_personal_tickets(page.bundle))
            data = write_bundle(page.bundle)
            try:
                receipt = self._send(data, name)
            except TooLarge as error:
                if len(page.bundle.records) <= 1:
                    raise _record_too_large(page.bundle, data, error) from None
                exchange.page_chars = min(exchange.page_chars, _COMPRESSION_RATIO * len(data)) // 2
                continue
            has_sent = True
            unerased.update(receipt.unerased)
            with exchange.namespace.write():
                exchange.mark_sent(page)
                exchange.mark_shared("theirs", receipt.shared)
                exchange.save(origin=receipt.origin)
                if receipt.withheld or receipt.unerased:
                    exchange.save(withheld=True)
            if receipt.withheld:
                withheld = counted(receipt.withheld, "record")
                exchange.notices.append(f"The token may not review, so {withheld} stayed here.")
        if unerased:
            exchange.notices.append(_unerased_notice(sorted(unerased)))
        return has_sent

    def _send(self, data: bytes, name: str) -> _Receipt:
        with self._expecting_foldmem():
            answer = as_fields(self._client.json("sync/push", data, namespace=name), "its answer")
            return _Receipt(
                read_shared(answer.get("shared")),
                required(answer, "origin", str),
                required(answer, "withheld", int),
                list(map(str, required(answer, "unerased", list))),
            )

    def _expecting_foldmem(self) -> AbstractContextManager[None]:
        """Report an answer that cannot be parsed as coming from some other kind of server."""
        return errors_located_at(f"{self._client.url} is no foldmem server")


def _without_personal_tickets(bundle: Bundle) -> Bundle:
    """The ticket of a fact about the user is kept in the project where it was said, and is not for the team."""
    kept = []
    for record in bundle.records:
        if not (isinstance(record, Ticket) and record.scope == "user_identity"):
            kept.append(record)
    return bundle._replace(records=kept)


def _record_too_large(bundle: Bundle, data: bytes, error: TooLarge) -> FoldmemError:
    what = next((record.id for record in bundle.records if isinstance(record, Turn)), "a record")
    advice = "Ask for a token with a larger --max-bytes, or erase it."
    return FoldmemError(f"{what} takes {counted(len(data), 'byte')}. {advice}\n{error}")


def _unerased_notice(names: list[str]) -> str:
    listed = ", ".join(names[:_NAMES_SHOWN])
    if len(names) > _NAMES_SHOWN:
        listed += f" and {len(names) - _NAMES_SHOWN:,} more"
    return (
        f"The server and your teammates still have what you erased: {listed}.\n"
        "Erasing there needs the scope review. Ask someone who has it, or sync with such a token."
    )
