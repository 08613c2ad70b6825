import time

import pytest

import foldmem
from foldmem.agent import Agent
from foldmem.train import network, training
from foldmem.train.network import Network

pytestmark = pytest.mark.filterwarnings("ignore:namespace .* has no adapter")

QUIET = {"brief_budget": 0, "skill_budget": 0, "prompt_budget": 0, "learn": False}


@pytest.fixture
def script(monkeypatch, tokenizer):
    """Have the model write these replies, a byte at a time. Returns the prompts that it is given."""

    def of(*replies):
        prompts, remaining = [], iter(replies)

        def reply(_, prompt, limit, take):
            prompts.append(tokenizer.decode(prompt))
            all(map(take, tokenizer.encode(next(remaining))[:limit]))

        monkeypatch.setattr(Network, "reply", reply)
        return prompts

    return of


def stock(item: str) -> int:
    """How many of an item are in stock."""
    return 3


def test_a_run_wears_the_promoted_adapter_of_its_namespace(cli, base, work, memory):
    def reply(opened=memory):
        agent = Agent("local:tiny", only=[], memory=opened, settings=QUIET | {"max_output": 20})
        return agent.run_sync("Fix bug 9 in the cart.").text

    def train(steps):
        plan = training.plan(memory._namespace, base, training.Recipe(steps, learning_rate=0.02))
        assert training.train(memory._namespace, plan).promoted

    work(*range(5))
    bare = reply()
    train(2)
    first = reply()
    train(12)
    assert len({bare, first, reply()}) == 3
    with foldmem.open(namespace="other") as other:
        assert reply(other) == bare
    cli("skill-train", "--rollback")
    assert reply() == first


def test_the_user_is_told_of_a_missing_or_flagged_adapter(cli, base, work, memory, script):
    script("Olá <b> 店", "Two")
    with pytest.warns(UserWarning, match="has no adapter for"):
        assert Agent(f"local:{base}", only=[]).run_sync("Hi").text == "Olá <b> 店"
    work(*range(5))
    memory.erase(session=next(iter(cli("skill-train", "--json").json["trained"])))
    with pytest.warns(UserWarning, match="v1 was trained on text since erased"):
        Agent(f"local:{base}")


def test_a_local_model_calls_tools_and_hears_of_a_garbled_call(base, script):
    prompts = script(
        '<tool_call>\n{"name": "stock", "arguments": {"item": }\n</tool_call>',
        'Looking.\n<tool_call>\n{"name": "stock", "arguments": {"item": "kettle"}}\n</tool_call>',
        "We have 3.",
    )
    agent, events = Agent("local:tiny", [stock], only=["stock"], max_cost_usd=0.01), []
    agent.subscribe(events.append)
    result = agent.run_sync("Kettles?")
    assert (result.stop, result.text, result.usage.cost_usd) == ("done", "We have 3.", 0)
    assert "".join(event.text for event in events if event.type == "text_delta") == "Looking.We have 3."
    assert "How many of an item are in stock." in prompts[0]
    assert "The arguments must be one JSON object." in prompts[1]
    assert prompts[2].endswith("<tool_response>\n3\n</tool_response><|im_end|>\n<|im_start|>assistant\n")


def test_a_long_prompt_is_folded_to_fit_and_a_long_reply_is_stopped(base, script):
    prompts = script("word " * 50)
    result = Agent("local:tiny", only=[], settings={"max_output": 10}).run_sync("Read this. " * 1_000)
    assert (result.stop, result.text) == ("output_limit", "word word")
    assert len(prompts[0]) < 8_192


def test_an_abort_stops_the_model_writing(base, monkeypatch):
    def endless(_, prompt, limit, take):
        while take(70):
            time.sleep(0.001)

    monkeypatch.setattr(Network, "reply", endless)
    agent = Agent("local:tiny", only=[])
    agent.subscribe(lambda event: event.type == "text_delta" and agent.abort())
    assert agent.run_sync("Talk.").stop == "aborted"


def test_a_reply_ends_with_the_model_s_turn(base, monkeypatch):
    def written():
        tokens = []
        Network(base).reply([1, 2, 3], 6, lambda token: tokens.append(token) or True)
        return tokens

    unended = written()
    monkeypatch.setattr(network, "special_ids", lambda _: {unended[-1]})
    assert (len(unended), written()) == (6, unended[: unended.index(unended[-1])])
