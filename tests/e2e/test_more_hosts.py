"""From `install` to `uninstall` in opencode, Qwen Code, Copilot CLI and Pi. See run.sh."""

import html
from pathlib import Path

import pytest
from e2e.drivers import Opencode
from e2e.more_drivers import Copilot, Opencode2, Pi, Qwen
from e2e.test_advice import REASON, REFUSAL
from e2e.test_hosts import DECISION, PIN
from scripted import Call, Reply
from skills.stories import calls, fails, runs, user

from foldmem.conversation.append import NewTurn, append
from foldmem.machine import hook_log

QUESTION = "How are café prices rounded by the till?"

each_host = pytest.mark.parametrize("driver", [Opencode2, Qwen, Copilot, Pi], ids=lambda driver: driver.__name__)


def stored(memory, host):
    sessions = [each for each in memory.sessions() if each.host == host.name]
    return [turn for each in sessions for turn in memory.session(each.name).turns()]


@pytest.mark.parametrize("driver", [Opencode, Opencode2, Qwen, Copilot, Pi], ids=lambda driver: driver.__name__)
def test_a_session_is_briefed_reminded_and_captured_until_foldmem_is_uninstalled(driver, installed, foldmem, memory):
    host = installed(driver)
    earlier = memory.start("prices", name="earlier")
    earlier.capture("user", DECISION)
    for later in ("The tests are slow.", "Go on with the invoices."):
        earlier.capture("user", later)
    memory.start("invoices", name="latest").capture("user", "Send the invoices.")
    foldmem("pin", PIN)

    [first] = host.say("Hello.", Reply("Hello to you."))
    [second] = host.say(QUESTION, Reply("Half-up."))
    found = host.call("search", query="how are prices rounded")

    assert PIN in first.text
    assert DECISION not in first.text
    assert DECISION in second.text
    assert PIN in second.text
    assert DECISION in found
    host.let_capture_finish()
    turns = stored(memory, host)
    spoken = [turn.text.strip() for turn in turns if turn.role != "tool" and turn.text]
    assert spoken == ["Hello.", "Hello to you.", QUESTION, "Half-up.", "Go on.", "Done."]
    assert hook_log.last(host.name, "error") is None
    foldmem("import")
    assert stored(memory, host) == turns

    foldmem("uninstall", "--yes")
    [last] = host.say("Goodbye.", Reply("Goodbye to you."))
    assert stored(memory, host) == turns
    assert "Hello to you." in last.text
    assert not list(Path.home().glob("**/foldmem.js*"))


@each_host
def test_advice_reaches_the_model_and_a_command_knows_its_session(driver, installed, memory):
    host = installed(driver)
    host.more_words = host.shell_words
    story = [
        *user("Look around"),
        *calls("bash", {"command": "ls vendor"}, REFUSAL, failed=True),
        *fails("ls --brief", "ls: unrecognized option '--brief'\nTry 'ls --help' for more information."),
        *runs("ls -1"),
    ]
    memory.session("earlier", create=True)
    append(memory._namespace, "earlier", [NewTurn(message) for message in story])
    naming = "python -c 'from foldmem.machine.caller import *; print(calling_agent(), calling_session())'"

    asking = [Reply(calls=[host.shell(each)]) for each in ("ls vendor", "ls --brief .", naming)]
    _, after_refused, after_failed, named = host.say("Go on.", *asking, Reply("Done."))

    assert f'they said: "{REASON}"' in html.unescape(after_refused.text)
    assert "this worked instead: `ls -1`" in after_failed.text
    host.let_capture_finish()
    turns = stored(memory, host)
    assert f"{host.name} {turns[0].session}" in named.result
    assert turns[-1].text == "Done."
    assert not any("foldmem-" in turn.text or "hook" in turn.text for turn in turns)


TASK = {"description": "Count", "prompt": "Count the kilns."}
DELEGATIONS = {
    Opencode2: Call("subagent", TASK | {"agent": "general"}),
    Qwen: Call("agent", TASK | {"subagent_type": "general-purpose", "run_in_background": False}),
    Copilot: Call("task", TASK | {"name": "counter", "agent_type": "general-purpose"}),
}


@pytest.mark.parametrize("driver", DELEGATIONS, ids=lambda driver: driver.__name__)
def test_a_sub_agent_is_told_to_write_no_notes_and_is_captured(driver, installed, memory):
    host = installed(driver)
    host.more_words = host.shell_words

    _, delegated, _ = host.say("Ask someone.", Reply(calls=[DELEGATIONS[driver]]), Reply("Seven."), Reply("Done."))

    # Qwen Code gives a hook's text only to sub-agents whose own prompt has a place for it.
    assert ("You are a sub-agent. Use foldmem" in delegated.text) == (driver is not Qwen)
    host.let_capture_finish()
    [sub_agent] = [each for each in memory.sessions() if each.parent]
    task, report = memory.session(sub_agent.name).turns()
    assert task.text.endswith("Count the kilns.")
    assert "foldmem" not in task.text
    assert report.text == "Seven."
    assert hook_log.last(host.name, "error") is None
