import asyncio
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from ipaddress import ip_address
from pathlib import Path

import pytest
from scripted import Call, Reply

from foldmem.agent.tools import files, web


@pytest.fixture
def results(scripted, memory):
    """What these calls, made in one reply, give."""

    def run(*calls, **options):
        made = [Call(name, arguments) for name, arguments in calls]
        result = scripted([Reply(calls=made), "Done."], **{"skip_permissions": True} | options).run_sync("go")
        assert result.stop == "done"
        by_id = {turn.tool_call_id: turn.text for turn in memory.session(result.session).turns()}
        return [by_id[call.id] for call in made]

    return run


def test_writes_to_one_file_keep_their_order(results):
    edits = [("edit_file", {"path": "./a/x.txt", "old": f"v{n}\n", "new": f"v{n + 1}\n"}) for n in range(20)]
    *_, read = results(
        ("write_file", {"path": "a/x.txt", "content": "v0\r\n"}), *edits, ("read_file", {"path": "a/x.txt"})
    )
    assert read == "v20\r\n"
    assert results(("grep", {"pattern": r"v\d+"}), ("glob", {"pattern": "**/*.txt"})) == ["a/x.txt:1: v20", "a/x.txt"]


def test_ten_run_at_once(results):
    running, barrier = [], asyncio.Barrier(10)

    async def meet(n: int) -> int:
        running.append(n)
        await barrier.wait()
        most = len(running)
        await barrier.wait()
        running.remove(n)
        return most

    assert set(results(*(("meet", {"n": n}) for n in range(20)), tools=[meet])) == {"10"}


def test_file_tools_stay_in_the_workspace(results, tmp_path):
    (tmp_path / "secret.txt").write_text("private")
    os.symlink(tmp_path, "link")
    paths = ["../secret.txt", "link/secret.txt", str(tmp_path / "secret.txt")]
    told = results(
        *(("read_file", {"path": path}) for path in paths), ("write_file", {"path": "link/new", "content": ""})
    )
    assert all("outside the workspace" in text for text in told)
    assert results(("grep", {"pattern": "private"})) == ["Nothing matches."]
    (own,) = results(("write_file", {"path": ".foldmem/config.toml", "content": ""}), workspace=Path.home())
    assert "own home" in own


def test_bad_calls_go_back_to_the_model(results):
    told = results(("read_file", {"offset": "x"}), ("Bash", {}), ("read_file", "{oops"), ("read_file", {"path": "a\0"}))
    assert ["path: Field required" in told[0], "no tool Bash" in told[1], "JSON object" in told[2]] == [True] * 3


def test_huge_output_is_stored_whole_and_shown_clipped(scripted, memory):
    agent = scripted([Reply(calls=[Call("bash", {"command": "seq 200000"})]), "Done."], skip_permissions=True)
    turn = memory.session(agent.run_sync("go").session).turns()[2]
    assert turn.text.split() == [str(n + 1) for n in range(200_000)]
    assert turn.id in agent.server.requests[1].result
    assert len(agent.server.requests[1].result) < 13_000


def test_one_gate_decides(results):
    touch, asked = ("bash", {"command": "touch made"}), []
    Path("config.toml").write_text('allow_tools = ["*"]')
    assert "nobody is there" in results(touch, skip_permissions=False)[0]
    assert "declined" in results(touch, skip_permissions=False, approve=lambda *call: asked.append(call))[0]
    assert "no tool bash" in results(touch, permissions={"ba*": "deny", "bash": "allow"})[0]
    assert (asked, Path("made").exists()) == ([touch], False)
    results(touch, skip_permissions=False, settings={"allow_tools": "bash"})
    assert Path("made").exists()


def test_bash_has_no_keys_a_blocklist_and_a_timeout_that_kills_its_children(results, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    commands = ["env", "true && /bin/forbidden x", "echo forbidden; exit 3", "sleep 60 & echo $!; wait"]
    settings = {"bash_timeout": 0.5, "blocked_commands": "forbidden"}
    env, blocked, failed, slow = results(*(("bash", {"command": each}) for each in commands), settings=settings)
    assert ("made-up" in env, "blocklist" in blocked, failed) == (False, True, "Error: exit status 3.\nforbidden\n")
    state = subprocess.run(["ps", "-o", "stat=", "-p", slow.split()[-1]], capture_output=True, text=True).stdout
    assert "killed after" in slow
    assert state.strip()[:1] in ("", "Z")


def test_the_sandbox_confines_or_nothing_runs(results, tmp_path):
    (Path.home() / "diary").write_text("private")
    command = f"touch inside; touch {tmp_path}/outside; cat ~/diary"
    (told,) = results(("bash", {"command": command}), settings={"sandbox": True})
    assert ("private" in told, (tmp_path / "outside").exists()) == (False, False)
    assert Path("inside").exists() or "bwrap" in told
    assert shutil.which("bwrap") or "Nothing was run" in told


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append((self.headers["Host"], self.path))
        target = self.path.partition("/to/")[2]
        self.send_response(302 if target else 200)
        self.send_header("Location", f"http://{target}:{self.server.server_port}/")
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        found = json.dumps({"results": [{"title": "Otters", "url": "u", "content": "They swim."}]})
        self.wfile.write(found.encode() if "search" in self.path else b"<script>x()</script><p>Hello <b>you</b></p>")

    def log_message(self, *_):
        pass


@pytest.fixture
def site():
    with HTTPServer(("127.0.0.1", 0), Site) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_web_fetch_refuses_private_addresses_after_dns_and_redirects(results, site, monkeypatch):
    addresses = {"public.test": ["127.0.0.1"], "inner.test": ["127.0.0.2"], "both.test": ["127.0.0.1", "127.0.0.2"]}
    monkeypatch.setattr(web, "resolve", addresses.__getitem__)
    port = site.server_port
    assert "private address" in results(("web_fetch", {"url": f"http://public.test:{port}/"}))[0]
    monkeypatch.setattr(web, "is_public", lambda address: str(address) == "127.0.0.1")
    urls = [f"public.test:{port}/to/public.test", f"public.test:{port}/to/inner.test", f"both.test:{port}/"]
    page, *refused = results(
        *(("web_fetch", {"url": f"http://{url}"}) for url in urls), ("web_fetch", {"url": "file:///x"})
    )
    assert page == "Hello **you**"
    assert ["private address" in text for text in refused] == [True, True, False]
    assert {host for host, _ in site.asked} == {f"public.test:{port}"}


@pytest.mark.parametrize(
    "address", ["10.0.0.1", "169.254.0.1", "100.64.0.1", "::1", "::ffff:10.0.0.1", "64:ff9b::a00:1"]
)
def test_these_addresses_are_private(address):
    assert not web.is_public(ip_address(address))


def test_web_search(results, site):
    settings = {"search_url": f"http://127.0.0.1:{site.server_port}"}
    assert results(("web_search", {"query": "a&b"}), settings=settings) == ["Otters\nu\nThey swim."]
    assert site.asked[0][1] == "/search?q=a%26b&format=json"


SERVER = """
import os, sys
from mcp.server.mcpserver import MCPServer
server = MCPServer("own", log_level="ERROR")
@server.tool()
def double(n: int) -> int:
    return n * 2 if n else os._exit(1)
server.run("streamable-http", port=int(sys.argv[1])) if sys.argv[1:] else server.run()
"""


def test_mcp_servers_over_stdio_alive_and_dead(scripted):
    servers = {"own": {"command": sys.executable, "args": ["-c", SERVER]}, "gone": {"command": "no-such-program"}}
    script = [*(Reply(calls=[Call("mcp__own__double", {"n": n})]) for n in (21, 0)), "Done."]
    agent = scripted(script, mcp_servers=servers, skip_permissions=True)
    assert agent.run_sync("go").stop == "done"
    assert "gone did not start" in next(event.text for event in agent.told if event.type == "warned")
    assert [event.is_error for event in agent.told if event.type == "tool_finished"] == [False, True]
    assert "42" in agent.server.requests[1].result


def test_an_mcp_server_over_http(results):
    with HTTPServer(("127.0.0.1", 0), Site) as probe:
        port = probe.server_port
    with subprocess.Popen([sys.executable, "-c", SERVER, str(port)], stderr=subprocess.DEVNULL) as child:
        try:
            wait = f"import socket, time\nwhile socket.socket().connect_ex(('127.0.0.1', {port})): time.sleep(0.05)"
            subprocess.run([sys.executable, "-c", wait], timeout=60, check=True)
            servers = {"own": {"url": f"http://127.0.0.1:{port}/mcp"}}
            assert "42" in results(("mcp__own__double", {"n": 21}), mcp_servers=servers)[0]
        finally:
            child.kill()


def test_a_redaction_mark_is_never_written_over_a_secret(results):
    Path("c.py").write_text(original := 'password = "hunter2hunter2"\n')
    (seen,) = results(("read_file", {"path": "c.py"}))
    assert "stands for a secret" in results(("write_file", {"path": "c.py", "content": seen}))[0]
    assert Path("c.py").read_text() == original


def test_an_impossible_path_is_only_an_error(results):
    os.symlink("loop", "loop")
    assert all("Error" in text for text in results(("read_file", {"path": "loop"}), ("read_file", {"path": "\ud83d"})))


def test_clipped_output_is_never_written_back(results):
    Path("big.txt").write_text("whole")
    content = "head\n[… 23,280 characters folded: turn_3fa9c1d27e40b5a8 …]\ntail"
    assert "not shown" in results(("write_file", {"path": "big.txt", "content": content}))[0]
    assert Path("big.txt").read_text() == "whole"


@pytest.mark.parametrize(
    ("text", "old", "after"),
    [
        ("a\r\nb\nc\n", "b\nc", "a\r\nx\ny\n"),
        ("a\nb\r\nc\r\n", "b\nc", "a\nx\r\ny\r\n"),
        ("a\r\nb", "b", "a\r\nx\r\ny"),
        ("a\r\nb\r\n", "\nb", "ax\r\ny\r\n"),
        ("}\n}\n}\n", "}\n}", "}\n}\n}\n"),
    ],
)
def test_an_edit_keeps_the_line_endings_where_it_is_and_has_one_place(results, text, old, after):
    Path("f").write_bytes(text.encode())
    results(("edit_file", {"path": "f", "old": old, "new": "x\ny"}))
    assert Path("f").read_bytes() == after.encode()


def test_a_read_only_file_is_not_replaced(results):
    Path("f").touch(0o444)
    assert results(("write_file", {"path": "f", "content": "x"})) == ["Error: f is read-only."]


def test_patterns_match_as_models_write_them(results, monkeypatch):
    Path("src/sub").mkdir(parents=True)
    Path("src/sub/a.py").write_bytes(b"\xef\xbb\xbfimport os\r\n")
    Path("big.log").write_text("import os\n" * 100)
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 100)
    patterns = "*.{ts,py}", "./src/**/*.py", f"{Path.cwd()}/src/*/*.py"
    assert results(*(("glob", {"pattern": each}) for each in patterns)) == ["src/sub/a.py"] * 3
    assert results(
        ("grep", {"pattern": "^import os$", "path": "src", "glob": "sub/*.py"}),
        ("grep", {"pattern": "import", "path": "big.log"}),
    ) == ["src/sub/a.py:1: import os", "Nothing matches.\n[big.log is too large to search]"]


def test_files_written_in_a_subfolder_are_blamed_from_the_projects_root(results, memory):
    os.mkdir("web")
    results(("write_file", {"path": "app.py", "content": ""}), workspace="web")
    assert memory.blame("web/app.py")[0].files == ["web/app.py"]
