"""What is particular to the agents that append a row for each event: Qwen Code, Copilot CLI and Pi."""

import pytest
from readers.agent_samples import (
    CLOSING,
    COPILOT,
    DROID,
    OPENING,
    OUTPUT,
    PI,
    QWEN,
    QWEN_CALL,
    THOUGHT,
    WORDS,
    event,
    pi_entry,
    qwen_row,
)


def rewound_texts(reader, rows):
    (batch,) = reader.batches(reader.write(rows))
    return [said.message.text for said in batch.messages if said.source_id in batch.rewinds.rewound]


@pytest.mark.parametrize("rows", [QWEN, COPILOT, PI, DROID], ids=["qwen", "copilot", "pi", "droid"])
def test_a_log_that_arrives_in_pieces_gives_the_same_session(reader, rows):
    request, reply, result, closing = reader.messages(rows)
    assert (request.text, reply.text, result.text, closing.text) == (WORDS, OPENING, OUTPUT, CLOSING)
    assert (reply.thinking[0].text, result.tool_call_id, result.is_error) == (THOUGHT, reply.tool_calls[0].id, True)


def test_qwen_s_own_prompts_and_summary_are_not_the_person_s(reader):
    history = [{"parts": [{"text": "So far."}]}, {"parts": [{"text": "Got it."}]}]
    rows = [
        qwen_row(
            1, "user", {"text": "Also: hurry"}, subtype="mid_turn_user_message", systemPayload={"displayText": "hurry"}
        ),
        qwen_row(2, "user", {"text": "A task ended."}, subtype="notification"),
        qwen_row(3, "system", subtype="chat_compression", systemPayload={"compressedHistory": history}),
    ]
    assert [(message.role, message.text, message.meta) for message in reader.messages(rows)] == [
        ("user", "hurry", None),
        ("system", "A task ended.", {"generated": True}),
        ("assistant", "So far.", {"compaction": True}),
    ]


def test_qwen_s_sub_agent_has_a_session_of_its_own_and_its_calls_are_one_reply(reader):
    second_call = {"functionCall": {"id": "c2", "name": "glob"}}
    results = [{"functionResponse": {"id": call, "response": {"output": "Fine."}}} for call in ("c1", "c2")]
    rows = [
        qwen_row(1, "user", {"text": "Count."}, agentId="a1"),
        qwen_row(2, "assistant", QWEN_CALL),
        qwen_row(3, "assistant", second_call),
        qwen_row(4, "tool_result", results[0]),
        qwen_row(5, "tool_result", results[1]),
    ]
    task, reply, *answers = reader.messages(rows)
    assert task.meta == {"generated": True}
    assert [call.id for call in reply.tool_calls] == [answer.tool_call_id for answer in answers] == ["c1", "c2"]
    details = reader.batches(reader.write(rows))[0].details
    assert (details.session, details.parent) == ("s1/agent-a1", "s1")


def test_qwen_s_rewind_takes_back_the_request_after_its_parent(reader):
    rewind = qwen_row(7, "system", subtype="rewind", parentUuid="u5")
    assert rewound_texts(reader, [*QWEN, qwen_row(6, "user", {"text": "Oops."}), rewind]) == ["Oops."]


def test_copilot_s_sub_agent_has_a_session_of_its_own_and_its_own_usage(reader):
    rows = [
        COPILOT[0],
        event(2, "session.usage_record", usage={"inputTokens": 900, "cacheReadTokens": 300, "outputTokens": 9}),
        event(3, "user.message", content="Count.") | {"agentId": "a1"},
        event(4, "assistant.message", content="Three.", outputTokens=2) | {"agentId": "a1"},
        event(5, "assistant.message", content="It is three."),
    ]
    subagent, main = reader.batches(reader.write(rows))
    assert (subagent.details.session, subagent.details.parent) == ("s1/agent-a1", "s1")
    assert [said.message.text for said in subagent.messages] == ["Count.", "Three."]
    assert subagent.messages[1].message.meta["usage"]["output"] == 2
    assert (main.messages[0].message.meta["usage"]["cached"], main.details.used_tokens) == (300, 909)


def test_copilot_s_command_that_no_reply_made_is_still_a_call(reader):
    call, result = reader.messages([COPILOT[0], event(9, "tool.user_requested", **COPILOT[3]["data"]), *COPILOT[3:5]])
    assert (call.tool_calls[0].name, result.text) == ("bash", OUTPUT)


def test_copilot_s_rewind_takes_back_the_event_that_it_names(reader):
    rows = [*COPILOT, event(7, "user.message", content="Oops."), event(8, "session.snapshot_rewind", upToEventId="e7")]
    assert rewound_texts(reader, rows) == ["Oops."]


def test_pi_s_abandoned_branch_is_kept_and_marked(reader):
    branches = [
        pi_entry(8, {"role": "user", "content": "Oops."}, "e3"),
        pi_entry(9, {"role": "user", "content": "No."}, "e3"),
    ]
    assert rewound_texts(reader, PI + branches) == ["Oops."]


def test_pi_s_fork_has_the_ids_of_what_it_copied_and_a_repeated_word_is_said_twice(reader):
    again = [pi_entry(number, {"role": "user", "content": "yes"}, f"e{number - 1}") for number in (4, 5)]
    original = [said.source_id for said in reader.said(reader.write(PI))]
    fork = [said.source_id for said in reader.said(reader.write([PI[0] | {"id": "s2"}, *PI[1:], *again]))]
    assert (fork[:4], len(set(fork))) == (original, 6)


def test_what_an_extension_puts_before_pi_s_model_is_left_out_and_an_unknown_entry_is_counted(reader):
    rows = [PI[0], {"type": "custom_message", "content": "MEM"}, {"type": "hologram"}, PI[1]]
    (batch,) = reader.batches(reader.write(rows))
    assert ([said.message.text for said in batch.messages], batch.unknown) == ([WORDS], {"hologram": 1})


@pytest.mark.parametrize("status", [0, 2])
def test_an_older_copilot_gives_a_command_s_status_only_in_its_output(reader, status):
    output = {"content": f"Done.\n<exited with exit code {status}>"}
    (result,) = reader.messages([COPILOT[0], event(2, "tool.execution_complete", success=True, result=output)])
    assert result.is_error == bool(status)
