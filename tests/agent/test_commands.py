import base64
import hmac
import json
import os
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from scripted import Call, Failure, Reply

from foldmem.cli.main import command


@pytest.fixture
def run(serve, monkeypatch):
    def start(script):
        monkeypatch.setenv("FOLDMEM_BASE_URL", (server := serve(script)).url + "/v1")
        monkeypatch.setenv("FOLDMEM_MODEL", "m")
        return server

    return start


@pytest.mark.parametrize("flags", [[], ["--subprocess"]])
def test_run_prints_the_reply_or_its_events(run, cli, flags):
    Path("notes.txt").write_bytes(b"\xef\xbb\xbffrom the file\r\nends")
    server = run([Reply(calls=[Call("bash", {"command": "touch x"})]), "Done.", "Again.", Failure(400, "bad")])
    ran = cli("run", "go", "--file", "notes.txt", "--session-id", "s", "--memory-key", "mine", *flags)
    assert (ran.code, ran.out, Path("x").exists()) == (0, "Done.\n", False)
    assert "the work may not be done: 1 call of bash" in ran.err
    lines = cli("run", "more", "--session-id", "s", "--memory-key", "mine", "--json", *flags).out.splitlines()
    assert json.loads(lines[-1])["stop"] == "done"
    assert "text\nfrom the file\nends" in server.requests[-1].text
    failed = cli("run", "go", *flags)
    assert (failed.code, "--session-id" in failed.err) == (1, True)


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/stdin")
def test_piped_input_is_attached_when_asked_for_and_never_dropped_in_silence(run):
    def piped(*words):
        command = [sys.executable, "-m", "foldmem", "run", *words]
        return subprocess.run(command, input="a diff", capture_output=True, text=True, check=True).stderr

    server = run(["Done."] * 3)
    assert ["--file -" in piped(*words) for words in (["review"], ["review", "--file", "-"], ["-"])] == [
        True,
        False,
        False,
    ]
    assert [request.prompt.strip() for request in server.requests] == [
        "review",
        "review\n\nStandard input:\n```text\na diff\n```",
        "a diff",
    ]


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/zero")
def test_a_file_without_end_is_refused(run, cli):
    server = run([])
    assert "over the limit of 64 MB" in cli("run", "go", "--file", "/dev/zero").err
    assert server.requests == []


def test_after_kill_9_in_a_tool_the_session_resumes_and_does_not_run_it_again(run, cli):
    calls = [Call("bash", {"command": "echo settled"})], [Call("bash", {"command": "echo ran >> log; kill -9 $PPID"})]
    server = run([*(Reply(calls=each) for each in calls), "Resumed."])
    words = ["--session-id", "s", "--dangerously-skip-permissions"]
    assert subprocess.run([sys.executable, "-m", "foldmem", "run", "go", *words]).returncode == -signal.SIGKILL
    assert cli("run", "", *words).out == "Resumed.\n"
    assert "settled" in server.requests[-1].text
    assert "may or may not have run" in server.requests[-1].result
    assert Path("log").read_text() == "ran\n"


def test_a_workflow_resumes_at_the_step_that_failed(run, cli):
    steps = [{"name": "draft", "prompt": "Draft {input}", "role": "You write."}]
    steps += [{"name": "check", "prompt": "Check {draft}", "model": "big", "tools": ["read_file"]}]
    Path("flow.json").write_text(json.dumps({"steps": steps}))
    server = run(["A {input} draft.", Failure(400, "bad"), "Checked.", "New draft.", "Checked again."])
    assert "step check" in cli("workflow", "flow.json", "notes").err
    assert cli("workflow", "flow.json", "notes", "--json").json["outputs"] == {
        "draft": "A {input} draft.",
        "check": "Checked.",
    }
    first, _, last = server.requests
    assert ("You write." in first.text, first.prompt) == (True, "Draft notes")
    assert (last.model, last.tools, last.text.count("Check \n```text\nA {input} draft.")) == ("big", ["read_file"], 1)
    assert cli("workflow", "flow.json", "notes").out == "New draft.\nChecked again.\n"
    Path("flow.yaml").write_text("steps:\n- name: a\n  permissions: {bash: allow}\n")
    assert "steps.0.permissions" in cli("workflow", "flow.yaml").err


def test_a_step_that_answers_nothing_is_asked_again_if_another_needs_it(run, cli):
    Path("flow.json").write_text(json.dumps({"steps": [{"name": "a", "prompt": "Draft"}, {"name": "b"}]}))
    server = run(["", "A draft.", ""])
    assert "step a: its answer was empty" in cli("workflow", "flow.json").err
    assert cli("workflow", "flow.json", "--json").json["outputs"] == {"a": "A draft.", "b": ""}
    assert "A draft." in server.requests[-1].prompt


@pytest.mark.parametrize("slot", ["{inptu}", "{later}", "{first}"])
def test_a_slot_that_names_no_earlier_step_is_refused(run, cli, slot):
    Path("flow.json").write_text(json.dumps({"steps": [{"name": "first", "prompt": slot}, {"name": "later"}]}))
    server = run([])
    assert f"{slot} in the prompt of first is not one of input, previous." in cli("workflow", "flow.json").err
    assert server.requests == []


def test_braces_that_are_no_slot_are_sent_and_the_input_may_follow_a_flag(run, cli):
    Path("flow.json").write_text(json.dumps({"steps": [{"name": "a", "prompt": '{input} {{id}} ${HOME} {"a": 1}'}]}))
    server = run(["Done."])
    assert cli("workflow", "flow.json", "-m", "m", "my", "--json", "notes").code == 0
    assert server.requests[0].prompt == 'my notes {id} ${HOME} {"a": 1}'


@pytest.mark.parametrize(
    ("name", "line", "parsed"),
    [
        ("namespaces merge", "a --yes b", {"target": "b"}),
        ("import", "a --json b", {"paths": ["a", "b"]}),
        ("install", "codex --json gemini", {"hosts": ["codex", "gemini"]}),
        ("nap", "0-1 --json both", {"block": "0-1", "words": ["both"]}),
        ("sync", "--json there", {"peer": "there"}),
        ("erase", "--yes turn_1", {"handle": "turn_1"}),
        ("note", "--json -- -v", {"words": ["-v"]}),
    ],
)
def test_a_flag_may_stand_between_the_other_words(name, line, parsed):
    assert {key: vars(command(name).parse(name, line.split()))[key] for key in parsed} == parsed


def test_a_skill_that_each_host_has_a_copy_of_is_listed_once(run, cli):
    for folder in ("skills", ".claude/skills", ".agents/skills"):
        Path(folder, "ship").mkdir(parents=True)
        Path(folder, "ship/SKILL.md").write_text("---\ndescription: How to ship.\n---\n")
    server = run(["Done."])
    cli("run", "go")
    assert server.requests[0].text.count("How to ship.") == 1


def test_a_skill_s_description_need_not_be_valid_yaml(run, cli):
    Path("skills/ship").mkdir(parents=True)
    Path("skills/ship/SKILL.md").write_text("---\ndescription: Use when: a release is due\n---\n")
    server = run(["Done."])
    cli("run", "go")
    assert "skills/ship/SKILL.md: Use when: a release is due" in server.requests[0].text


def test_nap_auto_and_the_second_opinion(run, cli, monkeypatch):
    run(["Both.", "Yes."])
    cli("note", "one"), cli("note", "two"), cli("remember", "Ana in Porto is vegetarian")
    assert cli("nap", "--auto").out == "Wrote 1 summary.\n"
    monkeypatch.setenv("FOLDMEM_CURATOR_MODEL", "m")
    assert cli("remember", "Ana eats steak", "--json").json["status"] == "open"


def test_a_webhook_is_signed_and_spans_are_exported(run, monkeypatch):
    posted = {}

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            posted[self.path] = self.headers, self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.end_headers()

    run(["Done."])
    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        variables = {
            "FOLDMEM_WEBHOOK_URL": f"{url}/hook",
            "FOLDMEM_WEBHOOK_SECRET": "s",
            "OTEL_EXPORTER_OTLP_ENDPOINT": url,
        }
        subprocess.run(
            [sys.executable, "-m", "foldmem", "run", "private words"], env=os.environ | variables, check=True
        )
        server.shutdown()
    headers, body = posted["/hook"]
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    assert headers["webhook-signature"] == "v1," + base64.b64encode(hmac.digest(b"s", signed, "sha256")).decode()
    assert (b"gen_ai" in posted["/v1/traces"][1], b"private words" in posted["/v1/traces"][1]) == (True, False)


def test_orager_s_settings_are_mapped(cli):
    given = {"memory": {"tokenPressureThreshold": 0.4, "turnInterval": 6}, "permissions": {"bash": "Deny"}, "hooks": {}}
    Path("s.json").write_text(
        "\ufeff" + json.dumps(given | {"bashPolicy": {"blockedCommands": ["curl"], "isolateEnv": True}})
    )
    assert cli("config", "import", "s.json", "--json").json["skipped"] == ["bashPolicy.isolateEnv", "hooks"]
    values = cli("config", "--json").json
    assert [values[key] for key in ("fold_at", "fold_every", "deny_tools", "blocked_commands")] == [
        0.4,
        6,
        ["bash"],
        ["curl"],
    ]


def test_chat_at_a_terminal(run, memory):
    pexpect = pytest.importorskip("pexpect")
    calls = [Call("bash", {"command": "touch started; echo go; sleep 60"})]
    server = run(["Vec<T> **Hello** \x1b]0;x\x07there.", Reply(calls=calls), "Still here."])
    environment = os.environ | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
    chat = pexpect.spawn(sys.executable, ["-m", "foldmem", "chat"], env=environment, encoding="utf-8", timeout=60)

    def enter(text, answer):
        chat.expect("> ?")
        chat.send(f"{text}\r")
        chat.expect(answer)

    enter("/unfold anything", "(?i)nothing")
    enter("two\x1b\rlines", r"Vec<T> \S*Hello\S* \\u001b")
    enter("/pin auth is frozen", "Pinned")
    enter("run it", "Allow")
    chat.send("y\r")
    subprocess.run(["sh", "-c", "until [ -e started ]; do sleep 0.05; done"], timeout=60)
    chat.sendintr()
    chat.expect("interrupted")
    enter("/search lines", "user in ")
    enter("/cost", r"This session: [\d,]+ tokens in")
    enter("/model other", "is other")
    enter("/fork side", "fork side")
    enter("/unfold lines", "turn_")
    enter("go on", "Still here")
    enter("/exit", "--session-id side")
    assert (server.requests[0].prompt, server.requests[-1].model) == ("two\nlines", "other")
    assert "auth is frozen" in server.requests[-1].text
    assert memory.session("side").info.turns == 7


def test_a_step_that_was_changed_runs_again(run, cli):
    run(["A poem.", Failure(400, "bad"), "SQL.", "Checked."])
    for asked in ("write a poem", "write SQL"):
        Path("flow.json").write_text(json.dumps({"steps": [{"name": "draft", "prompt": asked}, {"name": "check"}]}))
        outputs = json.loads(cli("workflow", "flow.json", "--json").out)["outputs"]
    assert outputs == {"draft": "SQL.", "check": "Checked."}


def test_the_hint_after_a_stop_is_a_command_that_goes_on(serve, cli):
    url = serve([Reply(calls=[Call("glob", {"pattern": "*"})]), "Done."]).url
    stopped = cli("run", "go", "-m", "m", "--base-url", url, "--memory-key", "k", "--max-turns", 1)
    assert cli(*stopped.err.rpartition("To go on: foldmem")[2].split(), "--prompt", "").out == "Done.\n"


def test_the_hint_after_a_stop_keeps_the_model_and_the_limits(serve, cli):
    url = serve([Failure(401, "no")]).url
    limits = "--model m --namespace k --base-url", url, "--budget 9000 --max-turns 3"
    assert cli("run", "go", *" ".join(limits).split()).err.endswith(" ".join(limits) + "\n")
    cli("config", "set", "price", "1/1")
    assert "--max-cost-usd 0.0" in cli("run", "go", "-m", "m", "--base-url", url, "--max-cost-usd", 0).err


def test_a_workflow_step_needs_only_a_role_and_a_model(run, cli):
    Path("flow.yaml").write_text("steps:\n- {role: researcher, model: big}\n- {role: writer, model: small}\n")
    server = run(["Tea is up.", "Buy tea."])
    outputs = cli("workflow", "flow.yaml", "Study the market", "--json").json["outputs"]
    assert outputs == {"step-1": "Tea is up.", "step-2": "Buy tea."}
    first, second = server.requests
    assert (first.model, first.prompt, "researcher" in first.text) == ("big", "Study the market", True)
    assert (second.model, "Tea is up." in second.prompt) == ("small", True)


def test_a_finished_workflow_is_never_resumed_and_a_reused_step_is_named(run, cli):
    def flow(check, *words):
        steps = [{"name": "draft", "prompt": "Draft {input}"}, {"name": "check", "prompt": f"{check} {{draft}}"}]
        Path("flow.json").write_text(json.dumps({"steps": steps}))
        return cli("workflow", "flow.json", *words)

    run(["Old.", "Fine.", "New.", Failure(400, "bad"), "Other.", "Fine too.", "Fine at last."])
    assert flow("Check", "notes").out == "Old.\nFine.\n"
    assert flow("Proofread", "notes").out == "New.\n"
    assert flow("Proofread", "other notes").out == "Other.\nFine too.\n"
    resumed = flow("Look over", "notes")
    assert (resumed.out, "reused from workflow-2" in resumed.err) == ("Fine at last.\n", True)
    assert "there is no input" in flow("Check").err
