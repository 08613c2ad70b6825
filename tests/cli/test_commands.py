import io
import re
import shlex
import subprocess
import sys

import pytest

from foldmem.cli import main
from foldmem.machine import pause


def test_a_day_s_work_from_the_command_line(cli):
    name = cli("start", "refactor auth", "--json").json["name"]
    turn = cli("capture", "--role", "USER", "--text", "-v keeps the old flow", "--json").json
    cli("capture", "--role", "assistant", "Understood.")
    cli("capture", "next")
    cli("pin", "auth flow is frozen")
    cli("checkpoint", "--reason", "before lunch")
    (handle,) = cli("fold", "--target", "0", "--json").json["folds"]
    assert "\n-v keeps the old flow\n" in cli("unfold", "--fold-id", handle).out
    assert {"role": "user", "content": turn["text"]} in cli("window", "--json").json["messages"]
    assert cli("search", "old flow").out == cli("search", "--query", "old flow").out
    assert cli("--json", "search", "old", "flow").json[0]["id"] == turn["id"]
    cli("end")
    resumed = cli("resume").out
    assert all(text in resumed for text in ("refactor auth", "auth flow is frozen", "before lunch", "Understood."))
    assert [(each["name"], each["state"]) for each in cli("sessions", "--json").json] == [(name, "open")]
    assert cli("sessions", "search", "refactor", "--json").json[0]["name"] == name
    assert cli("sessions", "rewind", "--to", "-1", "--json").json["turns"] == 2
    assert cli("sessions", "fork", "--name", "b", "--at", "1", "--json").json["turns"] == 1
    assert len(cli("sessions", "show", name, "--json").json["turns"]) == 2


@pytest.mark.parametrize("name", main.MODULES)
def test_every_command_has_help_with_an_example_that_parses(name):
    command = main.command(name)
    words = shlex.split(command.example)
    assert words[: 1 + len(name.split())] == ["foldmem", *name.split()]
    assert command.example in command.parser(name).format_help()
    command.parser(name).parse_args(words[1 + len(name.split()) :])


@pytest.mark.parametrize(
    ("words", "code", "cause"),
    [
        (["serach", "x"], 2, "Try: foldmem search"),
        (["sessions", "lost"], 2, "not a command"),
        (["search"], 2, "give the query"),
        (["window", "--budget", "12"], 2, "from 2,000"),
        (["capture", "--role", "bot", "x"], 2, '"role" is "bot"'),
        (["capture", "--tool-calls", '[{"name": "ls"}]', "x"], 1, "assistant"),
        (["search", "x", "--role", "bot"], 2, '"role" is "bot"'),
        (["search", "x", "--kind", "turns"], 2, "Use one of: turn"),
        (["context", "x", "--since", "3"], 2, "not a time"),
        (["memory", "list", "--as-of", "then"], 2, "not a time"),
        (["remember", "x", "--kind", "rumour"], 2, "Use one of: fact"),
        (["decision", "x", "--scope", "world"], 2, "Use one of: project"),
        (["remember", "x", "--expires", "2020-01-01"], 2, "has passed"),
        (["config", "set", "model", ""], 2, "config unset model"),
        (["memory", "master", "show"], 2, "run: foldmem memory master."),
        (["pin", "list"], 2, "run: foldmem pin --list."),
        (["note", "ls"], 2, "run: foldmem wake."),
        (["search", "x", "--host", "cluade"], 2, "not a host"),
        (["sync", "./typo.git"], 1, "no git repository"),
        (["sync", "list"], 2, 'no folder "list"'),
        (["erase", "pin_0123456789abcdef"], 1, "foldmem unpin"),
        (["erase"], 2, "give one of"),
        (["window"], 1, "no sessions yet"),
        (["window", "--session", "nope"], 1, 'no session "nope"'),
        (["unfold", "--fold-id", "fold_zz"], 1, "not a handle"),
        (["unfold", "turn_0123456789abcdef"], 1, "has no turn_"),
        (["import", "missing.jsonl"], 1, "missing.jsonl: No such file"),
        (["export", "-o", "missing/out.jsonl"], 1, "missing"),
        (["export", "-o", "."], 1, "shop: "),
        (["start", "g" * 20_000], 1, "over the limit"),
        (["config", "set", "bugdet", "1"], 1, "not a setting"),
    ],
)
def test_an_error_is_one_line_that_names_the_cause_and_leaves_no_ghost(cli, words, code, cause):
    ran = cli(*words)
    assert (ran.code, ran.out, ran.err.count("\n")) == (code, "", 1)
    assert cause in ran.err
    assert cli("namespaces", "--json").json == []


def test_a_word_that_looks_like_a_command_is_stored_when_it_follows_its_flag(cli):
    assert cli("pin", "--text", "list", "--json").json["text"] == "list"


def test_a_dash_stands_for_the_standard_stream():
    def run(*words, stdin=b""):
        return subprocess.run([sys.executable, "-m", "foldmem", *words], input=stdin, capture_output=True).stdout

    run("capture", "-", stdin=b"from a pipe")
    assert b'"text":"from a pipe"' in run("export", "-o", "-")


def test_a_read_only_agent_cannot_pause_the_hooks(cli, monkeypatch):
    monkeypatch.setenv("FOLDMEM_READ_ONLY", "1")
    assert "read_only" in cli("pause").err
    assert not pause.paused_since()


def test_long_output_comes_in_pages_that_join_up_exactly(cli, session):
    text = "".join(f"line {n} 語\n" for n in range(5_000))
    words, pieces = ["unfold", session.capture("user", text).id], []
    while words:
        out = cli(*words).out
        assert len(out.encode()) < 20_000
        pieces += [found[1] for found in re.findall(r"(?s)<(foldmem-\w+) [^\n]*\n(.*?)\n</\1>", out)]
        words = shlex.split(out.partition("Next: foldmem")[2])
    assert len(pieces) > 3
    assert "".join(pieces) == text


def test_stored_text_sends_no_escape_codes_to_a_terminal(cli, session, monkeypatch):
    turn = session.capture("user", "red \x1b[31m \x9b \r bell \a")
    assert turn.text in cli("unfold", turn.id).out
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    for words in (["unfold", turn.id], ["window", "--json"], ["export"], ["export", "--format", "markdown"]):
        assert not set(cli(*words).out) & set("\x1b\x9b\r\a")


def test_deleting_asks_first(cli, session, monkeypatch):
    turn = session.capture("user", "private")
    assert "--yes" in cli("erase", turn.id).err
    assert turn.id in cli("erase", turn.id, "--dry-run").out
    for answer, text in [("n\n", "private"), ("y\n", "[erased]")]:
        monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
        monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
        cli("erase", turn.id)
        assert session.turns()[0].text == text


def test_stdio_is_utf8_whatever_the_locale(monkeypatch):
    def run(*words, stdin=b""):
        return subprocess.run([sys.executable, "-m", "foldmem", *words], input=stdin, capture_output=True).stdout

    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    run("capture", stdin="東京 café\r\n".encode())
    run("import", "-", "--namespace", "copy", stdin=run("export"))
    assert "東京 café\r\n".encode() in run("search", "cafe", "--namespace", "copy")


@pytest.mark.parametrize("words", [["capture", "hello"], ["search", "hello"], ["note", "hello"], ["wake"]])
def test_the_frequent_commands_import_nothing_heavy(words):
    script = "import sys; a = set(sys.modules); from foldmem.cli.main import main; main(); print(*set(sys.modules) - a)"
    loaded = subprocess.run([sys.executable, "-c", script, *words], capture_output=True, text=True).stdout
    packages = {name.partition(".")[0] for name in loaded.splitlines()[-1].split()} - {"foldmem"}
    assert "sqlite3" in packages
    assert packages <= sys.stdlib_module_names - {"dataclasses", "pathlib", "subprocess", "logging", "shutil", "fcntl"}


def test_the_demo_unfolds_its_early_detail_and_leaves_nothing(cli, home):
    demo = cli("demo", "--json").json
    assert demo["tokens"] > 10 * demo["budget"] >= 10 * demo["largest_window"]
    assert "staging database" in demo["unfolded"][0]["text"]
    assert not home.exists()
