"""The server and who may use it: `serve`, `token` and `audit`."""

import os
import sys
from contextlib import nullcontext
from datetime import datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING, get_args

import foldmem
from foldmem.api.base import confined, namespace_of
from foldmem.cli.command import Call, UsageError, command
from foldmem.cli.flags import PAGE, flag, number, switch
from foldmem.cli.output import Reply, as_json, table, write
from foldmem.core import times
from foldmem.core.limits import MB, RECORD_BYTES
from foldmem.core.text import counted, one_line, quoted
from foldmem.store import access, access_log
from foldmem.store.access import Grant, Right

if TYPE_CHECKING:
    from foldmem.server.routes.runs import Agents

SCOPES = get_args(Right)


@command(
    "foldmem serve",
    flag("--host", "the address to listen on (default: 127.0.0.1)", default="127.0.0.1"),
    number("--port", "the port, or 0 for any that is free (default: 8765)", 0, 65_535, default=8_765),
    flag("--allow-host", "a name that clients reach it by; may be repeated", action="append", metavar="NAME"),
    switch("--allow-runs", "let tokens with the scope run start agents, on the model of the settings"),
    flag("--workspace", "give those agents this folder and the usual tools (default: memory alone)", metavar="PATH"),
    flag("--max-cost-usd", "the most that one run may cost", type=float, metavar="DOLLARS"),
)
def serve(call: Call) -> None:
    """Serve the dashboard, the HTTP API and MCP."""
    from urllib.parse import urlencode

    from foldmem.server import tokens
    from foldmem.server.app import application
    from foldmem.server.listener import Listener

    agents, listener = _agents(call), Listener(call.host, call.port)
    names = [listener.name, *(name for given in call.allow_host or () for name in _listed(given))]
    app = application(partial(foldmem.open, namespace=call.memory.namespace), names, agents)
    link = None
    if listener.is_local or sys.stdout.isatty():  # A team server's output goes to logs, which others read.
        fragment = {"sign-in": tokens.for_link(namespace_of(call.memory).db), "namespace": call.memory.namespace}
        link = f"{listener.url}/#{urlencode(fragment)}"  # A browser sends no fragment to any server.
    how = (
        f"This link signs you in, once, within an hour:\n\n  {link}\n"
        if link
        else "To sign in, make a token: foldmem token create NAME --all-namespaces --scopes read,review"
    )
    write(as_json({"url": listener.url, "link": link}) if call.json else f"Serving on {listener.url}. {how}")
    if not listener.is_local:
        write("foldmem: this is plain HTTP. Put a proxy with TLS in front, or tokens travel in the clear.", sys.stderr)
    call.stack.close()
    listener.serve(app)


@command("foldmem token list", switch("--all", "expired and revoked ones too"), PAGE)
def token_list(call: Call) -> Reply:
    """List the tokens that the server takes: for any namespace, or for one."""
    with namespace_of(call.memory).db.read():
        grants = [grant for grant in access.listing(namespace_of(call.memory).db) if {*grant.scopes} <= {*SCOPES}]
    grants = [grant for grant in grants if call.all or (not grant.revoked and grant.expires > times.now())]
    grants = [grant for grant in grants if not call.namespace or grant.covers(call.memory.namespace)]
    rows = [("TOKEN", "NAME", "SCOPES", "NAMESPACES", "UNTIL"), *map(_row, grants)]
    return Reply(grants, table(rows) if grants else "There are no tokens. Make one with: foldmem token create NAME")


@command(
    "foldmem token create ana --namespace shop --scopes read,write --expires 90d",
    flag("name", "who or what it is for", metavar="NAME"),
    flag("--scopes", f"some of: {','.join(SCOPES)} (default: read,write)", default="read,write"),
    flag("--also", "another namespace; may be repeated", action="append", metavar="NAMESPACE"),
    switch("--all-namespaces", "every namespace, now and later"),
    flag("--expires", "a date, or a span (default: 30d)", default="30d", metavar="TIME"),
    number("--requests-per-minute", "0 is no limit (default: 600)", default=600),
    number("--max-bytes", "of one request's body (default: 16 MB)", 1, RECORD_BYTES, default=16 * MB),
)
def token_create(call: Call) -> Reply:
    """Make a token for a namespace. It is printed once, and not kept."""
    from foldmem.server import tokens

    scopes = list(dict.fromkeys(_listed(call.scopes.lower())))
    if not scopes or not {*scopes} <= {*SCOPES}:
        raise UsageError(f"the scopes are {quoted(call.scopes)}. Use some of: {','.join(SCOPES)}")
    if call.all_namespaces and (call.namespace or call.also):
        raise UsageError("give namespaces or --all-namespaces, not both.")
    end, memory = _end(call.expires), call.memory
    # A repository takes its name now. Or the token's first write would, and the repository get another namespace.
    with nullcontext() if call.namespace or call.all_namespaces else namespace_of(memory).write():
        opened = {each.namespace: each for each in (memory, *(confined(memory, name) for name in call.also or ()))}
        names = None if call.all_namespaces else list(opened)
        token, grant = tokens.issue(
            namespace_of(memory).db, call.name, scopes, names, end, call.requests_per_minute, call.max_bytes
        )
    if not call.json:  # The token alone is on standard output, for TOKEN=$(…).
        write("Made {} for {}: {} in {}, until {}. It is shown only now.".format(*_row(grant)), sys.stderr)
        for name in (name for name in names or () if not namespace_of(opened[name]).row):
            write(f"There is no namespace {quoted(name)} yet. Its first write makes it.", sys.stderr)
    return Reply({"token": token} | grant._asdict(), token)


@command("foldmem token revoke ana", flag("id", "a token or its id, or a name for all that have it", metavar="ID"))
def token_revoke(call: Call) -> Reply:
    """Revoke a token. Every replica refuses its next request."""
    from foldmem.server import tokens

    revoked = tokens.revoke(namespace_of(call.memory).db, call.id)
    return Reply(revoked, [f"Revoked {grant.id} of {grant.name}." for grant in revoked] or "It was revoked already.")


@command("foldmem audit --limit 20", number("--limit", "at most this many (default: 100)", 1, default=100), PAGE)
def audit(call: Call) -> Reply:
    """List what was written and reviewed through the server, the newest first: in all namespaces, or in one."""
    namespace = call.namespace and call.memory.namespace
    with namespace_of(call.memory).db.read():
        found = access_log.latest(namespace_of(call.memory).db, namespace, call.limit)
    rows = [(times.minute(e.at), e.name or "-", e.namespace or "-", e.action, _summary(e.receipt)) for e in found]
    return Reply(found, table([("AT", "BY", "NAMESPACE", "ACTION", "RECEIPT"), *rows]) if rows else "Nothing yet.")


def _agents(call: Call) -> "Agents | None":
    if not call.allow_runs:
        if call.workspace or call.max_cost_usd is not None:
            raise UsageError("--workspace and --max-cost-usd are for agent runs. Add --allow-runs.")
        return None
    if call.workspace and not os.path.isdir(call.workspace):
        raise UsageError(f"the workspace {quoted(call.workspace)} is not a folder.")
    if not (model := namespace_of(call.memory).settings.model):
        raise foldmem.BadInput("agent runs need a model. Set FOLDMEM_MODEL, or run: foldmem config set model NAME")
    from foldmem.agent import Agent
    from foldmem.server.routes.runs import Agents

    Agent(model, memory=call.memory, max_cost_usd=call.max_cost_usd)  # A missing key or price is told now.
    return Agents(model, call.workspace, call.max_cost_usd)


def _listed(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _end(text: str) -> datetime:
    span = times.parse_age(text)
    end = times.now() + min(span, timedelta(365_000)) if span is not None else times.parse_end(text)
    if end <= times.now():
        raise foldmem.BadInput(f"the token would expire at {times.minute(end)}, which is past. Give a span, as 30d.")
    return end


def _row(grant: Grant) -> tuple[str, ...]:
    where = "all namespaces" if grant.namespaces is None else ", ".join(grant.namespaces)
    until = f"revoked {times.minute(grant.revoked)}" if grant.revoked else times.minute(grant.expires)
    return grant.id, grant.name, ",".join(grant.scopes), where, until


def _summary(receipt: dict[str, object]) -> str:
    def short(value: object) -> object:
        return (value[0] if len(value) == 1 else counted(len(value), "id")) if isinstance(value, list) else value

    return one_line(" ".join(f"{key}={short(value)}" for key, value in receipt.items() if value), 100)
