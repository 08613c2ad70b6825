"""Histories that pass through the proxy are folded, in a way that the provider accepts and that loses nothing."""

import json
import re
import sqlite3
from contextlib import closing
from itertools import pairwise

import pytest
from proxy.clients import INSTRUCTIONS, Anthropic, Chat, Responses, output, working_model
from scripted import Failure, ModelServer
from scripted.rules import anthropic

from foldmem.folding import occasions
from foldmem.machine import hook_log

BUDGET = 6_000
TASK = "Build every step, and leave tax.py alone."
MAP = "folded turns, oldest first: unfold"

each_api = pytest.mark.parametrize("api", [Anthropic, Chat, Responses])


def items(request):
    """The history as the provider's cache sees it."""
    history = request.body.get("messages") or request.body["input"]
    return [anthropic._unmarked(item | {"content": anthropic._blocks(item.get("content"))}) for item in history]


def extends(later, earlier):
    return items(later)[: len(items(earlier))] == items(earlier)


def stored_texts(memory):
    by_id = {turn.id: turn.text for each in memory.sessions() for turn in memory.session(each.name).turns()}
    return list(by_id.values())


def unfolded(memory, handle):
    found = memory.peek(handle)
    return [turn.text for turn in found.turns] + [text for inner in found.folds for text in unfolded(memory, inner)]


@each_api
def test_one_turn_runs_to_five_times_the_budget_and_loses_nothing(api, proxy, provider, memory):
    memory.pin("Never deploy on a Friday.")
    api(proxy).work(TASK, steps=50)

    last = provider.requests[-1]
    assert "Never deploy on a Friday." in last.text
    for request in provider.requests:
        assert len(request.text) / 4 < BUDGET
        assert request.text.count(MAP) <= 1
        assert (request.text.count(TASK) >= 1, request.text.count(INSTRUCTIONS)) == (True, 1)
    handles = set(re.findall(r"fold_[0-9a-f]+", last.text))
    reachable = [message.text for message in last.messages] + [
        text for each in handles for text in unfolded(memory, each)
    ]
    assert all(output(f"Build  step {step}") in reachable for step in range(49))
    outputs = [text for text in stored_texts(memory) if "printed" in text]
    assert len(outputs) == len(set(outputs))
    assert sum(not extends(later, earlier) for earlier, later in pairwise(provider.requests)) <= 13


@each_api
def test_kept_turns_go_on_as_they_came_though_the_stored_copy_is_redacted(api, proxy, provider, memory):
    secret = "ghp_" + "aB3dE5gH7j" * 3 + "K9mN1p"
    client = api(proxy)
    client.work(f"Use {secret} 日本語", steps=12)

    assert MAP in provider.requests[-1].text
    assert f"Use {secret} 日本語" in provider.requests[-1].text
    assert (
        provider.requests[-1].body[client.key][-1]
        == client.request(client.history[: -2 if api is Responses else -1])[client.key][-1]
    )
    assert secret not in str(stored_texts(memory))


@each_api
def test_a_restart_a_fork_and_a_rewind_keep_the_cache(api, start_proxy, provider, memory):
    client = api(start_proxy(provider))
    client.work("First task.", steps=9)
    rewound, before_rewind = client.fork(), provider.requests[-1]
    client.work("Second task.", steps=9)
    before_restart = provider.requests[-1]
    assert MAP in before_rewind.text
    assert not extends(before_restart, before_rewind)

    client.url = start_proxy(provider)
    fork = client.fork()
    for each, earlier in [(client, before_restart), (fork, before_restart), (rewound, before_rewind)]:
        each.ask("Is it done?")
        assert extends(provider.requests[-1], earlier)

    rewound.work("Third task.", steps=9)
    assert "Second task." not in provider.requests[-1].text
    outputs = [text for text in stored_texts(memory) if "printed" in text]
    assert output("Third  step 0") in outputs
    assert len(outputs) == len(set(outputs))


@each_api
def test_a_side_question_gets_a_fold_that_the_conversation_does_not(api, proxy, provider, memory):
    client = api(proxy)
    client.work("First task.", steps=5)
    before = provider.requests[-1]

    client.post({"role": "user", "content": "By the way " * 700 + "?"})
    assert MAP in provider.requests[-1].text
    client.ask("Is it done?")

    assert extends(provider.requests[-1], before)
    assert "By the way" not in str(stored_texts(memory))


def test_the_map_names_the_tool_if_the_request_offers_it_and_otherwise_a_command(proxy, provider, cli):
    Anthropic(proxy).work(TASK, steps=9)
    assert re.search(r'call the tool mcp__foldmem__unfold with \{"handle": "fold_\w+"\}', provider.requests[-1].text)

    Chat(proxy).work(TASK, steps=9)
    command = re.search(r"For the first, run: foldmem (.*)", provider.requests[-1].text)[1]
    assert output("Build  step 0") in cli(*command.split()).out


def test_what_the_user_said_earlier_stays_word_for_word(proxy, provider):
    client = Chat(proxy)
    client.work("Round half up, never to even.", steps=2)
    client.work(TASK, steps=12)

    [folded] = [message.text for message in provider.requests[-1].messages if MAP in message.text]
    assert "turn 1: Round half up, never to even." in folded


def test_claude_codes_reminders_system_messages_and_loaded_tools_outlast_a_fold(start_proxy, stack):
    provider = stack.enter_context(ModelServer(working_model))
    client = Anthropic(start_proxy(provider))
    reminder = {"type": "text", "text": "<system-reminder>\nContents of CLAUDE.md: prices are in cents."}
    search = {"type": "tool_use", "id": "search", "name": "ToolSearch", "input": {}}
    found = client.result("search", [{"type": "tool_reference", "tool_name": "bash"}])
    client.history = [
        {"role": "user", "content": [reminder, {"type": "text", "text": "Hello."}]},
        {"role": "system", "content": "# Environment", "output_config": {"effort": "low"}},
        {"role": "assistant", "content": [search]},
        found,
        {"role": "system", "content": "A skill was added.", "output_config": {"effort": "high"}},
        {"role": "assistant", "content": "Hello."},
    ]
    client.work(TASK, steps=12)

    body = provider.requests[-1].body
    opening, system, reply, *_ = body["messages"]
    assert [block["text"][:9] for block in opening["content"]] == ["<system-r", "<foldmem-", TASK[:9]]
    assert [block["text"] for block in system["content"]] == ["# Environment", "A skill was added."]
    assert (system["role"], system["output_config"], reply["role"]) == ("system", {"effort": "high"}, "assistant")
    assert body["tools"][0]["defer_loading"] is False


def test_codexs_context_and_items_that_we_do_not_know_outlast_a_fold(start_proxy, stack):
    provider = stack.enter_context(ModelServer(working_model))
    client = Responses(start_proxy(provider))
    context = {"role": "user", "content": [{"type": "input_text", "text": "# AGENTS.md instructions\nUse cents."}]}
    lasting = [{"type": "additional_tools", "role": "developer", "tools": []}, {"type": "novelty", "value": 1}, context]
    brief = {"role": "developer", "content": "<foldmem-1234 brief>\nAn old brief.\n</foldmem-1234>"}
    tool = {"type": "function", "name": "deploy"}
    search = [
        {"type": "tool_search_call", "call_id": "search", "execution": "client", "arguments": {}},
        {"type": "tool_search_output", "call_id": "search", "execution": "client", "tools": [tool]},
    ]
    client.history = [context, *lasting, brief, {"role": "user", "content": "Hello."}, *search]
    client.work(TASK, steps=12)

    last = provider.requests[-1]
    assert last.body["input"][1:4] == lasting
    assert "deploy" in last.tools
    assert "An old brief." not in last.text


@each_api
def test_a_request_that_is_too_long_is_folded_deeper_before_the_client_hears_of_it(api, start_proxy, stack):
    def small_model(request):
        return Failure(400, "prompt is too long") if len(request.text) > 4 * 4_000 else working_model(request)

    provider = stack.enter_context(ModelServer(small_model, enforces_rules=True))
    api(start_proxy(provider, budget=100_000)).work(TASK, steps=15)

    assert MAP in provider.requests[-1].text


def test_thinking_that_was_signed_without_the_fold_is_dropped(start_proxy, provider):
    client = Anthropic(start_proxy(provider))
    client.work(TASK, steps=9)
    for message in client.history:  # As a host does after a refusal, when it runs without the proxy for a turn.
        if message["role"] == "assistant":
            message["content"] = [block for block in message["content"] if block["type"] != "thinking"]
    proxy, client.url = client.url, provider.url
    client.ask("Is it done?")
    client.url = proxy

    client.ask("Are you sure?")
    client.ask("Quite sure?")

    assert len(provider.refusals) == 1
    provider.refusals.clear()
    assert MAP in provider.requests[-1].text


def test_the_original_goes_on_if_the_provider_refuses_the_fold(start_proxy, stack):
    provider = stack.enter_context(
        ModelServer(lambda request: Failure(400, "Unexpected.") if MAP in request.text else working_model(request))
    )
    Chat(start_proxy(provider)).work(TASK, steps=9)

    assert output("Build  step 0") in provider.requests[-1].text
    assert "refused a folded request" in hook_log.last("proxy", "error").text


@pytest.mark.sqlite
@pytest.mark.parametrize("fault", ["locked", "damaged"])
def test_with_a_broken_store_the_standing_fold_holds_and_nothing_more_is_folded(
    fault, proxy, provider, home, monkeypatch
):
    monkeypatch.setattr(occasions, "LOCK_SECONDS", 0.01)
    client = Anthropic(proxy)
    client.work("First task.", steps=9)
    before = provider.requests[-1]

    with closing(sqlite3.connect(home / "memory.db")) as other:
        if fault == "locked":
            other.execute("BEGIN IMMEDIATE")
        else:
            (home / "memory.db").write_bytes(b"not a database" * 100)
        client.work("Second task.", steps=9)

    assert extends(provider.requests[-1], before)
    assert hook_log.last("proxy", "error").text.startswith("could not fold: ")


@pytest.mark.parametrize("switch", ["pause", "disable", "exclude"])
def test_nothing_is_stored_or_folded_while_foldmem_is_off(switch, proxy, provider, memory, cli, monkeypatch, tmp_path):
    if switch == "pause":
        cli("pause")
    else:
        monkeypatch.setenv(f"FOLDMEM_{switch.upper()}", str(tmp_path))
    Chat(proxy).work(TASK, steps=9)

    assert MAP not in provider.requests[-1].text
    assert memory.sessions() == []


def test_what_was_said_in_a_pause_is_not_stored_afterwards(proxy, provider, memory, cli):
    client = Chat(proxy)
    cli("pause")
    client.ask("Is my salary fair?")
    cli("pause", "--off")
    client.work(TASK, steps=9)
    assert memory.sessions() == []

    said_again = Chat(proxy)
    said_again.ask("Is my salary fair?")
    said_again.work(TASK, steps=9)
    assert MAP in provider.requests[-1].text


def test_erased_text_leaves_the_saved_maps(proxy, provider, memory, cli):
    client = Anthropic(proxy)
    client.work("The vault's code word is marzipan.", steps=2)
    client.work(TASK, steps=12)
    assert "marzipan" in provider.requests[-1].text
    [turn] = [turn for turn in memory.session(memory.sessions()[0].name).turns() if turn.number == 1]

    assert cli("erase", turn.id, "--yes").code == 0
    client.ask("Is it done?")

    assert MAP in provider.requests[-1].text
    assert "marzipan" not in provider.requests[-1].text


def test_a_history_that_the_provider_keeps_is_left_alone(proxy, start_proxy, stack):
    provider = stack.enter_context(ModelServer(["Yes."]))
    client = Responses(start_proxy(provider))
    client.history = [
        {"role": role, "content": output(f"{role} {n}")} for n in range(9) for role in ("user", "assistant")
    ]
    client.request = lambda history: {"model": "model", "input": history, "previous_response_id": "resp_1"}
    client.post()

    assert provider.requests[0].body["input"] == client.history


def test_a_conversation_without_tools_in_which_words_recur_is_folded(start_proxy, stack, memory):
    provider = stack.enter_context(ModelServer(lambda request: output("The same reply"), enforces_rules=True))
    client = Chat(start_proxy(provider))
    for _ in range(20):
        client.ask("Go on.")

    assert len(json.dumps(provider.requests[-1].body)) / 4 < BUDGET
    assert stored_texts(memory).count("Go on.") > 10
