"""Where foldmem keeps its files. This imports only `os`, because a hook reads it before each tool call."""

import os


def home() -> str:
    """Return foldmem's home, the folder that holds its config and by default its store."""
    return os.path.abspath(os.path.expanduser(os.environ.get("FOLDMEM_HOME") or "~/.foldmem"))


def config_path() -> str:
    """Return the path of config.toml, which need not exist."""
    return os.path.join(home(), "config.toml")


def state_path(name: str, *, create_folder: bool = False) -> str:
    """Return the path of one of the small files that hooks keep outside the store."""
    folder = os.path.join(home(), "hosts")
    if create_folder:
        os.makedirs(home(), mode=0o700, exist_ok=True)
        os.makedirs(folder, exist_ok=True)
    return os.path.join(folder, name)
