"""Issuing, checking and revoking tokens. The JWT proves who holds one; the store says what it may do."""

import secrets
from collections.abc import Sequence
from datetime import datetime, timedelta

import jwt

from foldmem.core.errors import FoldmemError, NotFound
from foldmem.core.ids import make_id
from foldmem.core.limits import MB
from foldmem.core.text import checked_name, quoted
from foldmem.core.times import now
from foldmem.store import access, access_log
from foldmem.store.access import Grant
from foldmem.store.database import Database

AUDIENCE = "foldmem"
SIGN_IN = "sign-in"  # The scope of the link that `serve` prints, which is only good for one exchange.
LINK_LIFE, OWNER_LIFE = timedelta(hours=1), timedelta(days=1)
_JWT_START = "eyJ"


class BadToken(FoldmemError):
    """It is missing, forged, expired or revoked."""


def issue(
    db: Database,
    name: str,
    scopes: Sequence[str],
    namespaces: Sequence[str] | None,
    expires: datetime,
    requests_per_minute: int = 0,
    max_bytes: int = MB,
) -> tuple[str, Grant]:
    """Only a hash of its serial number is kept, so a copy of the store is not enough to forge it."""
    serial, listed = secrets.token_urlsafe(24), None if namespaces is None else list(namespaces)
    limits = requests_per_minute, max_bytes
    grant = Grant(make_id("token", serial), checked_name(name, "token"), list(scopes), listed, *limits, now(), expires)
    claims = {"aud": AUDIENCE, "sub": name, "jti": serial, "exp": expires, "scope": " ".join(scopes)}
    with db.write():
        access.add(db, grant)
        if SIGN_IN not in scopes:
            access_log.add(db, None, None, "create_token", {"id": grant.id, "name": name})
        return jwt.encode(claims, access.signing_key(db), "HS256"), grant


def id_of(token: str, key: bytes) -> str:
    try:
        claims = jwt.decode(token, key, ["HS256"], audience=AUDIENCE, options={"require": ["exp", "jti"]})
    except jwt.ExpiredSignatureError:
        raise BadToken("this token has expired. Ask the server's owner for a new one.") from None
    except jwt.InvalidTokenError:
        raise BadToken("this is not a token of this server. Check that all of it was copied.") from None
    return make_id("token", claims["jti"])


def current(db: Database, token_id: str) -> Grant:
    with db.read():
        grant = access.find(db, token_id)
    if not grant or grant.revoked:
        raise BadToken("this token has been revoked or used up. Ask the server's owner for a new one.")
    return grant


def revoke(db: Database, id_or_name: str) -> list[Grant]:
    """A name means every token that has it. Whoever finds a leaked token has neither, so the token itself will do."""
    if id_or_name.startswith(_JWT_START) and id_or_name.count(".") == 2:
        id_or_name = id_of(id_or_name.strip(), access.signing_key(db))
    with db.write():
        named = [grant for grant in access.listing(db) if id_or_name in (grant.id, grant.name)]
        if not named:
            raise NotFound(f"no token has the id or the name {quoted(id_or_name)}. See: foldmem token list")
        revoked = [grant for grant in named if access.revoke(db, grant.id)]
        for grant in revoked:
            access_log.add(db, None, None, "revoke_token", {"id": grant.id, "name": grant.name})
        return [grant._replace(revoked=now()) for grant in revoked]


def for_link(db: Database) -> str:
    return issue(db, "sign-in link", [SIGN_IN], [], now() + LINK_LIFE)[0]


def exchange(db: Database, link: Grant) -> str:
    """The owner's token, once. What stays in a terminal's scrollback or a browser's history is then worthless."""
    with db.write():
        if not access.revoke(db, link.id):
            raise BadToken("this link has been used. Start foldmem serve again for a new one.")
        return issue(db, "owner", ["read", "review"], None, now() + OWNER_LIFE)[0]
