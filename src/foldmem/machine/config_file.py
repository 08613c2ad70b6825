"""Changing config.toml while keeping the user's comments and layout."""

import os

import tomlkit

from foldmem.core.errors import BadInput
from foldmem.machine import settings
from foldmem.machine.files import replacing


def change(key: str, value: str | None) -> None:
    """Set `key`, or with no value remove it. A bad key that is already in the file can be removed too."""
    path = settings.config_path()
    try:
        document = tomlkit.parse(settings.config_text())
    except tomlkit.exceptions.TOMLKitError as error:
        raise BadInput(f"{path} is not valid TOML: {error}. Fix that line.") from None
    spelled = next((name for name in document if name.lower() == key), key)
    if value is not None:
        document[spelled] = settings.checked(key, value, "config set")
        values = {name.lower(): item for name, item in document.unwrap().items()}
        settings.combined({name: settings.checked(name, item, path) for name, item in values.items()})
    elif spelled in document:
        del document[spelled]
    else:
        settings.rule_for(key, "config unset")
    os.makedirs(settings.home(), mode=0o700, exist_ok=True)
    with replacing(path) as file:
        file.write(tomlkit.dumps(document))
