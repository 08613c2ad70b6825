"""Installing in the agents that get only the MCP server, and on a machine that has no host at all."""

import json
from pathlib import Path

import pytest
import yaml
from hosts.test_install import files

from foldmem.hosts import mcp_only

GOOSE = Path(".config/goose/config.yaml")


def write(name, text):
    path = Path.home() / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


@pytest.mark.parametrize("name", mcp_only.CONFIGS)
def test_each_gets_one_entry_that_uninstall_removes(cli, name):
    assert "no hooks" in cli("install", name, "--yes").out

    [text] = files().values()
    servers = yaml.safe_load(text)  # JSON is YAML too.
    for key in mcp_only.CONFIGS[name].section:
        servers = servers[key]
    assert "mcp" in servers["foldmem"]["args"]
    assert cli("install", name, "--yes", "--json").json["changes"] == []
    [report] = [host for host in cli("doctor", "--json").json["hosts"] if host["host"] == name]
    assert (len(report["wired"]), report["problems"]) == (1, [])

    cli("uninstall", "--yes")
    assert files() == {}


def test_only_the_tools_that_read_are_approved(cli):
    cli("install", "cline", "--yes")
    [text] = files().values()
    approved = json.loads(text)["mcpServers"]["foldmem"]["autoApprove"]
    assert "search" in approved
    assert "remember" not in approved


@pytest.mark.parametrize(
    "theirs",
    [
        "# mine\nGOOSE_MODEL: m  # why\n",
        "extensions:\n    # mine\n    developer:\n        enabled: true\nGOOSE_MODEL: m\n",
        "\ufeffextensions:\r\n  developer:\r\n    enabled: true\r\n\r\nGOOSE_MODEL: m\r\n",
    ],
)
def test_a_yaml_config_keeps_every_byte_of_the_user_s(cli, theirs):
    write(GOOSE, theirs)

    cli("install", "goose", "--yes")
    config = yaml.safe_load(files()[GOOSE.as_posix()])
    assert (config["GOOSE_MODEL"], config["extensions"]["foldmem"]["enabled"]) == ("m", True)

    cli("uninstall", "--yes")
    assert files() == {GOOSE.as_posix(): theirs}


@pytest.mark.parametrize("theirs", ["extensions: {developer: {enabled: true}}\n", "extensions: [\n", "- a list\n"])
def test_a_config_that_cannot_be_changed_stops_no_other_host(cli, theirs):
    write(GOOSE, theirs)
    write(".claude/settings.json", "{}")

    ran = cli("install", "--yes")

    assert (ran.code, "goose was skipped" in ran.out) == (0, True)
    assert "foldmem" in files()[".claude/settings.json"]
    assert files()[GOOSE.as_posix()] == theirs
    assert cli("install", "goose", "--yes").code == 1


def test_with_no_host_the_skill_goes_where_other_agents_look(cli):
    assert "~/.agents/skills" in cli("install", "--yes").out

    [(path, skill)] = files().items()
    assert path == ".agents/skills/foldmem/SKILL.md"
    assert all(f"foldmem {step}" in skill for step in ("start", "capture", "pin", "fold", "checkpoint"))

    cli("uninstall", "--yes")
    assert files() == {}
