"""Editing foldmem's config.toml while keeping the user's comments and layout."""

import os
from collections.abc import Mapping

import tomlkit

from foldmem.core.errors import BadInput
from foldmem.machine import settings
from foldmem.machine.files import replacing


def change(wanted: Mapping[str, object]) -> None:
    """Set each key to its value, or remove it if the value is None. If any is invalid, nothing is written."""
    path = settings.config_path()
    try:
        document = tomlkit.parse(settings.config_text())
    except tomlkit.exceptions.TOMLKitError as error:
        raise BadInput(f"{path} is not valid TOML: {error}. Fix that line.") from None

    for key, value in wanted.items():
        key_in_file = _as_spelled(document, key)
        if value is not None:
            document[key_in_file] = settings.validated(key, value, "config set")
        elif key_in_file in document:
            del document[key_in_file]
        else:
            settings.rule_for(key, "config unset")  # This raises if there is no such setting.

    # A removal is not checked, so that the bad keys of a file can be removed one by one.
    if any(value is not None for value in wanted.values()):
        _validate(document, path)

    os.makedirs(settings.home(), mode=0o700, exist_ok=True)
    with replacing(path) as file:
        file.write(tomlkit.dumps(document))


def _as_spelled(document: tomlkit.TOMLDocument, key: str) -> str:
    """Return the key in the case in which the file has it, or unchanged if the file lacks it."""
    for name in document:
        if name.lower() == key:
            return name
    return key


def _validate(document: tomlkit.TOMLDocument, path: str) -> None:
    """Raise BadInput unless every value is valid, and the values are valid together."""
    values = {name.lower(): value for name, value in document.unwrap().items()}
    settings.combined({key: settings.validated(key, value, path) for key, value in values.items()})
