"""Telling what kind of peer a user named: a folder, a git repository or a server."""

import os
from urllib.parse import urlsplit

from foldmem.core.errors import BadInput
from foldmem.core.text import quoted
from foldmem.sync import git


def location_of(named: str) -> str:
    """Return the one spelling under which the peer is remembered. Raise `BadInput` if this can be no peer."""
    if not named.strip() or not named.isprintable() or named.startswith("-"):
        raise BadInput(f"{quoted(named)} is not a folder, a git repository or a server.")
    if "://" in named:
        _check_url(named)
        return named.rstrip("/")
    if git.is_repository(named) and not os.path.exists(named):
        return named  # An address such as git@example.com:team/memory.
    return os.path.realpath(os.path.expanduser(named))


def is_server(location: str) -> bool:
    """Return whether the location is a foldmem server."""
    return location.startswith(("http://", "https://")) and not git.is_repository(location)


def _check_url(url: str) -> None:
    if not (is_server(url) or git.is_repository(url)):
        scheme = url.partition(":")[0]
        raise BadInput(f"cannot sync with a {scheme}:// URL. Give a folder, a repository or a server.")
    try:
        password = urlsplit(url).password
    except ValueError:
        raise BadInput(f"{quoted(url)} is not a valid URL.") from None
    if password:
        raise BadInput("the URL holds a password, which would be stored. Use a git credential helper, or a token.")
