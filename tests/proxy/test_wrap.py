"""Running a host behind the proxy. Here the host is a script that shows what it was given."""

import json
import os
import re
import socket
import sys
from pathlib import Path

import pytest

from foldmem.core.errors import BadInput
from foldmem.proxy import codex_run
from foldmem.proxy.upstream import Upstream

OWN_PROVIDER = 'model_provider = "local"\n[model_providers.local]\nbase_url = "http://localhost:1/v1/"\n'
HOST = """
import json, re, sys, urllib.request
url = re.search(r"http://127.0.0.1:\\d+", " ".join(sys.argv))[0]
body = json.dumps({"model": "model", "messages": [{"role": "user", "content": "Hello?"}]}).encode()
urllib.request.urlopen(url + "/chat/completions", body).read()
json.dump(sys.argv[1:], open("given.json", "w"))
sys.exit(3)
"""


def write_config(text, name="config.toml"):
    path = Path.home() / ".codex" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.mark.skipif(os.name == "nt", reason="needs a script that runs as a program")
@pytest.mark.parametrize("program", ["codex", "claude"])
def test_the_proxy_lasts_as_long_as_the_host_whose_arguments_and_status_are_kept(program, cli, provider, tmp_path):
    script = tmp_path / program
    script.write_text(f"#!{sys.executable}\n{HOST}")
    script.chmod(0o755)
    os.environ |= {"PATH": str(tmp_path), "ANTHROPIC_BASE_URL": provider.url}
    config = write_config(f'openai_base_url = "{provider.url}/v1"\n')

    with pytest.raises(SystemExit) as ended:
        cli("wrap", program, "exec", "--json", "--help", "--", "--budget")

    given = json.loads(Path("given.json").read_text())
    assert (ended.value.code, given[-5:]) == (3, ["exec", "--json", "--help", "--", "--budget"])
    assert len(provider.requests) == 1
    assert config.read_text() == f'openai_base_url = "{provider.url}/v1"\n'
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", int(re.search(r"127.0.0.1:(\d+)", str(given))[1])))


@pytest.mark.parametrize(
    ("config", "words", "url"),
    [
        ("\ufeff" + OWN_PROVIDER, [], "http://localhost:1/v1"),
        (OWN_PROVIDER, ["exec", "-c", "model_providers.local.base_url=http://localhost:2"], "http://localhost:2"),
        (
            "",
            ["-cmodel_provider=x", '--config=model_providers.x={base_url="http://localhost:3"}'],
            "http://localhost:3",
        ),
        (OWN_PROVIDER, ["--profile", "work"], "http://localhost:4"),
        (OWN_PROVIDER, ["exec", "--", "-c", "model_provider=x"], "http://localhost:1/v1"),
    ],
)
def test_the_upstream_is_the_one_that_codex_would_use(config, words, url):
    write_config(config)
    write_config('model_provider = "openai"\nopenai_base_url = "http://localhost:4"', "work.config.toml")

    assert codex_run.upstream(codex_run.config_for(words)) == Upstream(url)


def test_codexs_own_provider_depends_on_the_login():
    upstream = codex_run.upstream({})

    assert upstream.url_for({}) == "https://api.openai.com/v1"
    assert upstream.url_for({"chatgpt-account-id": "1"}) == "https://chatgpt.com/backend-api/codex"


def test_our_settings_follow_the_users_and_add_the_tool_only_where_it_is_missing():
    words = ["exec", "-c", "openai_base_url=http://localhost:1", "Go."]

    given = codex_run.arguments({"mcp_servers": {"foldmem": {}}}, words, "http://127.0.0.1:2")

    assert given == [*words[:3], "-c", 'openai_base_url="http://127.0.0.1:2"', "Go."]
    assert "mcp_servers.foldmem.command=" in " ".join(codex_run.arguments({}, words, "http://127.0.0.1:2"))


@pytest.mark.parametrize("words", [["-c", "model_provider=ollama"], ["--oss"]])
def test_a_provider_whose_address_is_unknown_is_refused(words):
    with pytest.raises(BadInput, match="foldmem proxy"):
        codex_run.upstream(codex_run.config_for(words))


def test_a_host_that_folds_otherwise_or_is_missing_is_refused(cli, tmp_path):
    os.environ["PATH"] = str(tmp_path)

    assert "not run behind the proxy" in cli("wrap", "gemini").err
    assert "no codex on the PATH" in cli("wrap", "codex").err
