import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import sample_project

from foldmem.cli.completion import completions
from foldmem.cli.help import FIRST_COMMANDS
from foldmem.cli.registry import MODULES
from foldmem.machine import hook_log


@pytest.fixture
def shop(tmp_path, monkeypatch):
    sample_project.make(tmp_path / "webshop")
    monkeypatch.chdir(tmp_path / "webshop")


def test_the_help_is_short_starts_with_install_and_names_every_command(cli):
    text = cli("--help").out
    first_words = {name.split()[0] for name in MODULES}
    assert len(text.splitlines()) <= 45
    assert re.search(r"(?m)^  (\S+)", text)[1] == "install"
    assert first_words <= set(re.findall(r"[\w-]+", text))
    assert {usage.split()[0] for group in FIRST_COMMANDS.values() for usage in group} <= first_words
    assert [name for name in MODULES if f"\n  {name} " not in cli("help", "all").out] == []


def test_a_bare_foldmem_on_a_bare_machine_suggests_the_demo_and_creates_nothing(cli, home):
    assert "foldmem demo" in cli().out
    assert not (home / "memory.db").exists()


def test_a_bare_foldmem_says_what_to_do_at_each_stage(cli, shop):
    def next_step():
        return json.loads(cli("--json").out)["next"].partition(": ")[2]

    assert next_step() == "foldmem install"
    cli("install", "--yes")
    assert (cli().out.splitlines()[0], next_step()) == ("Connected to claude-code.", "foldmem blame cart.py")
    hook_log.record("claude-code", "error", "the disk is full")
    assert next_step() == "foldmem doctor"
    cli("pause")
    assert next_step() == "foldmem pause --off"


def test_install_ends_with_what_it_learned_and_a_thing_to_try_that_works(cli, shop):
    learned, _, thing_to_try = cli("install", "--yes").out.partition("In this project")[2].rpartition(": foldmem ")
    assert all(text in learned for text in ("3 sessions", "uv run pytest -q", "cart.py", "Add partial refunds"))
    assert "Round totals in cents" in cli(*thing_to_try.split()).out


def test_install_elsewhere_points_to_a_project_that_has_history(cli, shop, tmp_path, monkeypatch):
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")
    assert cli("install", "--yes").out.strip().endswith("foldmem timeline --namespace=webshop")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("foldmem se", ["search", "serve", "sessions"]),
        ("foldmem help tim", ["timeline"]),
        ("foldmem tickets re", ["reject", "reopen"]),
        ("foldmem tickets --a", ["--all"]),
        ("foldmem tickets accept x --rea", ["--reason"]),
        ("foldmem export --format ", ["jsonl", "markdown"]),
        ("foldmem completion ", ["bash", "fish", "zsh"]),
        ("foldmem import lo", []),
        ("foldmem nonsense ", []),
    ],
)
def test_completion(line, expected):
    assert completions(line) == expected


@pytest.mark.parametrize(
    ("shell", "script"),
    [
        ("bash", 'eval "$(foldmem completion bash)"; COMP_LINE="foldmem tim" COMP_POINT=11 _foldmem; echo $COMPREPLY'),
        ("fish", "foldmem completion fish | source; complete -C 'foldmem tim'"),
        (
            "zsh",
            'compdef() {}; compadd() { echo ${(P)2} }; eval "$(foldmem completion zsh)"; '
            "words=(foldmem tim); CURRENT=2; _foldmem",
        ),
    ],
)
def test_a_shell_takes_its_script(shell, script):
    if os.name == "nt" or not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    ran = subprocess.run([shell, "-c", script], env=os.environ | {"PATH": path}, capture_output=True, text=True)
    assert ran.stdout.strip() == "timeline"


def test_many_former_paths_are_counted_and_not_listed(cli, memory):
    memory.pin("Prices are in cents")
    with memory._namespace.write():
        for number in range(3):
            insert = "INSERT INTO aliases (namespace, alias) VALUES (?, ?)"
            memory._namespace.db.run(insert, memory._namespace.row, f"former-path:/home/dev/copy{number}")
    assert "(3 former paths: see --json)" in cli("namespaces").out
    assert "/home/dev/copy2" in cli("namespaces", "--json").out
