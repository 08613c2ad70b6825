import json

import pytest

from foldmem.readers.base import SessionDetails


def row(kind, **payload):
    return {"timestamp": "2026-03-01T10:00:00Z", "type": kind, "payload": payload}


def item(kind, **fields):
    return row("response_item", type=kind, **fields)


def event(kind, **fields):
    return row("event_msg", type=kind, **fields)


def message(role, text, **more):
    return item("message", role=role, content=[{"type": "input_text", "text": text}], **more)


def call(name):
    return item("function_call", name="shell", call_id=name, arguments='{"cmd": "ls"}')


def output(name, text="ok"):
    return item("function_call_output", call_id=name, output=text)


HEADER = row("session_meta", id="s1", cwd="/home/dev/shop", git={"branch": "main"})
AS_ITEM, AS_EVENT = message("user", "yes"), event("user_message", message="yes")
AS_NEW_EVENT = event("item_completed", item={"type": "UserMessage", "content": [{"type": "text", "text": "yes"}]})


@pytest.mark.parametrize(
    "rows", [[AS_ITEM], [AS_EVENT], [AS_ITEM, AS_EVENT], [AS_EVENT, AS_ITEM], [AS_ITEM, AS_NEW_EVENT]]
)
def test_a_prompt_counts_once_however_it_is_recorded(reader, rows):
    boilerplate = [message("user", "<environment_context>x</environment_context>"), message("developer", "MEM")]
    messages = reader.messages([HEADER, *boilerplate, *rows, *rows, message("assistant", "Fine."), *rows])
    assert [each.text for each in messages] == ["yes", "yes", "Fine.", "yes"]


def test_reasoning_commentary_and_parallel_calls_are_one_turn(reader):
    usage = {"last_token_usage": {"input_tokens": 100, "output_tokens": 5}, "model_context_window": 900}
    rows = [HEADER, row("turn_context", model="gpt"), item("reasoning", summary=[{"text": "Hm."}])]
    rows += [
        message("assistant", "Looking.", phase="commentary"),
        call("a"),
        call("b"),
        event("token_count", info=usage),
    ]
    rows += [output("a", "Exit code: 2\nWall time: 1 seconds\nOutput:\nno"), output("b"), message("assistant", "Done.")]
    calling, failed, passed, last = reader.messages(rows)
    assert (calling.text, calling.thinking[0].text, len(calling.tool_calls)) == ("Looking.", "Hm.", 2)
    assert calling.meta == {"model": "gpt", "usage": {"input": 100, "cached": 0, "output": 5}}
    assert (failed.text, failed.is_error, passed.is_error, last.text) == (
        "Exit code: 2\nOutput:\nno",
        True,
        False,
        "Done.",
    )
    assert reader.batches(reader.write(rows))[0].details == SessionDetails(
        "codex",
        "s1",
        None,
        "/home/dev/shop",
        "main",
        "gpt",
        900,
        105,
        None,
    )


@pytest.mark.parametrize(
    ("script", "tools"),
    [("tools.exec_command()", ["exec_command"]), ("tools.a(); tools.b()", ["exec", "exec_command"])],
)
def test_a_script_gives_way_to_its_steps_if_they_are_all_known(reader, script, tools):
    step = {"type": "CommandExecution", "id": "e1", "command": ["bash", "-lc", "ls"], "status": "completed"}
    rows = [HEADER, item("custom_tool_call", name="exec", call_id="a", input=script)]
    rows += [
        event("item_completed", item=step | {"aggregated_output": "cart.py"}),
        output("a", "Script completed\nOutput:"),
    ]
    calling, *results = reader.messages(rows)
    assert [each.name for each in calling.tool_calls] == tools
    assert (calling.tool_calls[-1].input, results[0].text, len(results)) == ({"cmd": "ls"}, "cart.py", len(tools))


def test_a_rollout_without_envelopes_is_read(reader):
    context = message("user", "<environment_context>\n<cwd>/home/dev/shop</cwd>\n</environment_context>")
    failure = output("a", json.dumps({"output": "no", "metadata": {"exit_code": 1}}))
    rows = [{"id": "s0", "timestamp": "2025-08-01T10:00:00Z", "instructions": None}, {"record_type": "state"}]
    rows += [each["payload"] for each in (context, AS_ITEM, call("a"), failure, message("assistant", "Done."))]
    assert [(each.text, each.is_error) for each in reader.messages(rows)][::2] == [("yes", False), ("no", True)]
    (batch,) = reader.batches(reader.write(rows))
    assert (batch.details.session, batch.details.folder, batch.unknown) == ("s0", "/home/dev/shop", {})
    assert {said.at.year for said in batch.messages} == {2025}


def test_a_summary_is_kept_once_and_the_history_beside_it_is_not(reader):
    compacted = row("compacted", message="Another language model started:\nSo far.", replacement_history=[AS_ITEM])
    flagged = message("assistant", "So far.") | {"metadata": {"compaction_output": True}}
    messages = reader.messages([HEADER, flagged, compacted, compacted])
    assert [(each.role, each.text, each.meta) for each in messages] == [
        ("assistant", "So far.", {"compaction": True})
    ] * 2


def test_a_fork_shares_ids_with_its_origin_and_a_stranger_does_not(reader):
    def ids(*headers):
        return [(said.session, said.source_id) for said in reader.said(reader.write([*headers, AS_ITEM]))]

    other = row("session_meta", id="s2")
    assert ids(other, HEADER) == [("s2", ids(HEADER)[0][1])]
    assert ids(other)[0][1] != ids(HEADER)[0][1]


def test_a_sub_agent_has_its_own_name_and_none_of_its_parents_words(reader):
    header = row("session_meta", id="s2", session_id="s1", parent_thread_id="s1", subagent_history_start_ordinal=2)
    (batch,) = reader.batches(reader.write([header, AS_ITEM | {"ordinal": 1}, message("user", "Do.") | {"ordinal": 2}]))
    assert (batch.details.session, batch.details.parent) == ("s2", "s1")
    assert [(said.message.text, said.message.meta) for said in batch.messages] == [("Do.", {"generated": True})]
