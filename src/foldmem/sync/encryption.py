"""Encrypting and authenticating the files in a sync folder with a key that the machines share.

An encrypted file is a fixed first line, the key's id, a random nonce, and the content under AES-256-GCM. Its folder's
name and its own are authenticated with it, so one file cannot stand in for another.
"""

import os
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from foldmem.core.errors import BadInput

MIN_KEY_CHARS = 20

_FIRST_LINE = b"foldmem encrypted 1\n"
_CIPHER_KEY_BYTES = 32
_ID_BYTES = 8
_NONCE_BYTES = 12
_TAG_BYTES = 16
# Every machine must derive the same key from the text alone, so the salt is fixed. That is why a key must be long.
_SALT = b"foldmem sync key 1"


class _Derived(NamedTuple):
    cipher_key: bytes
    header: bytes  # What each file under this key starts with. It tells a wrong key from an altered file.


def checked_key(key: str) -> str:
    """Return the key without the white space around it. Raise `BadInput` if it is short enough to be guessed."""
    key = key.strip()
    if len(key) < MIN_KEY_CHARS or not key.isprintable():
        raise BadInput(f"a sync key is one line of {MIN_KEY_CHARS} characters or more. Make one: openssl rand -hex 32")
    return key


def is_encrypted(data: bytes) -> bool:
    """Return whether this is the content of an encrypted file."""
    return data.startswith(_FIRST_LINE)


def is_encrypted_with(data: bytes, key: str) -> bool:
    """Return whether this file says that it was encrypted with this key."""
    return data.startswith(_derive(key).header)


def encrypt(content: bytes, path: Path, key: str | None) -> bytes:
    """Return what to write at this path. With no key, that is the content itself."""
    if key is None:
        return content
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    cipher_key, header = _derive(key)
    nonce = os.urandom(_NONCE_BYTES)
    return header + nonce + AESGCM(cipher_key).encrypt(nonce, content, header + _name_of(path))


def decrypt(data: bytes, path: Path, key: str | None) -> bytes:
    """Return the content of the file at this path. Raise `BadInput` unless it was written there with this key."""
    if key is None:
        if is_encrypted(data):
            raise BadInput("this file is encrypted, and no key was given.")
        return data
    from cryptography.exceptions import InvalidTag
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    cipher_key, header = _derive(key)
    if not is_encrypted(data):
        raise BadInput("this file is not encrypted, so anyone may have written it. Delete it.")
    if not data.startswith(header):
        raise BadInput("this file was encrypted with another key, or has been altered.")
    altered = BadInput("this file has been altered, renamed or cut short since it was encrypted.")
    body = data.removeprefix(header)
    if len(body) < _NONCE_BYTES + _TAG_BYTES:
        raise altered
    try:
        return AESGCM(cipher_key).decrypt(body[:_NONCE_BYTES], body[_NONCE_BYTES:], header + _name_of(path))
    except InvalidTag:
        raise altered from None


@lru_cache(maxsize=4)  # It is slow on purpose.
def _derive(key: str) -> _Derived:
    from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

    derived = Scrypt(_SALT, length=_CIPHER_KEY_BYTES + _ID_BYTES, n=2**16, r=8, p=1).derive(key.encode())
    return _Derived(derived[:_CIPHER_KEY_BYTES], _FIRST_LINE + derived[_CIPHER_KEY_BYTES:])


def _name_of(path: Path) -> bytes:
    return os.fsencode(f"{path.parent.name}/{path.name}")
