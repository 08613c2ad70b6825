from datetime import UTC, datetime

import pytest

import foldmem

PLAN = "Implement the following plan:\n\n# Plan: Round prices half-up\n\n## Context\n\nThey are cut off."


@pytest.mark.parametrize(
    ("requests", "title"),
    [
        (["Why is the cart slow?", "Then add an index"], "Why is the cart slow?"),
        ([PLAN], "Round prices half-up"),
        (["Implement the following plan:\n\n## Context\n\nPrices are cut off."], "Context: Prices are cut off."),
        (["Implement the following plan:\n\nRound the prices."], "Round the prices."),
        (["/init", "hi", "Document the build steps"], "Document the build steps"),
        (["/init"], "I wrote CLAUDE.md."),
        (["fix lint"], "fix lint"),
        (["你好", "修复购物车的价格"], "修复购物车的价格"),
        (["Why does this fail?\n```\nKeyError: 'sku'\n```"], "Why does this fail?"),
    ],
)
def test_a_title_says_what_the_session_was_about(agent, memory, requests, title):
    work = agent("one")
    for request in requests:
        work.ask(request).say("I wrote CLAUDE.md.")
    work.store()
    assert memory.timeline()[0].title == title


def test_a_commit_or_a_goal_can_be_the_title(agent, memory, cli):
    agent("one").ask("/ship").commit("abc1234", "Round prices half-up").store()
    memory.start("auth", name="two").capture("user", "Where shall we begin?")
    assert [entry.title for entry in memory.timeline()] == ["auth", "Round prices half-up"]
    assert "Round prices half-up" in cli("sessions", "list").out
    assert cli("sessions", "list", "--json").json[1]["title"] == "Round prices half-up"


@pytest.mark.parametrize(
    ("work", "ending"),
    [
        (lambda agent: agent.edit("a.py").commit("abc1234", "Fix it").say("Push it?"), "committed"),
        (lambda agent: agent.commit("abc1234", "Fix it").edit("a.py").say("Done."), "answered"),
        (lambda agent: agent.run("pytest", "1 failed", failed=True).say("It is flaky."), "failing"),
        (lambda agent: agent.run("pytest", "1 failed", failed=True).run("pytest").say("Fixed."), "answered"),
        (lambda agent: agent.say("Which cart do you mean?"), "asked"),
        (lambda agent: agent.refuse("rm -rf build"), "interrupted"),
        (lambda agent: agent.edit("a.py"), "unanswered"),
    ],
)
def test_how_a_session_ended(agent, memory, work, ending):
    work(agent("one").ask("Fix the cart")).store()
    assert memory.timeline()[0].ending == ending


@pytest.mark.contract
def test_a_period_shows_only_what_was_done_in_it(agent, memory):
    long = agent("long").ask("Rework the cart").edit("cart.py").say("Done.")
    long.at = datetime(2026, 3, 3, 9, tzinfo=UTC)
    long.ask("Now the tax tables").edit("tax.py").commit("abc1234", "Tax").store()
    agent("short", branch="fix").ask("Mend the footer").edit("footer.html").store()

    assert [entry.session for entry in memory.timeline(since="2026-03-02", until="2026-03-02")] == ["short"]
    (first_day,) = memory.timeline(until="2026-03-01")
    assert (first_day.files, first_day.commits) == (["cart.py"], [])
    (last_day,) = memory.timeline(since="2026-03-03")
    assert (last_day.files, last_day.commits, last_day.at.day) == (["tax.py"], ["abc1234 Tax"], 3)
    assert "tax tables" in last_day.title
    assert [entry.session for entry in memory.timeline(branch="fix")] == ["short"]
    assert memory.unfold(last_day.handle) == memory.session("long").turns()


def test_days_and_times_are_those_of_the_zone(agent, cli, monkeypatch):
    agent("late", at=datetime(2026, 3, 1, 20, tzinfo=UTC)).ask("Mend the footer").store()
    assert "2026-03-01 20:01 UTC late on main: Mend the footer" in cli("timeline", "2026-03-01").out
    monkeypatch.setenv("FOLDMEM_TIMEZONE", "+08:00")
    assert "No session" in cli("timeline", "2026-03-01").out
    assert "2026-03-02 04:01 +08:00" in cli("timeline", "2026-03-02").out


def test_text_is_short_and_json_is_whole(agent, cli):
    names = [f"{number:08x}-0000-4000-8000-000000000000" for number in range(12)]
    for name in names:
        agent(name).ask("Mend the footer").store()
    text = cli("timeline").out
    assert text.startswith("<foldmem-")
    assert "0000000b on main" in text
    assert "earlier: 00000000 Mend the footer" in text
    assert "2 earlier sessions" in text
    assert [entry["session"] for entry in cli("timeline", "--json").json] == names[::-1]


@pytest.mark.parametrize("arguments", [{"since": "whenever"}, {"limit": 0}, {"branch": "a\0b"}])
def test_bad_arguments_are_refused(memory, arguments):
    with pytest.raises(foldmem.BadInput):
        memory.timeline(**arguments)
