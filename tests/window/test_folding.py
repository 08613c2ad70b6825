import json
import re

import pytest
from promises import HANDLE, assert_fits, assert_lossless, assert_valid, extends, work

import foldmem

PNG = "iVBORw0KGgo="


def contents(window):
    return [message["content"] for message in window.messages]


def chat(session, count, label="filler"):
    for n in range(count):
        session.capture("assistant" if n % 2 else "user", f"{label} {n} " + "word " * 80)


def test_a_short_session_is_its_own_window(session):
    session.capture("user", "keep the old flow")
    window = session.window(2_000)
    assert window.messages == [{"role": "user", "content": "keep the old flow"}]
    assert window.tokens == 9


def test_an_unanswered_call_gets_a_stand_in_and_a_stray_result_is_not_a_tool_message(session):
    session.capture("assistant", "", tool_calls=[{"id": "c1", "name": "ls", "input": {}}])
    session.capture("user", "stop")
    session.capture("tool", "late result", tool_call_id="c1")
    window = session.window()
    assert [message["role"] for message in window.messages] == ["assistant", "tool", "user", "user"]
    assert "No result" in contents(window)[1]
    assert "late result" in contents(window)[3]


def test_a_long_turn_is_clipped_in_the_window_and_whole_in_the_log(memory, session):
    text = "start " + "x" * 20_000 + " finish"
    turn = session.capture("assistant", text)
    session.capture("user", text)
    clipped, request = contents(session.window(32_000))
    assert (clipped[:6], clipped[-7:], request) == ("start ", " finish", text)
    assert 12_000 < len(clipped) < 12_100
    assert re.findall(HANDLE, clipped) == [turn.id]
    assert memory.unfold(turn.id)[0].text == text


def test_a_request_larger_than_the_budget_is_clipped_and_leaves_a_handle(memory, session):
    memory.pin("p" * 4_000)
    session.capture("user", "x" * 50_000)
    window = session.window(2_000)
    assert_fits(window)
    assert_lossless(memory, window, session.turns())
    assert "p" * 4_000 in contents(window)[0]


def test_priorities_set_the_order_of_leaving(session):
    kept = session.capture("assistant", "never fold this", priority=3)
    asked = session.capture("assistant", "asked back later")
    chat(session, 60)
    assert asked.text not in contents(session.window(4_000))
    session.unfold(asked.id)
    ordinary = session.capture("assistant", "ordinary and newer")
    chat(session, 60)
    first = session.capture("assistant", "chatter " * 100, priority=0)
    chat(session, 2)
    shown = contents(session.window(4_000))
    assert {kept.text, asked.text} <= set(shown)
    assert not {ordinary.text, first.text} & set(shown)


def test_unfolded_turns_cannot_crowd_out_the_present(session):
    chat(session, 100, "old")
    for turn in session.turns()[:16]:
        session.unfold(turn.id)
    chat(session, 60, "new")
    shown = contents(session.window(4_000))
    assert sum(text.startswith("new") for text in shown) >= 3
    assert sum(text.startswith("old") for text in shown) >= 3


def test_bulky_old_tool_output_goes_before_what_was_said(session):
    session.capture("user", "look around")
    work(session, 12, size=3_000)
    shown = contents(session.window(8_000))
    assert "Reading step 0." in shown
    assert "characters folded" in shown[2]
    assert "characters folded" not in shown[-1]


def test_fold_to_zero_leaves_pins_the_request_and_what_never_folds(memory, session):
    memory.pin("auth flow is frozen")
    session.capture("assistant", "an invariant", priority=3)
    session.capture("user", "the request")
    work(session, 5)
    window = session.fold(0)
    assert contents(window)[2:] == ["an invariant", "the request"]
    assert "auth flow is frozen" in contents(window)[0]
    assert_lossless(memory, window, session.turns())


def test_capture_folds_by_itself(monkeypatch):
    monkeypatch.setenv("FOLDMEM_BUDGET", "2000")
    with foldmem.open() as memory:
        session = memory.start()
        chat(session, 40)
        assert json.loads(memory._namespace.db.value("SELECT layout FROM layouts"))[0] > 20


def test_a_small_look_does_not_shrink_a_large_window(session):
    chat(session, 60)
    large = session.window(200_000)
    assert session.window(2_000).folds
    assert session.window(200_000) == large


def test_a_call_comes_back_with_its_result(session):
    session.capture("user", "look around")
    work(session, 40)
    result = session.turns()[2]
    assert result.text not in contents(session.window(4_000))
    assert session.unfold(result.id).turns == [result]
    window = session.window(4_000)
    assert contents(window)[contents(window).index(result.text) - 1] == "Reading step 0."
    assert_valid(window)


def test_a_large_fold_shows_its_parts_and_they_cover_it(memory, session):
    session.capture("user", "look around")
    work(session, 120)
    handle = session.window(2_000).folds[0]
    opened = session.unfold(handle)
    assert not opened.turns
    assert all(part in opened.map for part in opened.folds)
    assert [turn for part in opened.folds for turn in memory.unfold(part)] == memory.unfold(handle)


def test_a_digest_says_what_was_asked_run_and_met(session):
    session.capture("user", "Fix the rounding of cart totals")
    session.capture("assistant", "", tool_calls=[{"id": "c", "name": "bash", "input": {"command": "pytest t/cart.py"}}])
    session.capture("tool", "x\n" * 900 + "ValueError: bad total", tool_call_id="c")
    session.capture("assistant", "Rounded half up.")
    session.capture("user", "next")
    digest = contents(session.fold(0))[0]
    for line in ("asked: Fix the rounding", "failed: `pytest t/cart.py` → ValueError: bad total", "Rounded half"):
        assert line in digest


def test_the_system_prompt_and_tools_are_counted(session):
    chat(session, 30)
    tools = [{"name": "t", "description": "d" * 4_000}]
    window = session.window(4_000, system="s" * 4_000, tools=tools)
    assert window.messages[0] == {"role": "system", "content": "s" * 4_000}
    assert 2_000 < window.tokens <= 4_000
    assert window.folds
    with pytest.raises(foldmem.BadInput, match="Raise the budget"):
        session.window(2_000, system="s" * 9_000)


def test_images_are_priced_as_images_and_stored_once(memory, session):
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA" * 100_000}}
    session.extend([{"role": "user", "content": [{"type": "text", "text": "see"}, image]}] * 2)
    assert session.window(32_000).tokens < 3_300
    assert memory.status().sizes["attachments"] == 300_000


def test_anthropic_messages_come_back_in_their_own_shape(session):
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PNG}}
    messages = [
        {"role": "user", "content": [{"type": "text", "text": "what is this?"}, image]},
        {
            "role": "assistant",
            "content": [
                {"type": "thinking", "thinking": "a picture", "signature": "sig"},
                {"type": "tool_use", "id": "t1", "name": "look", "input": {"zoom": 2}},
            ],
        },
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t1", "content": "no", "is_error": True}]},
    ]
    session.extend(messages)
    assert session.window(system="Be brief.").anthropic() == {"system": "Be brief.", "messages": messages}


def test_openai_messages_come_back_in_their_own_shape(session):
    call = {"id": "c1", "type": "function", "function": {"name": "ls", "arguments": '{"all":true}'}}
    image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PNG}"}}
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "list"}, image]},
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "content": "cart.py", "tool_call_id": "c1"},
    ]
    session.extend(messages)
    assert session.window().messages == messages


def test_the_map_and_pins_are_not_captured_again(memory, session):
    memory.pin("frozen")
    chat(session, 40)
    window = session.window(2_000)
    assert len(memory.start().extend(window.messages)) == window.turns


def test_a_fork_keeps_its_source_s_prompt_cache(session):
    chat(session, 41)
    before = session.window(3_000)
    fork = session.fork()
    fork.capture("assistant", "another way")
    assert extends(fork.window(3_000), before)


@pytest.mark.parametrize("budget", [1_999, 0, -1, 2_000.5, "2000"])
def test_a_budget_must_be_at_least_2000(session, budget):
    with pytest.raises(foldmem.BadInput, match="2,000"):
        session.window(budget)


def test_a_pin_past_the_limit_is_refused_when_it_is_made(memory):
    first = memory.pin("é" * 1_999)
    with pytest.raises(foldmem.BadInput, match="4,000 bytes"):
        memory.pin("abc")
    assert memory.pin(first.text) == first
    memory.unpin(first.id)
    assert [memory.pin("abc")] == memory.pins()


def test_every_id_in_a_brief_unfolds(cli, memory, session):
    session.capture("user", "Move the cart to the new service")
    session.checkpoint("halfway there")
    memory.master("A web shop.")
    memory.pin("auth is frozen")
    memory.error("no module named cart", session="work")
    task, note = memory.task("migrate " * 200), memory.note("CI moved")
    old = memory.remember("Orders live in MySQL", key="db").fact
    memory.remember("Orders live in PostgreSQL", key="db")
    shown = memory.brief().ids
    (fold,) = [each for each in shown if each.startswith("fold_")]
    assert memory.unfold(fold) == session.turns()
    ids = [*(each for each in shown if each != fold), note.id]
    assert len(ids) == 8
    assert [cli("unfold", each, "--json").json["turns"][0]["id"] for each in ids] == ids
    assert memory.peek(task.id).turns[0].text == task.text
    assert memory.peek(old).turns[0].text.startswith("[no longer holds]")
    assert "has no" in cli("unfold", "task_0123456789abcdef").err


def test_short_thinking_stays_with_its_calls_when_their_results_are_clipped(session):
    thought = {"type": "thinking", "thinking": "hm " * 100, "signature": "signed"}
    calls = [{"type": "tool_use", "id": f"c{n}", "name": "read", "input": {}} for n in range(16)]
    results = [{"type": "tool_result", "tool_use_id": call["id"], "content": "line " * 2_800} for call in calls]
    session.capture("user", "go")
    session.extend([{"role": "assistant", "content": [thought, *calls]}, {"role": "user", "content": results}])
    window = session.window(32_000)
    assert (window.tokens <= 32_000, window.anthropic()["messages"][1]["content"][0]) == (True, thought)
