import os
import shutil
import subprocess
from types import SimpleNamespace

import psutil
import pytest

import foldmem

FAKE = """#!/bin/sh
if [ "$1" = - ]; then cat > "$0.table"
elif [ -e "$0.locked" ]; then echo "Permission denied" >&2; exit 1
elif [ -e "$0.table" ]; then cat "$0.table"
else echo "no crontab for you" >&2; exit 1; fi
"""


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    """The file that a fake crontab keeps. The real program is not on the PATH."""
    (programs := tmp_path / "bin").mkdir()
    for name in ("cat", "nice", "env"):
        (programs / name).symlink_to(shutil.which(name))
    (programs / "crontab").write_text(FAKE)
    (programs / "crontab").chmod(0o700)
    monkeypatch.setenv("PATH", str(programs))
    return programs / "crontab.table"


def test_the_entry_is_shown_and_installed_only_on_approval(cli, table):
    entry = cli("skill-train", "--setup-cron", "--dry-run").out
    refused = cli("skill-train", "--setup-cron")
    assert (refused.code, entry in refused.err, table.exists()) == (1, True, False)
    assert cli("skill-train", "--setup-cron", "--yes").code == 0
    assert table.read_text() == entry


def test_installing_again_replaces_only_that_namespace_s_entry(cli, table):
    table.write_bytes(mine := b"# caf\xe9\r\n\n@daily backup")
    for words in ([], ["--namespace", "other"], ["--steps", "50"]):
        cli("skill-train", "--setup-cron", "--yes", *words)
    other, own = table.read_bytes().removeprefix(mine + b"\n").splitlines()
    assert b"--namespace=other >>" in other
    assert b"--namespace=shop --steps=50 >>" in own


def test_the_entry_runs_as_cron_would_run_it(cli, home):
    name = "-50% 'off' $(x) #1"
    with foldmem.open(namespace=name) as memory:
        memory.start(name="busy")
    entry = cli("skill-train", "--setup-cron", "--dry-run", f"--namespace={name}", "--json").json["entry"]
    assert "%" not in entry.replace(r"\%", "")
    command = entry.split(" ", 5)[5].replace(r"\%", "%")
    subprocess.run(["/bin/sh", "-c", command], env={"PATH": os.environ["PATH"]}, cwd="/", check=True)
    assert f"namespace {name}\nNot training: session busy was active" in (home / "training.log").read_text()


def test_a_crontab_that_cannot_be_read_is_not_overwritten(cli, table):
    table.write_text("mine\n")
    table.with_suffix(".locked").touch()
    assert "Permission denied" in cli("skill-train", "--setup-cron", "--yes").err
    assert table.read_text() == "mine\n"
    table.with_suffix("").unlink()
    assert "there is no crontab program" in cli("skill-train", "--setup-cron", "--yes").err


@pytest.mark.parametrize(
    ("percent", "plugged", "reason"),
    [(80, True, "the processors are 80% busy"), (2, False, "the machine is on battery"), (2, True, None)],
)
def test_require_idle_gives_way(cli, work, monkeypatch, percent, plugged, reason):
    work(*range(5))
    monkeypatch.setattr(psutil, "cpu_percent", lambda _: percent)
    monkeypatch.setattr(psutil, "sensors_battery", lambda: SimpleNamespace(power_plugged=plugged))
    assert cli("skill-train", "--require-idle", "--dry-run", "--json").json.get("skipped") == reason
