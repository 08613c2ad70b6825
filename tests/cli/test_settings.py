import pytest


def test_a_flag_beats_a_variable_beats_the_file_beats_agres(cli, monkeypatch):
    def budget(*flags):
        return cli("budget", "--json", *flags).json["budget"]

    assert budget() == 262_144
    monkeypatch.setenv("AGRES_WINDOW_BUDGET", "50000")
    assert budget() == 50_000
    cli("config", "set", "budget", "40000")
    assert budget() == 40_000
    monkeypatch.setenv("FOLDMEM_BUDGET", "30000")
    assert (budget(), budget("--budget", "20k")) == (30_000, 20_000)


def test_agres_limits_on_items_are_honoured(cli, session, monkeypatch):
    session.extend([{"role": "assistant", "content": "x" * 900}] * 30)
    monkeypatch.setenv("AGRES_MAX_WINDOW_ITEMS", "10")
    monkeypatch.setenv("AGRES_MAX_WINDOW_ITEM_CHARS", "300")
    window = cli("window", "--json").json
    assert 0 < window["turns"] <= 10
    assert len(window["messages"][-1]["content"]) < 400


def test_config_keeps_comments_and_reads_a_file_saved_on_windows(cli, home):
    home.mkdir()
    (home / "config.toml").write_bytes("# mine\r\nBudget = 9000\r\n".encode("utf-8-sig"))
    cli("config", "set", "redact", "off")
    assert cli("config", "--json").json.items() >= {"budget": 9_000, "redact": False}.items()
    assert "# mine" in (home / "config.toml").read_text()


@pytest.mark.parametrize(("line", "key"), [("bugdet = 1", "bugdet"), ("budget = 'lots'", "budget")])
def test_a_bad_setting_names_the_file_and_key_and_can_be_unset(cli, home, line, key):
    home.mkdir()
    (home / "config.toml").write_text(line)
    error = cli("status").err
    assert "config.toml" in error
    assert key in error
    cli("config", "unset", key)
    assert cli("status").code == 0


@pytest.mark.parametrize(
    ("size", "confidence"), [(100, "high"), (6_000, "medium"), (7_700, "low"), (9_500, "critical")]
)
def test_status_gives_the_share_and_the_confidence(cli, size, confidence):
    cli("capture", "word" * size)
    status = cli("status", "--budget", "10000", "--json").json
    assert (status["window_pct"], status["confidence"]) == (round((size + 4) / 100, 1), confidence)


def test_the_model_comes_from_the_setting_or_else_the_session(cli, monkeypatch):
    cli("start", "--model", "local-model", "--context-size", "64000")
    assert "local-model, context 64,000 tokens, throttled to 32,000" in cli("status", "--budget", "32000").out
    assert "more than the model can read" in cli("status", "--budget", "99000").out
    monkeypatch.setenv("AGRES_MODEL", "anthropic/claude-sonnet-4")
    assert cli("status", "--json").json["context_size"] == 200_000
    assert "Next fold" in cli("budget").out


def test_a_list_can_be_set_to_nothing(cli):
    assert cli("config", "set", "blocked_commands", "").code == 0
    assert cli("config", "get", "blocked_commands", "--json").json == {"blocked_commands": []}
