import json

import pytest

from foldmem.core.errors import BadInput
from foldmem.readers.registry import agent_reader

HEADER = {"sessionId": "s1", "projectHash": "ab", "startTime": "2026-03-01T10:00:00Z"}


def user(own, text, minute=1):
    return {"id": own, "timestamp": f"2026-03-01T10:{minute:02}:00Z", "type": "user", "content": [{"text": text}]}


def reply(own, text, *calls):
    return user(own, "") | {"type": "gemini", "content": text, "model": "pro", "toolCalls": list(calls)}


def call(own, output=None):
    result = [{"functionResponse": {"id": own, "response": {"output": output}}}] if output else None
    return {"id": own, "name": "ls", "args": {}, "status": "success" if output else "scheduled", "result": result}


def test_a_message_written_again_adds_only_what_is_new(reader):
    done = call("a", "<untrusted_context>\none\n</untrusted_context>\n\n<hook_context>MEM</hook_context>")
    rows = [
        HEADER,
        user("0", "<session_context>x</session_context>"),
        user("1", "<hook_context>M</hook_context>\n\nGo."),
    ]
    rows += [
        reply("2", "Looking."),
        reply("2", "Looking.", call("a"), call("b")),
        reply("2", "Looking.", done, call("b")),
    ]
    rows += [reply("2", "Looking.", done, call("b", "two")), user("3", "") | {"content": done["result"]}]
    messages = reader.messages([*rows, reply("4", "Do"), reply("4", "Done.")])
    assert [each.text or len(each.tool_calls) for each in messages] == ["Go.", "Looking.", 2, "one", "two", "Do", "ne."]


def test_rewinds_and_removals_lose_nothing(reader):
    rows = [
        HEADER,
        user("1", "One."),
        {"$rewindTo": "1"},
        {"$patch": {"removeIds": ["1"]}},
        user("2", "Two."),
        {"$new": 1},
    ]
    (batch,) = reader.batches(reader.write(rows))
    assert ([said.message.text for said in batch.messages], batch.unknown) == (["One.", "Two."], {"$new": 1})


@pytest.mark.parametrize("in_snapshot", [False, True])
def test_a_compaction_keeps_its_summary_and_drops_its_copies(reader, in_snapshot):
    added = [user("2", "<state_snapshot>So far.</state_snapshot>", 2), user("3", "Got it.", 2) | {"type": "gemini"}]
    added.append(user("4", "Go.", 2))
    rows = [{"$set": {"messages": added}}] * 2 if in_snapshot else [*added, {"$patch": {"removeIds": ["1"]}}]
    messages = reader.messages([HEADER, user("1", "Go."), *rows, user("5", "Go.", 2)])
    assert [(each.role, each.meta) for each in messages] == [
        ("user", None),
        ("assistant", {"compaction": True}),
        ("user", None),
    ]


def test_a_whole_file_document_is_read_as_it_grows_with_the_ids_of_the_newer_format(reader):
    first, last = (
        user("1", "See @a\n--- Content from referenced files ---\nx"),
        reply("2", "Looking.", call("a", "one")),
    )
    path, cursor, said = reader.folder / "session-1.json", None, []
    for messages in ([first], [first], [first, reply("2", "Looking.")], [first, last], [first, last]):
        path.write_text(json.dumps(HEADER | {"messages": messages}, indent=2))
        (batch,) = reader.batches(path, cursor)
        cursor, said = batch.cursor, said + batch.messages
    assert said == reader.said(path) == reader.said(reader.write([HEADER, first, last]))
    assert [each.message.text for each in said] == ["See @a", "Looking.", "", "one"]


def test_a_half_written_document_waits_and_is_an_error_once_the_host_has_stopped(reader):
    (path := reader.folder / "session-1.json").write_text(json.dumps(HEADER, indent=2)[:-1])
    assert list(agent_reader("gemini").batches(str(path))) == []
    with pytest.raises(BadInput, match=r"session-1\.json"):
        list(agent_reader("gemini").batches(str(path), ended=True))


def test_the_folder_comes_from_the_files_around_the_chat(reader):
    path = reader.write(
        [HEADER | {"sessionId": "s2", "kind": "subagent"}, user("1", "Do.")], "tmp/shop/chats/s1/s2.jsonl"
    )
    reader.write([{"projects": {"/home/dev/other": "other", "/home/dev/shop": "shop"}}], "projects.json")
    (batch,) = reader.batches(path)
    assert (batch.details[:4], batch.messages[0].message.meta) == (
        ("gemini", "s2", "s1", "/home/dev/shop"),
        {"generated": True},
    )
    (reader.folder / "tmp/shop/.project_root").write_text("/home/dev/moved\n")
    assert reader.batches(path)[0].details.folder == "/home/dev/moved"


def test_only_the_host_s_own_reports_lose_the_user_s_role(reader):
    texts = [
        "System: Ubuntu 24.04. Why does it crash?",
        "System: Potential loop detected. Details",
        "[System: You did]",
    ]
    messages = reader.messages([HEADER, *(user(str(n), text) for n, text in enumerate(texts))])
    assert [each.role for each in messages] == ["user", "system", "system"]
