"""What is kept for sending a reply back: it is redacted, travels, is erased, and stays valid when the reply is cut."""

import json
from dataclasses import replace

import pytest
from scripted import Call, Reply
from scripted.shapes import SHAPES, assert_accepted, history, talk

import foldmem
from foldmem.core.skeleton import hidden_texts
from foldmem.messages.thinking import has_bound_thinking, must_go_back_whole, without_bound_thinking

KEY = "ghp_" + "a1B2c3" * 6
GO = {"role": "user", "content": "go"}
RICH = Reply("Let me look.", [Call("read", {"path": "a"}, "c1")], thinking="Which file is it?", search="tides")
PROVIDERS = [*((shape, "m") for shape in SHAPES), ("chat", "open/router")]


def sent(session, shape):
    window = session.window(32_000)
    assert_accepted(window)
    return history(window, shape)


@pytest.mark.contract
@pytest.mark.parametrize(("shape", "model"), PROVIDERS)
def test_a_reply_survives_export_and_sync(memory, session, tmp_path, shape, model):
    talk(session, shape, RICH, model)
    memory.export(tmp_path / "all.jsonl")
    memory.sync(tmp_path / "shared")
    with (
        foldmem.open(tmp_path / "imported.db", "shop") as imported,
        foldmem.open(tmp_path / "synced.db", "shop") as synced,
    ):
        imported.ingest(tmp_path / "all.jsonl")
        synced.sync(tmp_path / "shared")
        assert sent(imported.session("work"), shape) == sent(synced.session("work"), shape) == sent(session, shape)


@pytest.mark.parametrize(
    ("shape", "reply"),
    [
        ("anthropic", [{"role": "assistant", "content": [{"type": "new", "encrypted_content": KEY}, "Hi."]}]),
        ("anthropic", [{"role": "assistant", "content": [{"type": "redacted_thinking", "data": KEY}, "Hi."]}]),
        (
            "chat",
            [
                {
                    "role": "assistant",
                    "content": "Hi.",
                    "reasoning_details": [{"type": "reasoning.encrypted", "data": KEY}],
                }
            ],
        ),
        ("gemini", [{"role": "model", "parts": [{"text": "Hi.", "thoughtSignature": KEY}]}]),
        (
            "responses",
            [{"type": "reasoning", "id": "r", "encrypted_content": KEY}, {"type": "web_search_call", "id": "w"}],
        ),
    ],
)
def test_what_is_opaque_survives_redaction_though_it_looks_like_a_key(session, shape, reply):
    session.extend([GO, *reply])
    assert KEY in json.dumps(history(session.window(32_000), shape))


@pytest.mark.parametrize("place", ["text", "thinking", "search", "calls"])
@pytest.mark.parametrize(("shape", "model"), PROVIDERS)
def test_a_secret_goes_from_any_part_of_a_reply_and_no_false_signature_is_sent(session, shape, model, place):
    secret = [Call("push", {"token": KEY}, "c1"), Call("ls", {}, "c2")] if place == "calls" else f"use {KEY} now"
    talk(session, shape, RICH, model)
    talk(session, shape, replace(RICH, **{place: secret}), model)
    talk(session, shape, RICH, model)
    assert KEY not in repr([session.turns(), sent(session, shape)])


def test_a_secret_that_a_stream_split_is_redacted(session):
    halves = KEY[:20], KEY[20:]
    details = [{"type": "reasoning.text", "text": half} for half in halves]
    chunks = {"role": "model", "parts": [{"text": half} for half in halves]}
    turns = session.extend(
        [chunks, {"role": "assistant", "content": "Hi.", "reasoning": KEY, "reasoning_details": details}]
    )
    assert not any(half in repr(turns) for half in halves)


def test_erasing_reaches_words_that_only_the_skeleton_has_and_takes_it_away(memory, session):
    details = [{"type": "reasoning.summary", "summary": "Ana's address is on file"}]
    session.extend([GO, {"role": "assistant", "content": "Hi.", "reasoning_details": details}])
    memory.erase(matching="ana's address")
    assert session.turns()[1].message == ("assistant", "[erased]", (), None, False, (), (), None, None)


@pytest.mark.parametrize("budget", [2_000, 8_000])
@pytest.mark.parametrize("place", ["text", "thinking", "search", "calls"])
@pytest.mark.parametrize(("shape", "model"), PROVIDERS)
def test_a_reply_that_must_be_cut_is_still_accepted(session, shape, model, place, budget):
    long = "word " * 8_000
    talk(
        session,
        shape,
        replace(RICH, **{place: [Call("write", {"text": long}, "c1")] if place == "calls" else long}),
        model,
    )
    window = session.window(budget)
    assert window.tokens <= budget
    assert_accepted(window)


def test_a_clipped_call_keeps_the_reasoning_and_the_phase_before_it(session):
    talk(session, "responses", Reply("Writing.", [Call("run", {"text": "word " * 8_000}, "c1")], thinking="Hm."))
    items = sent(session, "responses")[1:]
    assert [item["type"] for item in items[:4]] == ["reasoning", "message", "reasoning", "function_call"]
    assert (items[1]["phase"], len(items[3]["arguments"]) < 20_000) == ("commentary", True)


def test_a_server_tool_s_result_goes_when_its_call_has(memory, session):
    call = {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}}
    result = {"type": "web_search_tool_result", "tool_use_id": "s", "content": []}
    paused, resumed = {"role": "assistant", "content": [call]}, {"role": "assistant", "content": [result, "Done."]}
    turns = session.extend([GO, paused, resumed])
    assert sent(session, "anthropic")[1]["content"][:2] == [call, result]
    memory.erase(turns[1].id)
    assert [block["type"] for block in sent(session, "anthropic")[1]["content"]] == ["text", "text"]


def test_only_claude_s_thinking_is_bound_to_its_prefix(memory):
    def reply_of(shape):
        talk(session := memory.start(), shape, RICH)
        return session.turns()[1].message

    replies = {shape: reply_of(shape) for shape in SHAPES}
    assert [shape for shape, reply in replies.items() if has_bound_thinking(reply)] == ["anthropic"]
    assert [shape for shape, reply in replies.items() if without_bound_thinking(reply).thinking] == [
        "chat",
        "gemini",
        "responses",
    ]
    assert [shape for shape, reply in replies.items() if hidden_texts(reply)] == ["gemini", "responses"]
    assert must_go_back_whole(without_bound_thinking(replies["anthropic"]))  # For its server tool.


def test_claude_s_thinking_is_bound_through_openrouter_too(session):
    detail = {"type": "reasoning.text", "text": "Hm.", "signature": "s", "format": "anthropic-claude-v1"}
    (turn,) = session.extend(
        [{"role": "assistant", "content": "Hi.", "reasoning": "Hm.", "reasoning_details": [detail]}]
    )
    assert without_bound_thinking(turn.message) == ("assistant", "Hi.", (), None, False, (), (), None, None)


@pytest.mark.parametrize(
    "skeleton",
    [
        "bones",
        {"shape": "anthropic"},
        {"shape": "anthropic", "blocks": [{"kind": "unknown"}]},
        {"shape": "gemini", "blocks": [{"kind": "text"}, {"kind": "call"}]},
        {"shape": "responses", "blocks": [{"kind": "text", "size": 1}]},
        {"shape": "chat", "blocks": [{"kind": "text", "citations": 2, "fields": 7}]},
    ],
)
def test_a_skeleton_that_does_not_fit_is_kept_and_not_used(memory, transcript, skeleton):
    memory.ingest(transcript({"session": "s", "role": "assistant", "text": "Hi.", "meta": {"skeleton": skeleton}}))
    assert memory.session("s").turns()[0].message.meta == {"skeleton": skeleton}
    assert all("Hi." in json.dumps(sent(memory.session("s"), shape)) for shape in SHAPES)


def test_gemini_s_signature_goes_back_from_where_the_first_release_kept_it(memory, transcript):
    extra = {"google": {"thought_signature": "QQ=="}}
    line = {
        "session": "s",
        "role": "assistant",
        "tool_calls": [{"id": "c", "name": "ls"}],
        "meta": {"extra_content": {"c": extra}},
    }
    memory.ingest(transcript(line, line))
    calls = [call for message in sent(memory.session("s"), "chat") for call in message.get("tool_calls", ())]
    assert [call["extra_content"] for call in calls] == [extra, extra]


def test_a_file_that_the_first_release_imported_adds_nothing(memory, transcript):
    """The ids are those that release gave."""
    blocks = [
        {"type": "thinking", "thinking": "Hm.", "signature": "s"},
        {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"query": "tides"}},
        {"type": "text", "text": "High at ", "citations": [{"url": "u"}]},
        {"type": "text", "text": "noon."},
        {"type": "tool_use", "id": "t", "name": "look", "input": {}, "toolset_name": "browser"},
    ]
    file = {"type": "file", "file": {"file_data": "JVBERi0x"}}
    lines = [
        {"role": "user", "content": ["Read.", file, {"type": "file", "file": {"file_id": "f"}}]},
        {"role": "assistant", "content": blocks},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": "no", "status": "failed"}]},
        {"role": "assistant", "content": "So.", "reasoning": "Ah.", "reasoning_details": [{"text": "Ah."}]},
    ]
    memory.ingest(transcript(*lines))
    assert [turn.id for turn in memory.session("chat").turns()] == [
        "turn_24bc11ed03d0d573",
        "turn_8390027086c1cf3b",
        "turn_3a0750b12f6c72de",
        "turn_6c0fe3e06e00b6fe",
    ]
