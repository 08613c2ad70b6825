"""Issue, check and revoke tokens. A token is a JWT that proves who holds it; the store says what it may do."""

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
from foldmem.store.access import TokenPermissions
from foldmem.store.database import Database

AUDIENCE = "foldmem"
ALGORITHM = "HS256"
SERIAL_BYTES = 24
SIGN_IN_SCOPE = "sign-in"  # The token in the link that `serve` prints has only this, which allows one exchange.
LINK_LIFETIME = timedelta(hours=1)
OWNER = "owner"
OWNER_SCOPES = ["read", "review"]
OWNER_LIFETIME = timedelta(days=1)


class BadToken(FoldmemError):
    """A token is missing, forged, expired or revoked."""


def issue(
    db: Database,
    name: str,
    scopes: Sequence[str],
    namespaces: Sequence[str] | None,
    expires: datetime,
    requests_per_minute: int = 0,
    max_bytes: int = MB,
) -> tuple[str, TokenPermissions]:
    """Create a token, and return its JWT and its stored permissions. With `namespaces` None, it is for all of them.

    Only a hash of the token's serial number is stored, so a copy of the store is not enough to forge it.
    """
    serial = secrets.token_urlsafe(SERIAL_BYTES)
    token = TokenPermissions(
        id=make_id("token", serial),
        name=checked_name(name, "token"),
        scopes=list(scopes),
        namespaces=None if namespaces is None else list(namespaces),
        requests_per_minute=requests_per_minute,
        max_bytes=max_bytes,
        created=now(),
        expires=expires,
    )
    claims = {"aud": AUDIENCE, "sub": name, "jti": serial, "exp": expires, "scope": " ".join(scopes)}
    with db.write():
        access.add(db, token)
        if SIGN_IN_SCOPE not in scopes:
            _audit(db, "create_token", token)
        return jwt.encode(claims, access.signing_key(db), ALGORITHM), token


def verified_id(encoded: str, key: bytes) -> str:
    """Check a JWT's signature and expiry, and return the id that the store knows it by. Raises BadToken."""
    try:
        claims = jwt.decode(encoded, key, [ALGORITHM], audience=AUDIENCE, options={"require": ["exp", "jti"]})
    except jwt.ExpiredSignatureError:
        raise BadToken("this token has expired. Ask the server's owner for a new one.") from None
    except jwt.InvalidTokenError:
        raise BadToken("this is not a token of this server. Check that all of it was copied.") from None
    return make_id("token", claims["jti"])


def look_up(db: Database, token_id: str) -> TokenPermissions:
    """Return the permissions of the token with this id. Raises BadToken if it is unknown or revoked."""
    with db.read():
        token = access.find(db, token_id)
    if not token or token.revoked:
        raise BadToken("this token has been revoked or used up. Ask the server's owner for a new one.")
    return token


def revoke(db: Database, id_or_name: str) -> list[TokenPermissions]:
    """Revoke the token with this id, or all with this name, and return those that were not revoked already.

    The JWT itself is accepted too, since whoever finds a leaked one knows neither its id nor its name.
    """
    if _looks_like_jwt(id_or_name):
        id_or_name = verified_id(id_or_name.strip(), access.signing_key(db))
    revoked = []
    with db.write():
        matching = [token for token in access.listing(db) if id_or_name in (token.id, token.name)]
        if not matching:
            raise NotFound(f"no token has the id or the name {quoted(id_or_name)}. See: foldmem token list")
        for token in matching:
            was_valid = access.revoke(db, token.id)
            if was_valid:
                _audit(db, "revoke_token", token)
                revoked.append(token._replace(revoked=now()))
    return revoked


def issue_for_link(db: Database) -> str:
    """Create the token for a sign-in link, and return its JWT. It can only be exchanged for the owner's token."""
    encoded, _ = issue(db, "sign-in link", [SIGN_IN_SCOPE], namespaces=[], expires=now() + LINK_LIFETIME)
    return encoded


def exchange(db: Database, link_token: TokenPermissions) -> str:
    """Revoke a sign-in link's token, and return the JWT of a new token for the owner.

    That works once, so the link that stays in a terminal's scrollback or a browser's history is worthless.
    """
    with db.write():
        was_valid = access.revoke(db, link_token.id)
        if not was_valid:
            raise BadToken("this link has been used. Start foldmem serve again for a new one.")
        encoded, _ = issue(db, OWNER, OWNER_SCOPES, namespaces=None, expires=now() + OWNER_LIFETIME)
    return encoded


def is_owners(token: TokenPermissions) -> bool:
    """Return whether this is a token that a sign-in link was exchanged for."""
    lifetime = token.expires - token.created
    return (token.name, token.scopes, token.namespaces) == (OWNER, OWNER_SCOPES, None) and lifetime <= OWNER_LIFETIME


def _looks_like_jwt(text: str) -> bool:
    """Return whether the text has three parts, and the first starts with `{"` in base64."""
    return text.startswith("eyJ") and text.count(".") == 2


def _audit(db: Database, action: str, token: TokenPermissions) -> None:
    """Add a row to the audit log that belongs to no caller's token and no namespace."""
    access_log.add(db, None, None, action, {"id": token.id, "name": token.name})
