"""Commands for who may use the server, and what they did there: `token list`, `create` and `revoke`, and `audit`."""

import sys
from contextlib import nullcontext
from datetime import datetime, timedelta
from typing import get_args

from foldmem.api.base import confined, namespace_of
from foldmem.cli.command import Call, UsageError, command
from foldmem.cli.flags import PAGE, flag, number, positional, split_list, switch
from foldmem.cli.output import Reply, table, write
from foldmem.core.errors import BadInput
from foldmem.core.limits import MB, RECORD_BYTES
from foldmem.core.text import counted, one_line, quoted
from foldmem.core.times import format_minute, now, parse_age, parse_end
from foldmem.machine import settings
from foldmem.store import access, access_log
from foldmem.store.access import TokenPermissions, TokenScope
from foldmem.store.open_namespace import OpenNamespace

SCOPES = get_args(TokenScope)
MAX_LIFETIME = timedelta(days=365_000)  # A much longer span would pass the last date that Python can hold.
RECEIPT_BYTES = 100  # Of a receipt, in a table.


@command("foldmem token list", switch("--all", "expired and revoked ones too"), PAGE)
def token_list(call: Call) -> Reply:
    """List the tokens that the server takes: for any namespace, or for one."""
    db = call.open_namespace.db
    with db.read():
        grants = [grant for grant in access.listing(db) if _is_listed(call, grant)]
    if not grants:
        return Reply([], "There are no tokens. Make one with: foldmem token create NAME")
    rows = []
    for grant in grants:
        rows.append([grant.id, grant.name, ",".join(grant.scopes), _coverage(grant), _expiry(grant)])
    return Reply(grants, table(rows, header=("TOKEN", "NAME", "SCOPES", "NAMESPACES", "UNTIL")))


@command(
    "foldmem token create ana --namespace shop --scopes read,write --expires 90d",
    positional("name", "who or what it is for"),
    flag("--scopes", f"some of: {','.join(SCOPES)} (default: read,write)", default="read,write"),
    flag("--also", "another namespace; may be repeated", action="append", metavar="NAMESPACE"),
    switch("--all-namespaces", "every namespace, now and later"),
    flag("--expires", "a date, or a span (default: 30d)", default="30d", metavar="TIME"),
    number("--requests-per-minute", "0 is no limit (default: 600)", default=600),
    number("--max-bytes", "of one request's body (default: 16 MB)", minimum=1, maximum=RECORD_BYTES, default=16 * MB),
)
def token_create(call: Call) -> Reply:
    """Make a token for a namespace. It is printed once, and not kept."""
    from foldmem.server import tokens

    scopes = _parse_scopes(call.scopes)
    if call.all_namespaces and (call.namespace or call.also):
        raise UsageError("give namespaces or --all-namespaces, not both.")
    expires = _parse_expiry(call.expires)

    # A write gives this repository's namespace its name now. Otherwise the token's first write would take that name,
    # and the repository would get another namespace.
    is_for_repository = not call.namespace and not call.all_namespaces
    with call.open_namespace.write() if is_for_repository else nullcontext():
        namespaces = _token_namespaces(call)
        names = None if call.all_namespaces else list(namespaces)
        token, grant = tokens.issue(
            call.open_namespace.db, call.name, scopes, names, expires, call.requests_per_minute, call.max_bytes
        )

    if not call.json:  # The token alone is on standard output, for TOKEN=$(…).
        rights = f"{','.join(grant.scopes)} in {_coverage(grant)}, until {_expiry(grant)}"
        write(f"Made {grant.id} for {grant.name}: {rights}. It is shown only now.", sys.stderr)
        for name in names or ():
            if not namespaces[name].row:
                write(f"There is no namespace {quoted(name)} yet. Its first write makes it.", sys.stderr)
    return Reply({"token": token} | grant._asdict(), token)


@command("foldmem token revoke ana", positional("id", "a token or its id, or a name for all that have it"))
def token_revoke(call: Call) -> Reply:
    """Revoke a token. Every replica refuses its next request."""
    from foldmem.server import tokens

    revoked = tokens.revoke(call.open_namespace.db, call.id)
    lines = [f"Revoked {grant.id} of {grant.name}." for grant in revoked]
    return Reply(revoked, lines or "It was revoked already.")


@command(
    "foldmem audit --limit 20",
    number("--limit", "at most this many (default: 100)", minimum=1, default=100),
    PAGE,
)
def audit(call: Call) -> Reply:
    """List what was written and reviewed through the server, the newest first: in all namespaces, or in one."""
    db = call.open_namespace.db
    only_in = call.memory.namespace if call.namespace else None
    with db.read():
        entries = access_log.latest(db, only_in, call.limit)
    if not entries:
        return Reply([], "Nothing yet.")
    rows = []
    for entry in entries:
        receipt = _describe_receipt(entry.receipt)
        at = format_minute(entry.at, call.open_namespace.settings.zone)
        rows.append([at, entry.name or "-", entry.namespace or "-", entry.action, receipt])
    return Reply(entries, table(rows, header=("AT", "BY", "NAMESPACE", "ACTION", "RECEIPT")))


def _is_listed(call: Call, grant: TokenPermissions) -> bool:
    """Return whether `token list` shows the token with these permissions."""
    if not set(grant.scopes).issubset(SCOPES):  # It is the token of a sign-in link.
        return False
    if call.namespace and not grant.covers(call.memory.namespace):
        return False
    is_valid = not grant.revoked and grant.expires > now()
    return is_valid or bool(call.all)


def _token_namespaces(call: Call) -> dict[str, OpenNamespace]:
    """Return the call's own namespace and those of --also, by name."""
    namespaces = {call.memory.namespace: call.open_namespace}
    for name in call.also or ():
        other = confined(call.memory, name)
        namespaces[other.namespace] = namespace_of(other)
    return namespaces


def _parse_scopes(text: str) -> list[str]:
    scopes = list(dict.fromkeys(split_list(text.lower())))
    if not scopes or not set(scopes).issubset(SCOPES):
        raise UsageError(f"the scopes are {quoted(text)}. Use some of: {','.join(SCOPES)}")
    return scopes


def _parse_expiry(text: str) -> datetime:
    """Return the future time that a span such as 30d, or a date, stands for."""
    span = parse_age(text)
    zone = settings.load().zone
    expires = parse_end(text, zone) if span is None else now() + min(span, MAX_LIFETIME)
    if expires <= now():
        raise BadInput(f"the token would expire at {format_minute(expires, zone)}, which is past. Give a span, as 30d.")
    return expires


def _coverage(grant: TokenPermissions) -> str:
    if grant.namespaces is None:
        return "all namespaces"
    return ", ".join(grant.namespaces)


def _expiry(grant: TokenPermissions) -> str:
    zone = settings.load().zone
    if grant.revoked:
        return f"revoked {format_minute(grant.revoked, zone)}"
    return format_minute(grant.expires, zone)


def _describe_receipt(receipt: dict[str, object]) -> str:
    """Return the fields that are set, as key=value on one line. A list of several ids is only counted."""
    fields = []
    for key, value in receipt.items():
        if not value:
            continue
        if isinstance(value, list):
            value = value[0] if len(value) == 1 else counted(len(value), "id")
        fields.append(f"{key}={value}")
    return one_line(" ".join(fields), RECEIPT_BYTES)
