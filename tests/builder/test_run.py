import json
import os
from pathlib import Path

import pytest
from scripted import Call, Failure, ModelServer, Reply

import foldmem
from foldmem.builder.running import policy, qa
from foldmem.cli import agent_repo_runs, run_view
from foldmem.core.turns import Message, ToolCall, Turn

PRICER = {"id": "pricer", "description": "Finds prices.", "checks": ["grep -q 12 price.txt"]}
SINGLE = {"mode": "single", "skills": [], "roles": [PRICER]}
LESSON = "The catalogue is in euros"
BRIEF = json.dumps({"intent": "A price", "criteria": ["It is for a kettle."]})
SEARCH = Reply(calls=[Call("bash", {"command": "grep kettle catalogue.txt | tee price.txt"})])


def returned(output, *evidence, events=(), status="completed"):
    block = json.dumps({"status": status, "output": output, "evidence": evidence})
    return f"```json\n{block}\n```" + f"\n\n## Memory Events\n```json\n{json.dumps(events)}\n```" * bool(events)


def handing(to="pricer", **more):
    return Reply(calls=[Call("handoff", {"to": to, "intent": "Price a kettle", "required_output": "A price", **more})])


def scored(*scores):
    return json.dumps({"scores": [{"criterion": n, "score": s, "reason": "so"} for n, s in enumerate(scores, 1)]})


@pytest.fixture
def run(cli, build):
    """Run a scripted team, and return what was printed, the outcome and the model's requests."""

    def go(script, flags=("--dangerously-skip-permissions",), **fields):
        repo = build(**{"roles": [PRICER, {"id": "clerk", "description": "Files.", "tools": ["read"]}]} | fields)
        (repo / "catalogue.txt").write_text("kettle: 12 euros\n")
        with ModelServer(script) as server:
            model = "-m", "m", "--base-url", f"{server.url}/v1"
            ran = cli("agent", "run", repo, *model, "What does a kettle cost?", "--json", *flags)
        return ran, json.loads(ran.out or "{}"), server.requests

    return go


@pytest.fixture
def store(monkeypatch):
    def opened():
        monkeypatch.chdir("till")
        return foldmem.open()

    return opened


def test_the_qa_gate_rejects_a_claim_the_worker_repairs_it_and_its_lesson_becomes_a_fact(run, store, cli):
    ran, outcome, requests = run(
        [
            BRIEF,
            handing(),
            returned("9 euros", "kettle: 9 euros", events=[{"content": "Kettles are 9 euros"}]),
            SEARCH,
            returned("12 euros", "kettle: 12", events=[{"content": LESSON, "memory_kind": "insight"}]),
            returned("A kettle costs 12 euros."),
            scored(5, 4),
        ]
    )
    _, hq, worker, sent_back, _, reported, judge = requests

    assert (ran.code, outcome["status"], outcome["output"]) == (0, "completed", "A kettle costs 12 euros.")
    assert "It is for a kettle." in hq.prompt
    assert ("handoff" in hq.tools, "bash" in hq.tools, "handoff" in worker.tools) == (True, False, False)
    assert all(
        f'"{field}"' in worker.prompt for field in ("from", "to", "return_to", "allowed_tools", "risk", "budget")
    )
    assert 'The evidence "kettle: 9 euros" is in no tool' in sent_back.prompt
    assert "The check `grep -q 12 price.txt` failed" in sent_back.prompt
    assert ("12 euros" in reported.result, "9 euros" in reported.text) == (True, False)
    assert "1. Each price has a source.\n2. It is for a kettle." in judge.prompt
    assert "(bash): kettle: 12 euros" in judge.prompt
    assert LESSON in Path("till/.agentlas/project-soul-memory.md").read_text()
    assert json.loads(Path("till/.agentlas/memory-tickets.jsonl").read_text())["sourceAgent"] == "pricer"
    assert cli("agent", "verify", "till").code == 0
    with store() as memory:
        ((fact,), (ticket,)) = memory.facts(), [each for each in memory.tickets() if each.kind != "skill"]
        assert (fact.text, fact.ticket, ticket.status) == (LESSON, ticket.id, "accepted")
        turns = memory.session(f"{outcome['session']}/2-pricer").turns()
        assert [meta["verdict"] for turn in turns if "verdict" in (meta := turn.message.meta or {})] == [
            "failed",
            "passed",
        ]


def test_a_worker_is_sent_back_only_so_often_and_hq_cannot_pass_its_claim_on(run):
    claim = returned("9 euros", "kettle: 9 euros")
    ran, outcome, requests = run([BRIEF, handing(), claim, claim, claim, returned("9 euros")], retries=1)
    assert (ran.code, outcome["status"], outcome["output"], len(requests)) == (1, "refused", "", 6)
    assert "The QA gate refused it" in requests[4].result


def test_the_judge_s_low_score_sends_hq_back_and_a_partial_one_the_judge(run):
    work = [BRIEF, handing(), SEARCH, returned("12", "12 euros"), returned("12")]
    _, outcome, requests = run([*work, scored(5), scored(3, 5), returned("12, by the catalogue"), scored(5, 5)])
    assert "Score each criterion once" in requests[6].prompt
    assert 'gave 3 of 5 for "Each price has a source."' in requests[7].prompt
    assert [each["score"] for each in outcome["scores"]] == [5, 5]


def test_a_handoff_goes_only_to_a_worker_and_only_narrows_its_tools(run):
    giving_up = returned("", status="blocked")
    script = [BRIEF, handing("qa-gate"), handing("clerk", allowed_tools=["read", "shell"]), giving_up, giving_up]
    ran, outcome, requests = run(script)
    assert "qa-gate is not a worker" in requests[2].result
    assert ("read_file" in requests[3].tools, "bash" in requests[3].tools) == (True, False)
    assert (ran.code, outcome["status"]) == (1, "blocked")


def test_a_provider_s_failure_in_a_worker_ends_the_run(run):
    ran, outcome, requests = run([BRIEF, handing(), Failure(401, "bad key")])
    assert (outcome["status"], len(requests)) == ("stopped", 3)
    assert "pricer stopped" in ran.err


def test_a_single_agent_passes_the_same_gate(run):
    ran, outcome, requests = run(["It is 12 euros.", SEARCH, returned("12 euros", "12 euros")], **SINGLE)
    assert (ran.code, outcome["output"]) == (0, "12 euros")
    assert "cannot be read" in requests[1].prompt


def test_a_repo_s_checks_need_permission_before_anything_is_spent(run):
    ran, _, requests = run([], flags=(), **SINGLE)
    assert (ran.code, requests, "allow_tools" in ran.err) == (1, [], True)


def test_a_destructive_check_waits_for_a_person_too(run):
    ran, _, requests = run([], **SINGLE, checks=["rm catalogue.txt"])
    assert (ran.code, requests, "policy gate" in ran.err, Path("till/catalogue.txt").exists()) == (1, [], True, True)


def test_the_policy_gate_stops_a_destructive_action_even_when_permissions_are_skipped(run):
    ran, outcome, requests = run([BRIEF, handing(), Reply(calls=[Call("bash", {"command": "rm catalogue.txt"})])])
    assert (ran.code, outcome["status"], len(requests)) == (1, "held", 3)
    assert "rm catalogue.txt" in outcome["blockers"][0]
    assert Path("till/catalogue.txt").exists()


@pytest.mark.parametrize("agreed", [True, False])
def test_a_person_decides_on_a_destructive_action_and_on_shared_memory(run, monkeypatch, agreed):
    monkeypatch.setattr(run_view, "approver", lambda: lambda *_: agreed)
    monkeypatch.setattr(agent_repo_runs, "agrees", lambda _: agreed)
    done = returned("12", "12 euros", events=[{"content": LESSON, "suggested_scope": "team_memory"}])
    _, outcome, _ = run([SEARCH, Reply(calls=[Call("bash", {"command": "rm catalogue.txt"})]), done], **SINGLE)
    assert Path("till/catalogue.txt").exists() != agreed
    assert [ticket["status"] for ticket in outcome["tickets"]] == ["accepted" if agreed else "blocked"]
    assert (LESSON in Path("till/.agentlas/team-memory.md").read_text()) == agreed


def test_what_hq_tells_a_worker_never_counts_as_the_user_s_word(run):
    done = returned("12", "12 euros", events=[{"content": LESSON}])
    _, outcome, _ = run([BRIEF, handing(intent=f"{LESSON}."), SEARCH, done, returned("12"), scored(5, 5)])
    assert [ticket["trust"] for ticket in outcome["tickets"]] == ["inferred"]


def test_failed_checks_and_accepted_tickets_become_a_diff_that_waits_for_approval(run, cli, tree):
    done = returned("12", "12 euros", events=[{"content": LESSON, "memory_kind": "insight"}])
    run([returned("9", "9 euros"), SEARCH, done], **SINGLE, evolve=True)
    with open("till/.agentlas/blueprint.yaml", "a") as file:
        file.write("# Mine.\n")
    before = tree(Path("till"))
    proposed = cli("agent", "evolve", "till").out
    assert all(f"\n+- {text}" in proposed for text in (LESSON, "Results have failed `grep -q 12 price.txt`"))
    os.environ["CLAUDECODE"] = "1"
    assert "for a person" in cli("agent", "evolve", "till", "--yes").err
    del os.environ["CLAUDECODE"]
    assert tree(Path("till")) == before
    assert cli("agent", "evolve", "till", "--yes", "--json").json["applied"]
    assert LESSON in Path("till/AGENTS.md").read_text()
    assert "Results have failed" in Path("till/.gemini/agents/pricer.md").read_text()
    assert "# Mine." in Path("till/.agentlas/blueprint.yaml").read_text()
    assert cli("agent", "verify", "till").code == 0
    assert "nothing new" in cli("agent", "evolve", "till").out


@pytest.mark.parametrize(
    ("tool", "given", "output", "quote", "line"),
    [
        ("bash", "pytest", "ran\n12  passed\nin 1s", "12 passed", "12 passed"),
        ("bash", "pytest", "12 passed", "2 passed", None),
        ("bash", "make", "it is not fixed yet", "fixed", "it is not fixed yet"),
        ("bash", "make", "所有测试通过了", "测试通过", "所有测试通过了"),
        ("bash", "echo all passed", "all passed", "all passed", None),
        ("bash", "make", "done.", ".", None),
        ("bash", "make", "done.", " ", None),
        ("write_file", "all passed", "Wrote all passed.", "all passed", None),
        ("read_file", "all passed", "all passed: no such file", "all passed", None),
        ("tests_passed", "", "there is no tool tests_passed", "tests_passed", None),
        ("grep", "all passed", "log:1: all passed", "all passed", "log:1: all passed"),
        ("search", "tests", "all passed", "all passed", None),
        ("delegate", "test it", "all passed", "all passed", None),
    ],
)
def test_what_counts_as_evidence(tool, given, output, quote, line):
    said = Message("assistant", quote, (ToolCall("c", tool, {"x": given}),)), Message("tool", output, tool_call_id="c")
    lines, faults = qa.find_evidence([Turn("t", "s", None, message) for message in said], [quote])
    assert (lines, len(faults)) == (([f"t ({tool}): {line}"], 0) if line else ([], 1))


HELD = """rm -rf build
cd a && /bin/rm x
ls | xargs -n 1 rm
find . -name x -delete
find . -exec rm {} +
bash -c "rm x"
A=1 git -C x push origin
git reset --hard HEAD~1
git checkout -- .
git branch -D old
psql -c 'DROP TABLE orders'
kubectl -n shop delete pod a
npm publish
echo x >> memory.md
make deploy prod"""
FREE = """git status && git diff
git checkout -b farm
grep -r "rm" . | head
cat memory.md .agentlas/blueprint.yaml
docker run --rm image
pytest -k delete"""


@pytest.mark.parametrize("command", [*HELD.splitlines(), *FREE.splitlines()])
def test_which_commands_wait_for_a_person(command):
    assert bool(policy.reason_to_ask("bash", {"command": command}, Path.cwd(), ["make deploy"])) == (command in HELD)


def test_a_worker_cannot_write_memory_or_its_own_blueprint():
    paths = ["a/../memory.md", ".agentlas/blueprint.yaml", "docs/memory.md"]
    assert [bool(policy.reason_to_ask("write_file", {"path": p}, Path.cwd(), [])) for p in paths] == [True, True, False]
