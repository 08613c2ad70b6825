"""The real hosts, with foldmem installed, against a scripted model. See run.sh."""

import re
from pathlib import Path

import pytest
from e2e.drivers import Claude, Codex, Gemini, Opencode
from e2e.more_drivers import Copilot, Opencode2, Pi, Qwen
from scripted import Reply
from skills.stories import fumble

from foldmem.conversation.append import NewTurn, append

PIN = "Never deploy the shop on a Friday."
DECISION = "We decided that café prices are rounded half-up (四捨五入), because the till does so."
HANDLE = re.compile(r"fold_[0-9a-f]{12,}")


def unfolded(host, handles):
    """What `unfold` gives for these handles, then for the handles inside them."""
    handles = list(dict.fromkeys(handles))
    for handle in handles:
        result = host.call("unfold", handle=handle)
        yield result
        handles += [inner for inner in dict.fromkeys(HANDLE.findall(result)) if inner not in handles]


@pytest.mark.parametrize(
    "driver", [Claude, Codex, Gemini, Opencode, Opencode2, Qwen, Copilot, Pi], ids=lambda driver: driver.__name__
)
def test_what_a_compaction_drops_can_be_unfolded(driver, installed, foldmem):
    host = installed(driver)
    # The model states it, since Codex keeps the user's own prompts through a compaction.
    host.say("How shall we round prices?", Reply(DECISION))
    foldmem("pin", PIN)

    request = host.compact()

    assert PIN in request.text
    handles = HANDLE.findall(request.text)
    assert handles
    assert host.offers("unfold", request)
    assert any(DECISION in result for result in unfolded(host, handles))


@pytest.mark.parametrize("deleted", [False, True], ids=["transcript-kept", "transcript-deleted"])
def test_a_decision_in_claude_is_recalled_in_codex(deleted, installed):
    claude, codex = installed(Claude), installed(Codex)
    claude.say(DECISION)
    [transcript] = claude.transcripts()
    if deleted:
        transcript.unlink()

    assert DECISION in codex.call("search", query="how are prices rounded")


@pytest.mark.parametrize("driver", [Claude, Codex, Gemini, Opencode], ids=lambda driver: driver.name)
def test_an_exported_skill_is_offered_to_the_model(driver, started, memory, session):
    host = started(driver)
    append(memory._namespace, session.name, [NewTurn(each) for each in fumble()])
    memory.learn()
    [path] = memory.export_skills(".claude/skills" if driver is Claude else ".agents/skills").files

    assert Path(path).parent.name in host.say("Hello.", Reply("Hello."))[0].text
