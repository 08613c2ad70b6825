import pytest
from anthropic.types import CitationCharLocation, TextBlock
from openai.types.chat import ChatCompletionAudio, ChatCompletionMessage

import foldmem
from foldmem.core.turns import Attachment, ToolCall


@pytest.mark.parametrize(("fields", "text"), [({"refusal": "I can't help."}, "I can't help."), ({}, "")])
def test_a_reply_of_openai_s_sdk_may_have_no_content(session, fields, text):
    assert [turn.text for turn in session.extend([ChatCompletionMessage(role="assistant", **fields)])] == [text]


def test_text_under_another_key_is_not_taken_for_an_empty_reply(session):
    with pytest.raises(foldmem.BadInput, match='"content" is missing'):
        session.extend([{"role": "assistant", "text": "hello"}])


def test_a_spoken_reply_keeps_its_words_and_its_sound(session):
    audio = ChatCompletionAudio(id="a", data="UklGRg==", expires_at=0, transcript="Hello.")
    (turn,) = session.extend([ChatCompletionMessage(role="assistant", audio=audio)])
    assert (turn.text, turn.attachments) == ("Hello.", (Attachment("audio/*", b"RIFF"),))


def test_a_reply_with_citations_reads_as_it_was_written(session):
    cited = CitationCharLocation(
        type="char_location", cited_text="Host: Rui", document_index=0, start_char_index=0, end_char_index=9
    )
    parts = ("The host is ", None), ("Rui", [cited]), (", from Porto.", None)
    blocks = [TextBlock(type="text", text=text, citations=citations) for text, citations in parts]
    session.extend([{"role": "assistant", "content": blocks}])
    (turn,) = session.turns()
    assert turn.text == "The host is Rui, from Porto."
    assert turn.message.meta["citations"] == [cited.model_dump(exclude_none=True)]


def test_a_text_document_stays_text_and_is_not_the_user_s_word(memory, session):
    source = {"type": "text", "media_type": "text/plain", "data": 'Staging is in Ohio.\nAsk "Ana".'}
    (turn,) = session.extend([{"role": "user", "content": [{"type": "document", "title": "Wiki", "source": source}]}])
    assert turn.text == '```text\nWiki\n\nStaging is in Ohio.\nAsk "Ana".\n```\n'
    assert memory.remember("Staging is in Ohio").trust == "inferred"


def test_keys_inside_calls_and_blocks_read_in_any_case(session):
    call = {"ID": "1", "Function": {"Name": "f", "Arguments": '{"Path": 1}'}}
    image = {"Type": "image_url", "Image_URL": {"URL": "https://example.com/a.png"}}
    shown, calling = session.extend([{"role": "user", "content": [image]}, {"role": "assistant", "tool_calls": [call]}])
    assert shown.attachments == (Attachment("image/*", url="https://example.com/a.png"),)
    assert calling.tool_calls == (ToolCall("1", "f", {"Path": 1}),)


def test_values_that_sdks_give_are_taken_or_explained(memory, session):
    assert session.capture("assistant", "hi", tool_calls=None).tool_calls == ()
    with pytest.raises(foldmem.BadInput, match="as one text"):
        session.window(system=[{"type": "text", "text": "Be brief."}])
    with pytest.raises(TypeError, match="speaker= is not a filter"):
        memory.search("hi", speaker="ana")


@pytest.mark.parametrize(
    "beside", [{"type": "text", "text": ""}, {"type": "image", "source": {"url": "https://a.test"}}]
)
def test_what_comes_with_a_result_and_has_no_words_is_no_request(session, beside):
    call = {"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "look", "input": {}}]}
    result = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": "seen"}, beside]}
    turns = session.extend([call, result])
    assert [(turn.role, len(turn.attachments)) for turn in turns] == [("assistant", 0), ("tool", "source" in beside)]


def test_gemini_s_signature_goes_back_with_its_call(session):
    call = {"id": "c", "type": "function", "function": {"name": "ls", "arguments": "{}"}}
    call["extra_content"] = {"google": {"thought_signature": "c2lnbmVk"}}
    session.extend([{"role": "user", "content": "go"}, {"role": "assistant", "tool_calls": [call]}])
    assert session.window(2_000).messages[1]["tool_calls"] == [call]
