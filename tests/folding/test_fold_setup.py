"""Turning folding on and off in a host's config."""

import json
from pathlib import Path

import pytest


def files():
    return {str(path.relative_to(Path.home())) for path in Path.home().rglob("*") if "foldmem-fold" in str(path)}


@pytest.mark.parametrize("host", ["claude", "opencode"])
def test_folding_is_opt_in_stays_on_and_is_uninstalled_without_a_trace(host, cli):
    cli("install", host, "--yes")
    assert not files()
    assert "folding: off. To turn it on: foldmem install" in cli("doctor").out

    assert ": on; it has not folded yet" in cli("install", host, "--yes", "--fold").out
    installed = files()
    assert "Nothing needs changing" in cli("install", host, "--yes").out
    assert files() == installed

    cli("uninstall", host, "--yes")
    assert not files()


@pytest.mark.parametrize("host", ["claude", "opencode"])
def test_a_script_that_is_out_of_date_is_reported_and_replaced(host, cli, home):
    cli("install", host, "--yes", "--fold")
    [script] = [Path.home() / name for name in files() if name.endswith(".js")]
    assert json.dumps(["--home", str(home), "--fold"])[1:] in script.read_text()
    script.write_text("// An older one.")

    assert script.name in cli("doctor").out
    cli("install", host, "--yes")
    assert "--fold" in script.read_text()


def test_hosts_without_a_mod_say_how_they_fold(cli):
    said = cli("install", "codex", "gemini", "--yes", "--fold").out

    assert "Folding in codex: only when it is started with: foldmem wrap codex" in said
    assert "Folding in gemini: not possible" in said
    assert not files()
