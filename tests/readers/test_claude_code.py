import uuid

import pytest

from foldmem.core.turns import Attachment, Thinking
from foldmem.readers.base import SessionDetails

SESSION = "11111111-2222-4333-8444-555555555555"


def row(kind, message, **more):
    common = {"sessionId": SESSION, "cwd": "/home/dev/shop", "gitBranch": "main", "timestamp": "2026-03-01T10:00:00Z"}
    return common | {"type": kind, "uuid": str(uuid.uuid4()), "message": {"role": kind} | message} | more


def user(content, **more):
    return row("user", {"content": content}, **more)


def reply(block, key="m1", stop="end_turn", **more):
    block = {"type": "text", "text": block} if isinstance(block, str) else block
    usage = {"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": 5}
    return row(
        "assistant", {"id": key, "model": "opus", "content": [block], "stop_reason": stop, "usage": usage}, **more
    )


def call(name, stop="tool_use"):
    return reply({"type": "tool_use", "id": name, "name": "Bash", "input": {"command": name}}, stop=stop)


def result(name, text="ok", **more):
    return user([{"type": "tool_result", "tool_use_id": name, "content": text, **more}])


def test_rows_of_one_message_become_one_turn_ahead_of_its_results(reader):
    thought = reply({"type": "thinking", "thinking": "Hm.", "signature": "s"}, stop="tool_use")
    rows = [user("Café?"), thought, reply("Looking.", stop="tool_use"), first := call("a"), first, call("b")]
    rows += [result("a"), call("c"), result("b", is_error=True), result("c"), reply("Done.", "m2")]
    _, calling, *results, last = reader.messages(rows)
    assert (calling.text, calling.thinking) == ("Looking.", (Thinking("Hm.", "s"),))
    assert [each.id for each in calling.tool_calls] == ["a", "b", "c"]
    assert [(each.tool_call_id, each.is_error) for each in results] == [("a", False), ("b", True), ("c", False)]
    assert last.meta == {"model": "opus", "usage": {"input": 100, "cached": 90, "output": 5}}


def test_text_without_a_stop_reason_comes_out_at_once_and_calls_follow_together(reader):
    rows = [reply("Looking.", stop=None), call("a", None), call("b", None), result("a"), result("b")]
    messages = reader.messages([*rows, reply("Done.", "m2", None)])
    assert [(each.text, len(each.tool_calls)) for each in messages if each.role == "assistant"] == [
        ("Looking.", 0),
        ("", 2),
        ("Done.", 0),
    ]


def test_an_unanswered_call_waits_unless_the_session_has_ended(reader):
    path = reader.write(rows := [user("Go."), reply("Secret plan.", stop="tool_use"), call("a")])
    (waiting,) = reader.batches(path)
    assert len(waiting.messages) == 1
    assert "Secret" not in waiting.cursor
    (ended,) = reader.batches(path, waiting.cursor, ended=True)
    assert [said.message.text for said in ended.messages] == ["Secret plan."]
    reader.write([*rows, result("a")])
    assert [said.message.role for said in reader.said(path, ended.cursor)] == ["tool"]


@pytest.mark.parametrize(
    ("content", "kept"),
    [
        ("<command-name>/exit</command-name>\n<command-args></command-args>", []),
        ("<command-name>/fix</command-name>\n<command-args>the cart</command-args>", ["/fix the cart"]),
        ("<command-message>init</command-message>\n<command-name>/init</command-name>", ["/init"]),
        ("<local-command-stdout>Bye</local-command-stdout>", []),
        ("<bash-input>ls</bash-input>", ["!ls"]),
        ("[Request interrupted by user]", []),
        ("<system-reminder>x</system-reminder>\nWhy?\n<system-reminder>y</system-reminder>", ["Why?"]),
        ("Is <system-reminder>x</system-reminder> a tag?", ["Is <system-reminder>x</system-reminder> a tag?"]),
        ([{"type": "text", "text": "<ide_selection>x</ide_selection>"}, {"type": "text", "text": "Why?"}], ["Why?"]),
    ],
)
def test_only_what_the_person_typed_is_a_prompt(reader, content, kept):
    assert [each.text for each in reader.messages([user("Expanded.", isMeta=True), user(content)])] == kept


def test_queued_prompts_summaries_and_notifications_are_told_apart(reader):
    queued = user("") | {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Also this."}}
    hook = user("") | {"type": "attachment", "attachment": {"type": "hook_additional_context", "content": ["MEM"]}}
    rows = [{"type": "queue-operation", "sessionId": SESSION, "content": "Also this."}, queued, hook]
    rows += [user("So far.", isCompactSummary=True), user("<task-notification>done</task-notification>")]
    assert [(each.role, each.meta) for each in reader.messages(rows)] == [
        ("user", None),
        ("assistant", {"compaction": True}),
        ("system", {"generated": True}),
    ]


def test_a_broken_image_does_not_take_the_prompt_with_it(reader):
    images = [
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": d}} for d in ("aGk=", "?")
    ]
    (batch,) = reader.batches(reader.write([user([*images, {"type": "text", "text": "See."}])]))
    assert (batch.messages[0].message.text, batch.unknown) == ("See.", {"malformed block": 1})
    assert batch.messages[0].message.attachments == (Attachment("image/png", b"hi"),)


def test_a_result_loses_its_reminder_and_keeps_its_frames(reader):
    frame = "<foldmem-12ab x>\nrecalled\n</foldmem-12ab>"
    rows = [call("a"), result("a", f"{frame}\n\n<system-reminder>\nCareful.\n</system-reminder>\n")]
    assert reader.messages(rows)[1].text == frame


def test_a_fork_shares_ids_and_is_named_by_its_file(reader):
    rows, fork = [user("Go."), reply("Done.")], str(uuid.uuid4())
    first, second = (reader.said(reader.write(rows, f"{name}.jsonl")) for name in (SESSION, fork))
    assert [said.source_id for said in first] == [said.source_id for said in second]
    assert (first[0].session, second[0].session) == (SESSION, fork)


def test_interleaved_sidechains_are_chats_of_their_own(reader):
    one, two = (user(task, isSidechain=True, parentUuid=None) for task in ("One.", "Two."))
    rows = [{"type": "summary", "summary": "Cart", "leafUuid": "x"}, user("Go."), call("a"), one, two]
    rows += [reply(text, text, isSidechain=True, parentUuid=task["uuid"]) for text, task in (("1", one), ("2", two))]
    reader.messages(rows := [*rows, result("a")])
    *agents, main = reader.batches(reader.write(rows))
    assert [[said.message.text for said in agent.messages] for agent in agents] == [["One.", "1"], ["Two.", "2"]]
    assert {agent.details.parent for agent in agents} == {SESSION}
    assert agents[0].messages[0].message.meta == {"generated": True}
    assert main.details == SessionDetails(
        "claude-code", SESSION, None, "/home/dev/shop", "main", "opus", None, 105, "Cart"
    )
    assert len(reader.said(reader.write(rows), agents[-1].cursor)) == 7


def test_a_sub_agents_file_is_one_chat_and_a_warm_up_is_empty(reader):
    for task, turns in (("Review.", 2), ("Warmup", 0)):
        rows = [each | {"isSidechain": True, "agentId": "a1"} for each in (user(task), reply("Ready."))]
        (batch,) = reader.batches(reader.write(rows, "agent-a1.jsonl"))
        assert (batch.details.session, batch.details.parent, len(batch.messages)) == (
            f"{SESSION}/agent-a1",
            SESSION,
            turns,
        )


def test_the_rows_that_a_fold_writes_are_no_new_turns(reader):
    def typed(number, text, **more):
        return {"type": "user", "sessionId": "s", "uuid": f"{number:020}", "message": {"content": text}} | more

    rows = [typed(1, "Hi."), typed(2, "<foldmem-map>", rowSource="hook"), typed(3, "Hi.", copyOf=f"{1:020}")]
    assert [said.message.text for said in reader.said(reader.write(rows))] == ["Hi."]
