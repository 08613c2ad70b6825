import json
import os
import sys

import pytest

from foldmem import FoldmemError
from foldmem.machine import extras

GIT = {"url": "https://example.org/f.git", "vcs_info": {"vcs": "git", "requested_revision": "v1", "commit_id": "0"}}
FROM_GIT = "@ git+https://example.org/f.git@v1"


@pytest.fixture
def advice(tmp_path, monkeypatch):
    """What is said of the agent extra, where only the server extra is installed."""

    def after(origin, installer="pip", marks=()):
        (record := tmp_path / "site" / "foldmem-1.dist-info").mkdir(parents=True)
        (record / "INSTALLER").write_text(f"{installer}\n")
        if origin:
            (record / "direct_url.json").write_text(json.dumps(origin))
        for mark in marks:
            (tmp_path / "site" / mark).touch()
        monkeypatch.syspath_prepend(tmp_path / "site")
        monkeypatch.setattr(extras, "_MODULES", {"agent": ["absent_module"], "server": ["json"]})
        for name, value in {"prefix": str(tmp_path / "site"), "executable": "py", "argv": ["foldmem", "chat"]}.items():
            monkeypatch.setattr(sys, name, value)
        with pytest.raises(FoldmemError) as refusal:
            extras.require("agent")
        return str(refusal.value).replace('"' if os.name == "nt" else "'", "`")

    return after


@pytest.mark.parametrize(
    ("installer", "marks", "command"),
    [
        ("pip", [], "py -m pip install `foldmem[agent] {}`"),
        ("uv", ["CACHEDIR.TAG"], "uv pip install --python py `foldmem[agent] {}`"),
        ("uv", ["pipx_metadata.json"], "pipx install --force `foldmem[agent,server] {}`"),
        ("uv", ["uv-receipt.toml"], "uv tool install `foldmem[agent,server] {}`"),
        ("uv", ["../CACHEDIR.TAG"], "uvx --from `foldmem[agent,server] {}` foldmem chat"),
        ("pip", ["../CACHEDIR.TAG", "pipx_metadata.json"], "pipx run --spec `foldmem[agent,server] {}` foldmem chat"),
    ],
)
def test_the_advice_fits_the_installer_and_keeps_the_other_extras(advice, installer, marks, command):
    assert advice(GIT, installer, marks) == f"this needs the agent extra. Run: {command.format(FROM_GIT)}"


@pytest.mark.parametrize("origin", [None, {"url": "file:///gone/foldmem-1-py3-none-any.whl", "archive_info": {}}])
def test_without_its_source_it_is_never_asked_for_by_name(advice, origin):
    assert advice(origin).replace("`", "").endswith("In a clone of foldmem, run: py -m pip install .[agent]")


def test_a_local_repository_is_named_as_older_pips_want_it(advice, tmp_path):
    assert "@ git+file://localhost/" in advice(GIT | {"url": tmp_path.as_uri()})


def test_the_standalone_executable_is_not_told_to_run_pip(advice, monkeypatch):
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    assert advice(None).endswith("run: sh scripts/install.sh --extras agent")
