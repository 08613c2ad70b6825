"""Installing foldmem in Pi. A small JavaScript extension passes its events to our hook."""

from pathlib import Path

from foldmem.hosts import json_config
from foldmem.hosts.installer import Edit, Fields, Installer, InstallOptions, plugin_source, server_entry, whole_file
from foldmem.readers.pi import reader

NAME = "pi"


def home() -> Path:
    """Return the folder of Pi's config."""
    return Path(reader.home())


def edits(options: InstallOptions) -> dict[Path, Edit]:
    """Return the edits that add or remove our extension, and our server in mcp.json.

    There is nothing to approve, because Pi asks about no tool.
    """

    def change_servers(fields: Fields) -> None:
        # Unless they are direct, the model can call the tools only from a script.
        json_config.set_server(fields, ["mcpServers"], server_entry() | {"exposure": "direct"}, options)

    return {
        home() / "extensions" / "foldmem.js": whole_file(plugin_source(NAME), options),
        home() / "mcp.json": json_config.edit(change_servers),
    }


HOST = Installer(
    name=NAME,
    program=None,  # A `pi` on the PATH may well print digits.
    home=home,
    readers=(NAME,),
    edits=edits,
    project_skills=".pi/skills",
    plugins="extensions",
)
