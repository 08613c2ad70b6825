"""scripts/install.sh, with no network. scripts/try_installs.py runs it for real."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
SCRIPT = ROOT / "scripts" / "install.sh"
UV = """[ "$1" = pip ] || exit 0
for wanted; do :; done
echo "$wanted" >~/wanted
mkdir -p "${5%/*}" && printf '#!/bin/sh\\necho foldmem 1' >"${5%/*}/foldmem" && chmod +x "${5%/*}/foldmem"
"""


def program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def install(*words):
    return subprocess.run(["sh", SCRIPT, *words], capture_output=True, text=True)


def installed():
    return subprocess.check_output([Path.home() / ".local/bin/foldmem"], text=True).strip()


@pytest.fixture(autouse=True)
def uv(tmp_path, monkeypatch):
    """One that writes down what it is asked for."""
    program(tmp_path / "bin" / "uv", UV)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    monkeypatch.setenv("HOME", str(tmp_path / "my home"))
    Path.home().mkdir()


@pytest.fixture
def archive(tmp_path):
    def of(text):
        program(tmp_path / "build" / "foldmem" / "foldmem", text)
        return shutil.make_archive(tmp_path / "foldmem-linux-x86_64", "gztar", tmp_path / "build")

    return of


@pytest.mark.parametrize(
    ("words", "wanted"),
    [
        ([], str(ROOT)),
        (["--extras", "agent,server"], f"{ROOT}[agent,server]"),
        (["https://example.org/f.git", "--extras=agent"], "foldmem[agent] @ git+https://example.org/f.git"),
        (["git@example.org:a/f.git"], "foldmem @ git+ssh://git@example.org/a/f.git"),
        (["file:///srv/f"], "foldmem @ git+file://localhost/srv/f"),
        (["https://example.org/f.whl"], "foldmem @ https://example.org/f.whl"),
    ],
)
def test_it_installs_from_the_source_and_says_what_is_left_to_do(words, wanted):
    ran = install(*words)
    assert ((Path.home() / "wanted").read_text(), installed()) == (f"{wanted}\n", "foldmem 1")
    assert ("export PATH=" in ran.stdout, "foldmem install" in ran.stdout) == (True, True)


@pytest.mark.parametrize("words", [["foldmem"], ["."], ["--extras", "nope"], ["--extras"], ["--what"], [ROOT, ROOT]])
def test_a_mistake_changes_nothing(words):
    ran = install(*words)
    assert (ran.returncode, ran.stderr.startswith("install.sh: "), list(Path.home().iterdir())) == (1, True, [])


def test_through_a_pipe_it_needs_a_source():
    ran = subprocess.run(["sh"], input=SCRIPT.read_text(), capture_output=True, text=True, cwd=SCRIPT.parent)
    assert (ran.returncode, "give it a source" in ran.stderr) == (1, True)


def test_it_upgrades_keeps_what_works_and_wires_no_agent(archive):
    install(archive("echo one"))
    assert install(archive('echo two; echo "$*" >>~/ran')).returncode == 0
    assert set((Path.home() / "ran").read_text().split()) == {"--version"}
    assert "does not run here" in install(archive("exit 1")).stderr
    assert (installed(), os.listdir(Path.home() / ".local/share/foldmem")) == ("two", ["standalone"])


def test_a_foldmem_installed_another_way_stays():
    program(Path.home() / ".local/bin/foldmem", "echo theirs")
    assert ("installed another way" in install().stderr, installed()) == (True, "theirs")
