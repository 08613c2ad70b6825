"""Changing config.toml while keeping the user's comments and layout."""

import os
from collections.abc import Mapping

import tomlkit

from foldmem.core.errors import BadInput
from foldmem.machine import settings
from foldmem.machine.files import replacing


def change(wanted: Mapping[str, object]) -> None:
    """Set the keys, or remove those with no value: all or none. A bad key in the file can be removed too."""
    path = settings.config_path()
    try:
        document = tomlkit.parse(settings.config_text())
    except tomlkit.exceptions.TOMLKitError as error:
        raise BadInput(f"{path} is not valid TOML: {error}. Fix that line.") from None
    for key, value in wanted.items():
        spelled = next((name for name in document if name.lower() == key), key)
        if value is not None:
            document[spelled] = settings.checked(key, value, "config set")
        elif spelled in document:
            del document[spelled]
        else:
            settings.rule_for(key, "config unset")
    if any(value is not None for value in wanted.values()):
        values = {name.lower(): item for name, item in document.unwrap().items()}
        settings.combined({name: settings.checked(name, item, path) for name, item in values.items()})
    os.makedirs(settings.home(), mode=0o700, exist_ok=True)
    with replacing(path) as file:
        file.write(tomlkit.dumps(document))
