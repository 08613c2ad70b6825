import re

import pytest

from foldmem.briefing import recap
from foldmem.core.hosts import HOSTS
from foldmem.core.records import Injection
from foldmem.core.times import now
from foldmem.hosts import registry
from foldmem.hosts.quirks import QUIRKS
from foldmem.store import injections

ASKED = "Which message broker should the billing service use for invoice retries?"
ANSWER = "RabbitMQ with a dead-letter exchange."


def test_a_recalled_question_brings_its_answer_unless_that_is_muted(claude, memory):
    old = claude("old")
    old.turn("The tests are slow."), old.write("user", ASKED)
    old.write("assistant", [{"type": "text", "text": "Let me look."}])
    old.write("assistant", [{"type": "text", "text": ANSWER}])
    old.turn("Go on with the cart.", "Carted.")
    prompt = "What broker did we pick for billing invoice retries?"
    text = claude("new").hook("UserPromptSubmit", prompt=prompt)
    assert [each in text for each in (ASKED, ANSWER, "Let me look", "Carted")] == [True, True, False, False]
    assert claude("new").hook("UserPromptSubmit", prompt=prompt) == ""
    memory.mute(memory.search("RabbitMQ")[0].id)
    text = claude("third").hook("UserPromptSubmit", prompt=prompt)
    assert (ASKED in text, ANSWER in text) == (True, False)


@pytest.mark.parametrize("by", ["turn", "fold"])
def test_muted_words_are_in_no_brief_map_or_handoff(claude, memory, cli, by):
    host = claude()
    host.turn("My cat Zyxwvut is ill."), host.turn("fix the cart")
    text = host.hook("SessionStart", source="compact")
    assert "asked: My cat Zyxwvut" in text
    item = memory.search("Zyxwvut")[0].id if by == "turn" else re.findall(r"fold_\w+", text)[0]
    assert cli("mute", item).code == 0
    cli("resume", "--host", "claude-code")
    texts = [host.hook("SessionStart", source="compact"), claude("two").hook("SessionStart", host="codex")]
    assert all("fold_" in each and "Zyxwvut" not in each for each in texts)
    assert ("asked: fix the cart" in texts[0]) == (by == "turn")
    cli("mute", item, "--off")
    assert "Zyxwvut" in claude("three").hook("SessionStart")


def test_every_id_that_why_lists_can_be_muted(claude, memory, cli):
    claude("old").turn("fix the cart"), memory.pin("auth is frozen"), memory.note("one")
    memory.session("old").checkpoint("before the cart")
    claude().hook("SessionStart")
    assert {cli("mute", item).code for item in memory.why()[0].reasons} == {0}


@pytest.mark.parametrize("filler", ['"', "\\", "\x01"])
def test_escapes_never_take_the_output_over_its_limit_or_break_a_frame(claude, memory, cli, filler):
    host = claude()
    memory.pin("auth is frozen"), memory.pin("p" + filler * 1_900), memory.master("m" + filler * 3_000)
    for n in range(12):
        host.turn(f"task {n} " + filler * 9_000, "r" + filler * 9_000)
    cli("resume", "--host", "claude-code")
    for text in (host.hook("SessionStart", source="compact"), claude("two").hook("SessionStart", host="codex")):
        assert "auth is frozen" in text
        assert "fold_" in text
        assert re.findall(r"<(foldmem-\w+)", text) == re.findall(r"</(foldmem-\w+)", text)


def test_a_turn_muted_while_a_handoff_waits_is_not_in_it(claude, memory, cli):
    host = claude()
    host.turn("My cat Zyxwvut is ill"), host.turn("fix the cart")
    cli("resume", "--host", "claude-code")
    memory.mute(memory.search("Zyxwvut")[0].id)
    text = claude("two").hook("SessionStart", host="codex")
    assert ("handed you" in text, "fix the cart" in text, "Zyxwvut" in text) == (True, True, False)


def test_why_shows_every_part_of_the_last_injection(claude, memory, cli):
    claude().turn("fix the cart"), memory.pin("auth is frozen")
    claude("earlier").hook("SessionStart")
    cli("resume", "one", "--host", "claude-code")
    text = claude("two").hook("SessionStart", host="codex")
    assert "\n".join(each.text for each in reversed(memory.why())) == text
    assert [each.kind for each in memory.why(last=2)] == ["brief", "handoff", "brief"]


@pytest.mark.parametrize("budget", [3_301, 6_601])
def test_a_recovery_leaves_the_session_s_own_windows_alone(claude, memory, budget):
    host = claude()
    host.turn("fix the cart"), host.turn("and the invoices")
    before = memory.session("one").window(budget)
    host.hook("SessionStart", source="compact")
    memory.hand_over("one"), claude("two").hook("SessionStart", host="codex")
    assert memory.session("one").window(budget) == before


def test_a_recovery_reads_only_the_turns_since_the_last(claude, memory, monkeypatch):
    host = claude()
    for n in range(20):
        host.turn(f"task {n} " + "word " * 300)
    host.hook("SessionStart", source="compact")
    host.turn("one more task")
    folded, split = [], recap.split
    monkeypatch.setattr(recap, "split", lambda turns, *sizes: folded.extend(turns) or split(turns, *sizes))
    text = host.hook("SessionStart", source="compact")
    assert [turn.text for turn in folded] == ["one more task", "Done."]
    unfolded = [turn for handle in re.findall(r"fold_\w+", text) for turn in memory.unfold(handle)]
    assert unfolded == memory.session("one").turns()


def test_a_recovery_forgets_an_erased_turn(claude, memory):
    host = claude()
    host.turn("My cat Zyxwvut is ill."), host.turn("fix the cart")
    assert "Zyxwvut" in host.hook("SessionStart", source="compact")
    memory.erase(matching="Zyxwvut")
    assert "Zyxwvut" not in host.hook("SessionStart", source="compact")


def test_a_handoff_that_the_first_release_stored_is_delivered(claude, memory):
    claude().turn("migrate the cart")
    with memory._namespace.write():
        injections.add(memory._namespace, Injection("claude-code", "", "handoff", now(), 0, {}, "one"))
    assert re.search("(?s)handed you.*migrate the cart", claude("two").hook("SessionStart", host="codex"))
    assert "handed you" not in claude("three").hook("SessionStart", host="codex")


def test_a_host_that_is_briefed_at_a_prompt_is_briefed_once(claude, memory):
    memory.pin("auth is frozen")
    for name in ("gemini", "opencode"):
        host = claude(name)
        assert host.hook("SessionStart", host=name) == ""
        assert "auth is frozen" in host.hook("UserPromptSubmit", host=name, prompt="hello")
        assert host.hook("UserPromptSubmit", host=name, prompt="hello") == ""


def test_every_host_has_its_quirks_and_an_installer():
    with_hooks = tuple(name for name, host in registry.INSTALLERS.items() if host.has_hooks)
    assert tuple(QUIRKS) == with_hooks == HOSTS
