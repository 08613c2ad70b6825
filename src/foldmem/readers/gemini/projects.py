"""Finding the folder in which Gemini CLI ran. A chat itself has only a hash of it."""

import os

from foldmem.core.fields import Fields
from foldmem.readers.lenient import listed, mapping, parse_object, string


def working_folder(chats: str, header: Fields) -> str:
    """Return the folder for a chat in `.gemini/tmp/SLUG/chats`, or an empty text if nothing names it.

    It is looked for in SLUG's `.project_root`, then in `.gemini/projects.json`, and then in the chat's header.
    """
    project = os.path.dirname(chats)
    root = _read_if_there(os.path.join(project, ".project_root")).strip()
    if root:
        return root
    gemini_home = os.path.dirname(os.path.dirname(project))
    index = mapping(parse_object(_read_if_there(os.path.join(gemini_home, "projects.json"))))
    for root, slug in mapping(index.get("projects")).items():
        if slug == os.path.basename(project):
            return root
    directories = listed(header.get("directories"))
    return string(directories[0]) if directories else ""


def _read_if_there(path: str) -> str:
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read()
    except OSError:
        return ""
