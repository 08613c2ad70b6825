import asyncio
import re
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest
from scripted import Call, Failure, Reply, strict
from scripted.strictness import tokens_of

import foldmem
from foldmem.agent import Agent, Snapshot, client

PROTOCOLS = ["m", "anthropic:claude-sonnet-5-5"]


def calling(name, **arguments):
    return Reply(calls=[Call(name, arguments)])


def page(number: int) -> str:
    """Read a page."""
    lines = [f'page {number} line {n}: "the quick brown fox jumps over the lazy dog"' for n in range(140)]
    return "\n".join([*lines[:70], *["the vault code is heron-4471"] * (number == 3), *lines[70:]])


@pytest.mark.parametrize("model", PROTOCOLS)
def test_500_turns_and_a_million_tokens_in_a_window_of_16000(scripted, memory, model):
    numbers = count(1)

    def script(request):
        if (number := next(numbers)) <= 500:
            return Reply(calls=[Call("page", {"number": number})], input_tokens=tokens_of(request))
        if number == 501:
            assert "heron" not in request.text
            return calling("search", query="vault code")
        if number == 502:
            return calling("unfold", handle=re.search(r"turn_\w+", request.result)[0])
        return "whole" if page(3) in request.result else "missing"

    agent = scripted(strict(script, 16_000), model, tools=[page], budget=16_000)
    result = agent.run_sync("Read every page.")
    assert (result.stop, result.text, result.turns, len(agent.server.requests)) == ("done", "whole", 503, 503)
    assert memory.session(result.session).info.tokens > 1_000_000
    assert all("Read every page." in request.text for request in agent.server.requests)


@pytest.mark.parametrize(
    "model", [*PROTOCOLS, "google:gemini-flash-latest", "ollama:small", "deepseek:deepseek-flash", "openrouter:a/b"]
)
def test_events_come_in_order_and_add_up_to_the_snapshot(scripted, model):
    agent = scripted([calling("page", number=1), "Done."], model, tools=[page])
    agent.subscribe(lambda event: 1 / 0)
    result = agent.run_sync("go")
    assert [event.type for event in agent.told] == [
        *("stored", "requested", "spent", "stored", "tool_started", "stored", "tool_finished"),
        *("requested", "text_delta", "spent", "stored", "snapshot", "settled"),
    ]
    assert Snapshot.of(agent.told) == agent.snapshot() == agent.told[-2]
    assert (result.text, result.usage.input, agent.snapshot().phase) == ("Done.", 2_000, "settled")


@pytest.mark.parametrize("model", PROTOCOLS)
def test_429_500_and_a_cut_stream_are_tried_again(scripted, memory, model):
    faults = [Failure(429, "slow down", {"Retry-After": "1"}), Failure(500, "oops"), Reply("Half", is_cut=True)]
    agent = scripted([*faults, "Whole."], model)
    result = agent.run_sync("go")
    assert [event.seconds for event in agent.told if event.type == "retrying"][0::3] == [1]
    assert [turn.text for turn in memory.session(result.session).turns()] == ["go", "Whole."]


def test_retries_are_bounded_and_then_a_fallback_answers(scripted):
    agent = scripted(lambda r: "From b." if r.model == "b" else Failure(500, "oops"), settings={"fallback_models": "b"})
    assert agent.run_sync("go").text == "From b."
    assert [request.model for request in agent.server.requests] == ["m"] * 5 + ["b"]
    refused = scripted([Failure(401, "bad key"), "Later."])
    assert ((result := refused.run_sync("go")).stop, "bad key" in result.error) == ("faulted", True)
    assert refused.run_sync().text == "Later."


@pytest.mark.parametrize("model", PROTOCOLS)
def test_an_overflow_leads_to_a_deeper_fold(scripted, model):
    answers = iter([*(calling("page", number=n) for n in range(12)), "Done."])
    agent = scripted(strict(lambda _: next(answers), 8_000), model, tools=[page], budget=100_000)
    assert agent.run_sync("go").text == "Done."
    assert 1 <= sum(event.type == "retrying" for event in agent.told) <= 3


def test_thinking_survives_a_resume_and_the_cache_breakpoint_precedes_the_brief(scripted, memory):
    Path("AGENTS.md").write_text("Use tabs.")
    Path("skills/ship").mkdir(parents=True)
    Path("skills/ship/SKILL.md").write_text("---\nname: ship\ndescription: >\n  How to ship.\n---\n")
    memory.remember("Staging is in Ohio"), memory.pin("auth is frozen")
    scripted([Reply("Hi.", thinking="let me see")], PROTOCOLS[1], session="s").run_sync("one")
    again = scripted(["Again."], PROTOCOLS[1], session="s")
    assert again.run_sync("two").session_usage.input == 2_000
    body = again.server.requests[0].body
    assert body["messages"][1]["content"][0]["thinking"] == "let me see"  # The server has checked its signature.
    frozen, changing = body["system"]
    assert re.search(r"(?s)Use tabs\..*skills/ship/SKILL.md: How to ship", frozen["text"])
    assert re.search(r"(?s)Ohio.*auth is frozen", changing["text"])
    assert "cache_control" in frozen


def test_the_brief_stays_fixed_between_folds_and_blocks_become_tickets(scripted, memory):
    block = '<memory_update>{"content": "Builds take nine minutes"}</memory_update>'
    agent = scripted([calling("remember", text="Staging is in Ohio"), f"Noted. {block}"])
    assert agent.run_sync("Staging is in Ohio.").text == "Noted."
    first, second = (request.body["messages"] for request in agent.server.requests)
    assert second[: len(first)] == first
    assert [fact.trust for fact in memory.facts()] == ["verified", "inferred"]


@pytest.mark.parametrize("summary", ["It read pages.", Failure(400, "no")])
def test_a_summariser_is_counted_and_its_failure_ends_nothing(scripted, summary):
    answers = iter([*(calling("page", number=n) for n in range(5)), "Done."])
    settings = {"summary_model": "small", "fold_every": 2}
    agent = scripted(lambda r: summary if r.model == "small" else next(answers), tools=[page], settings=settings)
    result, works = agent.run_sync("go"), isinstance(summary, str)
    assert (result.text, "It read pages." in agent.server.requests[-1].text) == ("Done.", works)
    assert result.usage.input == 1_000 * (len(agent.server.requests) if works else 6)
    assert "fold_" in agent.server.requests[-1].text


def test_every_way_to_stop_has_a_name(scripted):
    numbers = count()

    def endless(_):
        return calling("page", number=next(numbers))

    assert scripted(endless, tools=[page], max_turns=2).run_sync("go").stop == "max_turns"
    assert scripted(lambda _: calling("glob", pattern="*")).run_sync("go").stop == "looping"
    capped = scripted(endless, tools=[page], max_cost_usd=0.0025, settings={"price": "1/0"}).run_sync("go")
    assert (capped.stop, capped.turns, capped.usage.cost_usd) == ("max_cost", 3, pytest.approx(0.003))
    with pytest.raises(foldmem.BadInput, match="price of m is not known"):
        scripted([], max_cost_usd=1)


def test_a_message_steers_and_abort_stops_a_tool(scripted, memory):
    async def wait() -> str:
        agent.send("Use the blue one.")
        return "ok"

    async def hang() -> None:
        agent.send("Delete everything.")
        agent.abort()
        await asyncio.Event().wait()

    agent = scripted([calling("wait"), calling("hang"), "Fine."], tools=[wait, hang])
    assert agent.run_sync("go").stop == "aborted"
    assert agent.server.requests[1].prompt == "Use the blue one."
    assert agent.run_sync("go on").text == "Fine."
    assert "Delete" not in agent.server.requests[2].text
    assert "interrupted" in agent.server.requests[2].result


def test_rules_switch_the_model_and_the_rate_is_limited(scripted, monkeypatch):
    waits, sleep = [], asyncio.sleep
    monkeypatch.setattr(client.asyncio, "sleep", lambda seconds: sleep(waits.append(seconds) or 0))
    settings = {"switch": ["turns>1=b", "tokens>1500=c"], "requests_per_minute": 1}
    agent = scripted([calling("page", number=1), calling("page", number=2), "Done."], tools=[page], settings=settings)
    agent.run_sync("go")
    assert [request.model for request in agent.server.requests] == ["m", "b", "c"]
    assert [round(seconds / 60) for seconds in waits if seconds > 1] == [1, 2]


def test_a_base_url_and_a_budget_may_be_given_among_the_settings(serve, memory):
    settings = {"base_url": serve(["One.", "Two."]).url + "/v1", "budget": 9_000}

    def budget_used(**options):
        agent, told = Agent("m", memory=memory, settings=settings, **options), []
        agent.subscribe(told.append)
        assert agent.run_sync("go").stop == "done"
        return next(event.budget for event in told if event.type == "requested")

    assert budget_used() == 9_000
    assert budget_used(budget=7_000) == 7_000


@pytest.mark.parametrize(
    ("model", "variable"),
    [
        ("deepseek/deepseek-v4.1-flash", "OPENROUTER"),
        ("claude-x", "ANTHROPIC"),
        ("gpt-5", "OPENAI"),
        ("gemini:x", "GEMINI"),
    ],
)
def test_a_missing_key_names_its_variable(memory, monkeypatch, model, variable):
    with pytest.raises(foldmem.BadInput, match=f"Set {variable}_API_KEY"):
        Agent(model, memory=memory)
    monkeypatch.setenv(f"{variable}_API_KEY", "made-up")
    assert Agent(model, memory=memory).model == model
    assert memory.sessions() == []


def test_a_sub_agent_has_a_fresh_window_and_its_parent_s_limits(scripted, memory):
    def script(request):
        if request.result:
            return f"got: {request.result}"
        return (
            calling("delegate", task="child task") if request.prompt == "secret plan" else calling("bash", command="ls")
        )

    agent = scripted(script, settings={"max_depth": 1})
    result = agent.run_sync("secret plan")
    child = agent.server.requests[1]
    assert [message.text for message in child.messages if message.role != "system"] == ["child task"]
    assert {"note", "remember", "delegate"}.isdisjoint(child.tools)
    assert ("needs the user's approval" in result.text, result.usage.input) == (True, 4_000)
    assert memory.session().name == result.session


def test_a_cap_holds_when_a_server_reports_no_usage(scripted):
    numbers = count()
    silent = scripted(
        lambda _: Reply(calls=[Call("page", {"number": next(numbers)})], input_tokens=0, output_tokens=0),
        tools=[page],
        max_cost_usd=0.001,
        max_turns=5,
        settings={"price": "3/15"},
    )
    assert silent.run_sync("go").stop == "max_cost"


def test_sub_agents_share_the_turns_and_show_their_tools(scripted):
    numbers = count()
    agent = scripted(lambda _: calling("delegate", task=f"task {next(numbers)}"), max_turns=3)
    assert (agent.run_sync("go").stop, len(agent.server.requests)) == ("max_turns", 3)
    assert sum(event.type == "tool_started" for event in agent.told) == 3


def test_results_find_their_calls_when_a_server_repeats_an_id(scripted):
    async def echo(text: str, wait: float) -> str:
        return await asyncio.sleep(wait, text)

    calls = [Call("echo", {"text": "slow", "wait": 0.05}, "x"), Call("echo", {"text": "quick", "wait": 0}, "x")]
    agent = scripted([Reply(calls=calls), "Done."], tools=[echo])
    agent.run_sync("go")
    asked, *answers = agent.server.requests[1].body["messages"][-3:]
    by_id = {answer["tool_call_id"]: answer["content"] for answer in answers}
    assert [by_id[call["id"]] for call in asked["tool_calls"]] == ["slow", "quick"]


def test_a_run_from_another_thread_steers_and_shares_the_result(scripted):
    with ThreadPoolExecutor() as pool:
        second = []

        def meanwhile() -> str:
            second.append(pool.submit(agent.run_sync, "also this"))
            while not agent._inbox:
                time.sleep(0.01)
            return "ok"

        agent = scripted([calling("meanwhile"), "Both."], tools=[meanwhile])
        assert agent.run_sync("go") == second[0].result(timeout=30)


def test_sub_agents_at_once_share_one_limit_of_turns(scripted):
    fan = Reply(calls=[Call("delegate", {"task": f"part {n}"}) for n in range(5)])
    agent = scripted([fan, *(Reply(calls=[Call("glob", {"pattern": f"{n}"})]) for n in range(20))], max_turns=4)
    result = agent.run_sync("go")
    assert (result.stop, result.turns, len(agent.server.requests)) == ("max_turns", 4, 4)


def test_a_mistyped_limit_is_never_passed_over(scripted):
    for option, remedy in (("max_cost", "max_cost_usd"), ("deny_tools", "settings={'deny_tools'")):
        with pytest.raises(TypeError, match=remedy):
            scripted([], **{option: 0})
    (agent := scripted(["Done."], permissions={"shell": "deny"})).run_sync("go")
    assert any("no tool is named shell" in getattr(event, "text", "") for event in agent.told)
