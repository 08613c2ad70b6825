"""Counting tokens: by the kind of text, for each family of models, and for what is not text."""

import base64
import struct
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldmem.core import media
from foldmem.core.models import context_size
from foldmem.core.text_pieces import Pieces, pieces_of
from foldmem.core.tokenizers import tokenizer_of
from foldmem.core.tokens import TokenCounter, message_tokens, text_tokens
from foldmem.core.turns import Attachment, Message, Thinking, ToolCall
from foldmem.messages.parse import read_messages

MODELS = ["gpt-4o", "gpt-4", "gemini-3.5-flash", "deepseek-flash", "qwen3", "claude-opus-4-5", "claude-opus-5-5"]
PAGES = b"<</Type /Page /Parent 1 0 R>>\n<</Type/Page/Parent 1 0 R>>\n<</Type /Pages /Count 2>>"


def counter_for(model, budget=0):
    tokenizer = tokenizer_of(model)
    return TokenCounter(tokenizer, tokenizer.margin, budget)


def png(width, height, padding=0):
    return b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", width, height) + bytes(padding)


def attached(media_type, data):
    return Message("user", "", attachments=(Attachment(media_type, data),))


@given(st.text(), st.text(), st.text())
def test_with_nothing_known_text_counts_as_the_plain_estimate(text, argument, thought):
    signature = base64.b64encode(thought.encode() + bytes(170)).decode()
    call = ToolCall("1", "run", {"command": argument})
    message = Message("assistant", text, (call,), thinking=(Thinking(thought, signature),))
    assert TokenCounter(budget=8_000).text(text) == text_tokens(text)
    assert TokenCounter(budget=8_000).message(message) == message_tokens(message)


def test_a_text_is_taken_apart_into_its_pieces():
    assert pieces_of("maxJobs =  12345;\n\tcafé 你好 Việt 🙂") == Pieces(
        words=4,
        letters=13,
        rare_letters=1,
        capitals=2,
        humps=1,
        digits=5,
        digit_groups=2,
        spaced_numbers=1,
        marks=2,
        mark_runs=2,
        lines=1,
        gaps=2,
        blanks=7,
        accented=1,
        vietnamese=1,
        han=2,
        emoji=1,
    )


@pytest.mark.parametrize("model", MODELS)
def test_numbers_count_at_least_what_no_tokenizer_can_join(model):
    row = "12.345,6789.1\n"  # Nine tokens at the least: five groups of digits, and four separators.
    assert counter_for(model).text(row * 100) >= 900


@pytest.mark.parametrize("model", MODELS)
def test_english_counts_about_a_token_for_each_word(model):
    prose = "The test fails because the cart does not round its total before it adds the tax. " * 50
    assert 1 <= counter_for(model).text(prose) / len(prose.split()) <= 1.8


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("character", "a7= \n\t\0\r\x7fé我한ア─🙂\ud800")
def test_no_kind_of_text_is_free(model, character):
    assert counter_for(model).text(character * 1_000) >= 20


@pytest.mark.parametrize(
    ("spelling", "model"),
    [
        ("anthropic:claude-sonnet-4-5-20250929", "claude-haiku-4-5"),
        ("us.anthropic.claude-opus-4-7-v1:0", "claude-fable-5-2"),
        ("anthropic/claude-opus-4.8", "claude-sonnet-5-5"),
        ("openai/gpt-4.1-mini:batch", "gpt-6-sol"),
        ("gpt-4-1106-preview", "gpt-3.5-turbo"),
        ("ollama:gemma3:4b", "models/gemini-3.5-flash"),
    ],
)
def test_a_models_family_is_found_however_it_is_spelled(spelling, model):
    assert tokenizer_of(spelling) is tokenizer_of(model)
    assert tokenizer_of(spelling) is not tokenizer_of("unheard-of")


@pytest.mark.parametrize(
    ("model", "size"),
    [
        ("claude-haiku-4-5", 200_000),
        ("anthropic/claude-sonnet-4.6", 1_000_000),
        ("claude-opus-5-6", 1_000_000),
        ("deepseek:deepseek-flash", 1_000_000),
        ("gpt-5.4-mini", 400_000),
        ("gpt-6.1-sol", 1_050_000),
        ("gemini-3-pro", 1_048_576),
        ("moonshotai/Kimi-K2.5", 262_144),
        ("grok-4-fast-reasoning", 2_000_000),
        ("ollama:qwen3:8b", None),
        ("ollama:deepseek-r1:8b", None),
    ],
)
def test_the_longest_matching_name_gives_the_context_size(model, size):
    assert context_size(model) == size


def test_the_table_of_context_sizes_is_what_its_script_writes():
    import context_sizes

    assert context_sizes.MODULE.read_text() == context_sizes.module_text()


@pytest.mark.parametrize("summary", ["", "In short, yes."])
def test_hidden_thinking_counts_as_much_as_if_it_were_shown(summary):
    thinking = "Perhaps the cache is stale. " * 500
    signature = base64.b64encode(thinking.encode() + bytes(175)).decode()
    hidden = TokenCounter().message(Message("assistant", "", thinking=(Thinking(summary, signature),)))
    assert hidden == pytest.approx(text_tokens(thinking), rel=0.01)


def test_encrypted_reasoning_and_results_count_as_the_prose_that_they_hide():
    encrypted = base64.b64encode(bytes(range(256)) * 120).decode()
    reasoning = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": encrypted}
    result = {"type": "web_search_result", "url": "https://example.org", "encrypted_content": encrypted}
    search = {"type": "web_search_tool_result", "tool_use_id": "s1", "content": [result]}
    answer = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Yes."}]}
    for reply in ([reasoning, answer], [{"role": "assistant", "content": [search]}]):
        [message] = read_messages(reply)
        assert counter_for("gpt-5").message(message) == pytest.approx(len(encrypted) / 4, rel=0.1)


def test_a_pdf_counts_by_its_pages_even_if_they_are_compressed():
    compressed = b"%PDF-1.5\n5 0 obj<</Type/ObjStm/N 6/Filter/FlateDecode>>stream\r\n"
    compressed += zlib.compress(PAGES * 3) + b"\nendstream"
    assert [media.pdf_pages(data) for data in (b"%PDF-1.4\n" + PAGES, compressed)] == [2, 6]
    assert TokenCounter().message(attached("application/pdf", compressed)) > 6 * 1_500


def test_a_pdf_whose_pages_cannot_be_read_counts_by_its_size():
    encrypted = b"%PDF-1.7\n<</Type/ObjStm>>stream\n" + b"\x01" * 500_000 + b"endstream"
    assert media.pdf_pages(encrypted) == 11


def test_an_attached_text_counts_as_text():
    assert TokenCounter().message(attached("text/csv", b"1,2\n" * 10_000)) == 10_004


def test_an_images_size_is_read_from_its_header():
    jpeg = b"\xff\xd8" + b"\xff\xe0\0\4ab" + b"\xff\xc2\0\x11\x08" + struct.pack(">HH", 480, 640)
    gif = b"GIF89a" + struct.pack("<HH", 640, 480)
    assert [media.image_size(data) for data in (png(640, 480), jpeg, gif)] == [(640, 480)] * 3


@given(st.sampled_from([b"", b"\x89PNG", b"GIF8", b"\xff\xd8\xff", b"%PDF-/ObjStm stream\n"]), st.binary())
def test_a_damaged_attachment_still_counts(start, rest):
    assert counter_for("claude-opus-5-5", 8_000).message(attached("image/png", start + rest)) >= 1_600


def test_only_a_model_that_reads_large_images_counts_more_for_them():
    large = attached("image/png", png(2_356, 1_530))
    assert counter_for("claude-opus-4-5").message(large) < 1_700
    assert 4_675 <= counter_for("claude-opus-5-5").message(large) < 4_900


@pytest.mark.parametrize(("image", "most"), [(png(10, 10), 100), (png(3_000, 10), 20), (png(10, 10, 3_000_000), 5)])
def test_no_budget_holds_more_images_than_a_request_may(image, most):
    assert 1_000_000 // TokenCounter(budget=1_000_000).message(attached("image/png", image)) == most - 1
