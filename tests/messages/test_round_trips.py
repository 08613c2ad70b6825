"""A reply goes back to its provider as it came, and to the others without what is private."""

import json

import pytest
from anthropic.types import Message as ClaudeMessage
from google.genai import types as genai
from openai.types.chat import ChatCompletion
from openai.types.responses import Response
from scripted import Call, Reply
from scripted.shapes import PNG, PNG_URL, SHAPES, answering, asking, assert_accepted, history, request, talk

import foldmem

CALLS = [Call("read", {"path": "a"}, "c1"), Call("read", {"path": "b"}, "c2")]
RICH = Reply("Let me look.", CALLS, thinking="Which file is it?", search="tides")
SDK_TYPES = {
    "anthropic": ClaudeMessage,
    "chat": ChatCompletion,
    "gemini": genai.GenerateContentResponse,
    "responses": Response,
}
GO = {"role": "user", "content": "go"}


def as_given(shape, whole):
    """Return what the response holds for the next request, spelled as a window spells it."""
    if shape == "responses":
        return json.loads(json.dumps(whole["output"]).replace(': \\"', ':\\"'))
    if shape == "chat":
        return [json.loads(json.dumps(whole["choices"][0]["message"]).replace(': \\"', ':\\"'))]
    if shape == "gemini":
        return [genai.Content(**whole["candidates"][0]["content"]).model_dump(mode="json", exclude_none=True)]
    return [{"role": "assistant", "content": whole["content"]}]


def back(session, shape):
    window = session.window(32_000)
    assert_accepted(window)
    return history(window, shape)


@pytest.mark.parametrize("is_sdk_object", [False, True])
@pytest.mark.parametrize(("shape", "model"), [*((shape, "m") for shape in SHAPES), ("chat", "open/router")])
def test_a_reply_goes_back_as_it_came(session, shape, model, is_sdk_object):
    def wrap(whole):
        if not is_sdk_object:
            return whole
        return SDK_TYPES[shape].model_validate(whole) if shape == "gemini" else SDK_TYPES[shape].construct(**whole)

    given = as_given(shape, talk(session, shape, RICH, model=model, wrap=wrap))
    assert back(session, shape)[1 : 1 + len(given)] == given
    _, reply, *results = session.turns()
    assert [(call.id, call.input) for call in reply.tool_calls] == [(call.id, call.arguments) for call in CALLS]
    assert [turn.tool_call_id for turn in results] == ["c1", "c2"]
    assert reply.message.meta["usage"]["input"] == RICH.input_tokens


@pytest.mark.parametrize("shape", SHAPES)
def test_the_others_get_its_words_and_calls(session, shape):
    talk(session, shape, RICH)
    for other in SHAPES.keys() - {shape}:
        sent = json.dumps(back(session, other))
        assert ("Let me look." in sent, sent.count("c2"), "Which file" in sent) == (True, 2, False)


@pytest.mark.parametrize(("shape", "model"), [*((shape, "m") for shape in SHAPES), ("chat", "open/router")])
def test_no_text_is_stored_twice(session, shape, model):
    talk(session, shape, RICH, model=model)
    meta = json.dumps(session.turns()[1].message.meta)
    assert not any(words in meta for words in ("Let me look", "Which file", "tides", "path"))


@pytest.mark.parametrize("shape", SHAPES)
def test_an_ordinary_conversation_needs_no_skeleton(memory, session, shape):
    talk(session, "anthropic", Reply("Looking.", CALLS))
    copy = memory.start().extend(back(session, shape))
    assert [turn.message for turn in copy] == [turn.message._replace(meta=None) for turn in session.turns()]


@pytest.mark.parametrize("shape", SHAPES)
def test_what_a_window_added_is_not_stored(memory, session, shape):
    memory.pin("keep the old flow")
    for number in range(30):
        session.extend([{"role": "user", "content": f"step {number}"}, {"role": "assistant", "content": "word " * 150}])
    session.capture("tool", "a stray result", tool_call_id="gone")
    session.capture("assistant", "", tool_calls=[{"id": "c", "name": "ls", "input": {}}])
    window = session.window(2_000)
    kept = [turn.message for turn in session.turns()[-window.turns :] if turn.role != "tool"]
    assert window.folds
    assert [turn.message for turn in memory.start().extend(history(window, shape))][-4:] == kept[-4:]
    assert "foldmem-" not in repr(memory.start().extend(history(window, shape)))


@pytest.mark.parametrize("shape", ["anthropic", "gemini"])
def test_the_stand_in_for_a_first_request_is_not_stored(memory, session, shape):
    session.capture("assistant", "Hello.")
    assert [turn.text for turn in memory.start().extend(back(session, shape))] == ["Hello."]


def test_a_pack_beside_the_user_s_words_is_the_caller_s_own(memory, session):
    session.capture("user", "The port is 54329.")
    (turn,) = session.extend([{"role": "user", "content": [str(memory.context("port")), "Which port?"]}])
    assert "54329" in turn.text


@pytest.mark.parametrize(
    ("shape", "part"),
    [
        ("anthropic", {"type": "document", "source": {"type": "file", "file_id": "file_1"}}),
        ("chat", {"type": "file", "file": {"file_id": "file_1"}}),
        ("responses", {"type": "input_image", "file_id": "file_1", "detail": "low"}),
        ("gemini", {"file_data": {"file_uri": "gs://bucket/file_1", "mime_type": "application/pdf"}}),
    ],
)
def test_an_uploaded_file_goes_only_to_the_provider_that_has_it(session, shape, part):
    message = asking(shape, "read this")
    message["parts" if shape == "gemini" else "content"].append(part)
    session.extend([message])
    assert back(session, shape) == [message]
    sharing = {other for other in SHAPES if "file_1" in json.dumps(back(session, other))}
    assert sharing == ({"chat", "responses"} if shape == "chat" else {shape})


@pytest.mark.parametrize("shape", SHAPES)
def test_a_picture_keeps_its_options_and_reaches_every_provider(session, shape):
    session.extend([asking(shape, "see", has_picture=True)])
    assert back(session, shape) == [asking(shape, "see", has_picture=True)]
    assert all(PNG in json.dumps(back(session, other)) for other in SHAPES)


@pytest.mark.parametrize(
    "part",
    [
        {"type": "file", "file": {"filename": "a.pdf", "file_data": "JVBERi0x"}},
        {"type": "input_file", "filename": "a.pdf", "file_data": "data:application/pdf;base64,JVBERi0x"},
    ],
)
def test_an_inline_pdf_is_sent_as_one(session, part):
    session.extend([{"role": "user", "content": [part]}])
    source = {"type": "base64", "media_type": "application/pdf", "data": "JVBERi0x"}
    assert back(session, "anthropic")[0]["content"] == [{"type": "document", "source": source}]


def test_a_text_document_goes_back_as_one(session):
    source = {"type": "text", "media_type": "text/plain", "data": "Wiki\n\nHost: Rui\n```\n"}
    message = {"role": "user", "content": [{"type": "document", "title": "Wiki", "source": source}]}
    session.extend([message])
    assert back(session, "anthropic") == [message]


def test_a_block_that_nobody_knows_goes_back_in_its_place(session):
    content = [{"type": "text", "text": "One."}, {"type": "hologram", "depth": 3}, {"type": "text", "text": "Two."}]
    session.extend([GO, {"role": "assistant", "content": content}])
    window = session.window(2_000)
    assert (history(window, "anthropic")[1]["content"], window.messages[1]["content"]) == (content, "One.\nTwo.")


@pytest.mark.parametrize("shape", ["chat", "responses"])
def test_a_custom_tool_s_call_stays_one(session, shape):
    given = as_given(shape, talk(session, shape, Reply("Running.", [Call("sql", "SELECT 1", "c1", is_custom=True)])))
    assert back(session, shape)[1:] == [*given, answering(shape, Call("sql", "", "c1"), "ok")]


def test_a_call_that_is_still_running_gets_its_later_result(session):
    def result(call_id, text, **more):
        return {"type": "tool_result", "tool_use_id": call_id, "content": text, **more}

    messages = [
        asking("anthropic", "go"),
        {"role": "assistant", "content": [{"type": "tool_use", "id": "slow", "name": "test", "input": {}}]},
        {"role": "user", "content": [result("slow", "started", status="running")]},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "w", "name": "wait", "input": {}}]},
    ]
    late, waited = result("slow", "3 failed\nof 9", status="failed"), result("w", "done")
    turns = session.extend([*messages, {"role": "user", "content": [late, waited]}])
    assert turns[-2].message.is_error
    assert back(session, "anthropic") == [*messages, {"role": "user", "content": [waited, late]}]
    assert "3 failed" in back(session, "chat")[-1]["content"]


def test_a_call_keeps_gemini_s_signature_when_its_id_recurs(session):
    for signature in ("QQ==", "Qg=="):
        call = {"id": "", "type": "function", "function": {"name": "ls", "arguments": "{}"}}
        call["extra_content"] = {"google": {"thought_signature": signature}}
        session.extend([GO, {"role": "assistant", "tool_calls": [call]}, {"role": "tool", "content": "ok"}])
    calls = [call for message in back(session, "chat") for call in message.get("tool_calls", ())]
    assert [call["extra_content"]["google"]["thought_signature"] for call in calls] == ["QQ==", "Qg=="]


def test_deepseek_gets_even_empty_reasoning_back(session):
    session.extend([GO, {"role": "assistant", "content": "Hi.", "reasoning_content": ""}])
    assert back(session, "chat")[1]["reasoning_content"] == ""


def test_gemini_s_calls_without_ids_are_answered_by_name(session):
    calls = [{"function_call": {"name": name, "args": {}}} for name in ("time", "place")]
    time = {"function_response": {"name": "time", "response": {"result": "noon"}}}
    place = {"function_response": {"name": "place", "response": {"city": "Porto", "floor": 2}}}
    session.extend([GO, {"role": "model", "parts": calls}, {"parts": [place, time]}])
    calls[0]["thought_signature"] = "skip_thought_signature_validator"
    assert back(session, "gemini")[1:] == [{"role": "model", "parts": calls}, {"role": "user", "parts": [time, place]}]


def test_the_chunks_of_gemini_s_stream_are_one_reply(session):
    chunks = [genai.Content(role="model", parts=[genai.Part(text=text)]) for text in ("Hel", "lo.")]
    assert [turn.text for turn in session.extend(chunks)] == ["Hello."]


BUILT_IN = [
    [
        {"type": "shell_call", "id": "sh_1", "call_id": "c", "action": {"commands": ["ls"]}},
        {
            "type": "shell_call_output",
            "call_id": "c",
            "output": [{"stdout": "a", "stderr": "", "outcome": {"type": "timeout"}}],
        },
    ],
    [
        {
            "type": "apply_patch_call",
            "call_id": "c",
            "status": "completed",
            "operation": {"type": "delete_file", "path": "a"},
        },
        {"type": "apply_patch_call_output", "call_id": "c", "status": "failed", "output": "No such file."},
    ],
    [
        {
            "type": "computer_call",
            "id": "cu_1",
            "call_id": "c",
            "status": "completed",
            "pending_safety_checks": [],
            "action": {"type": "screenshot"},
        },
        {
            "type": "computer_call_output",
            "call_id": "c",
            "output": {"type": "computer_screenshot", "image_url": PNG_URL},
        },
    ],
]


@pytest.mark.parametrize(("call", "output"), BUILT_IN)
def test_a_built_in_tool_s_call_goes_as_a_function_s_until_it_is_answered(session, call, output):
    session.extend([GO, call])
    assert [item["type"] for item in back(session, "responses")[1:]] == ["function_call", "function_call_output"]
    session.extend([output])
    assert back(session, "responses")[1:] == [call, output]


def test_a_generated_image_is_an_attachment_and_no_text(session):
    item = {"type": "image_generation_call", "id": "ig_1", "status": "completed", "result": PNG}
    _, turn = session.extend([GO, item])
    assert (PNG in turn.text, len(turn.attachments), back(session, "responses")[1]) == (False, 1, item)


def test_cache_marks_are_set_on_request_and_never_stored(memory, session):
    talk(session, "anthropic", Reply("Looking.", CALLS))
    window = session.window(32_000, system="Be brief.")
    marked = window.anthropic(cache="1h")
    SHAPES["anthropic"].rules.check(marked)
    ends = [marked["system"][0], marked["messages"][0]["content"][-1], marked["messages"][-1]["content"][-1]]
    assert [block["cache_control"] for block in ends] == [{"type": "ephemeral", "ttl": "1h"}] * 3
    assert "cache_control" not in repr([window.anthropic(), memory.start().extend(marked["messages"])])
    with pytest.raises(foldmem.BadInput, match="cache is"):
        window.anthropic(cache="1d")


@pytest.mark.parametrize("shape", ["anthropic", "gemini", "responses"])
def test_the_system_prompt_is_where_each_sdk_takes_it(session, shape):
    session.extend([GO])
    arguments = request(session.window(2_000, system="Be brief."), shape)
    assert "Be brief." in (
        arguments.get("system"),
        arguments.get("instructions"),
        *arguments.get("config", {}).values(),
    )


@pytest.mark.parametrize(
    "value",
    [
        {"role": "model", "parts": [7]},
        {"role": "model", "parts": [{"functionCall": {"args": {}}}]},
        {"role": "user", "parts": [{"inlineData": {"mimeType": "image/png", "data": "!"}}]},
        {"type": "function_call", "call_id": "c"},
        {"type": "reasoning", "summary": "text"},
        {"type": "image", "source": {}},
        {"choices": [{}]},
    ],
)
def test_a_malformed_value_is_named_and_nothing_is_stored(session, value):
    with pytest.raises(foldmem.BadInput, match="message 2"):
        session.extend([GO, value])
    assert session.turns() == []
