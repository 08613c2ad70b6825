import json
from pathlib import Path

import pytest
from scripted import Call, Failure, Reply

from foldmem.agent import Agent

FIX = "FONT_DIR=assets/fonts sh invoices.sh"


def bash(command):
    return Reply(calls=[Call("bash", {"command": command})])


@pytest.fixture
def run(serve, memory):
    """Returns the result, and the requests that the model got."""
    Path("invoices.sh").write_text('test -n "$FONT_DIR" || { echo "cannot find the font Inter"; exit 2; }')

    def once(prompt, script, **settings):
        server = serve(script)
        agent = Agent("m", base_url=f"{server.url}/v1", memory=memory, skip_permissions=True, settings=settings)
        return agent.run_sync(prompt), server.requests

    return once


@pytest.fixture
def fumbling():
    return [bash("sh invoices.sh"), bash(FIX), "Done."]


def test_a_run_fumbles_and_only_a_similar_task_gets_its_skill(run, memory, fumbling):
    run("Build the invoice PDFs for March", fumbling)
    (skill,) = memory.skills()

    _, (request,) = run("Rename the login button", ["Done."])
    assert "FONT_DIR" not in request.text

    result, requests = run("Build April's invoice PDFs", [bash(FIX), "Done."])
    assert all(skill.text in request.messages[0].text + request.messages[1].text for request in requests)
    assert not any(skill.id in turn.text for turn in memory.session(result.session).turns())
    assert memory.skill(skill.id).uses == 1


def test_a_run_records_how_the_skill_fared(run, memory, fumbling):
    run("Build the invoice PDFs for March", fumbling)
    Path("check.sh").write_text("exit $1")
    for status in (0, 1):
        run("Build the invoice PDFs", [bash(f"sh check.sh {status}"), "All done, and it works."])
    assert memory.skills()[0][5:8] == (2, 1, 1)


def test_settings_turn_learning_and_giving_off(run, memory, fumbling):
    run("Build the invoice PDFs", fumbling, learn=False)
    assert memory.skills() == []
    memory.learn()
    _, (request,) = run("Build the invoice PDFs", ["Done."], skill_budget=0, prompt_budget=0)
    assert "FONT_DIR" not in request.text


def test_the_runs_own_model_is_not_asked_for_a_skill(run, fumbling):
    _, requests = run("Build the invoice PDFs", fumbling)
    assert len(requests) == len(fumbling)


def test_the_curators_model_writes_the_skill_and_its_cost_is_the_runs(run, memory, fumbling):
    draft = json.dumps({"when": "building invoices", "steps": [f"Run `{FIX}`"]})
    result, requests = run("Build the invoice PDFs", [*fumbling, draft], curator_model="small")
    assert (result.text, result.usage.input, requests[-1].model) == ("Done.", 4_000, "small")
    assert [skill.title for skill in memory.skills()] == ["building invoices"]


def test_a_model_that_fails_to_write_it_does_not_fail_the_run(run, memory, fumbling):
    result, _ = run("Build the invoice PDFs", [*fumbling, Failure(400, "no")], curator_model="small")
    assert (result.stop, [skill.trust for skill in memory.skills()]) == ("done", ["memory_derived"])
