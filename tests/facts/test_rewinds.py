"""Turns that a host rewound are marked, and support no fact."""

import json
import os

import pytest

from foldmem.store import rewound

CLAIM = "The export goes to the oak bucket"


def block(claim, **more):
    return f"<memory_update>{json.dumps({'content': claim, **more})}</memory_update>"


def marked(memory):
    with memory._namespace.read():
        ids = rewound.ids(memory._namespace)
    turns = {turn.id: turn for info in memory.sessions() for turn in memory.session(info.name).turns()}
    return [turn.text for turn in turns.values() if turn.id in ids]


def believed(memory):
    return [fact.text for fact in memory.facts()]


def write(path, rows):
    with path.open("a") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return path


@pytest.mark.contract
@pytest.mark.parametrize("is_captured_first", [False, True])
def test_a_rewound_turn_is_marked_and_supports_no_fact(shop, chat, is_captured_first):
    start = chat.say("Set up the export.")
    chat.say(f"{CLAIM}.", block(CLAIM))
    if is_captured_first:
        shop.ingest(chat.path)
        assert believed(shop) == [CLAIM]
    chat.say("Add tests first.", parent=start)
    shop.ingest(chat.path)
    assert marked(shop) == [f"{CLAIM}.", block(CLAIM)]
    assert believed(shop) == []
    assert shop.remember(CLAIM, session="chat").trust == "inferred"


def test_rewinding_the_first_request_counts_and_clearing_the_context_does_not(shop, chat):
    chat.say("One.", "1")
    chat.say("Two.", "2", parent=None)
    chat.say("Implement the following plan: three.", "3", parent=None)
    shop.ingest(chat.path)
    assert marked(shop) == ["One.", "1"]
    chat.say("Four.", "4", parent=None)
    shop.ingest(chat.path)
    assert marked(shop) == ["One.", "1", "Implement the following plan: three.", "3"]


def test_rows_out_of_order_or_without_parents_are_no_rewind(shop, chat):
    chat.row("user", "One.", parent=None)
    chat.row("user", "Two.", parent=None)
    reply = chat.row("assistant", "Looking.")
    chat.call("Bash", "ok")
    chat.say("Three.", parent=reply)
    shop.ingest(chat.path)
    assert marked(shop) == []


def test_going_back_to_a_rewound_branch_moves_the_marks(shop, chat):
    start = chat.say("One.", "1")
    first_try = chat.say("Two.", "2")
    chat.say("Three.", "3", parent=start)
    shop.ingest(chat.path)
    chat.say("Four.", "4", parent=first_try)
    shop.ingest(chat.path)
    assert marked(shop) == ["Three.", "3"]


def test_a_rewind_in_a_fork_leaves_its_source_alone(shop, chat, tmp_path):
    start = chat.say("One.", "1")
    chat.say("Two.", "2")
    shop.ingest(chat.path)
    chat.say("Three.", "3", parent=start)
    shop.ingest(chat.path.rename(tmp_path / "11111111-2222-4333-8444-555555555555.jsonl"))
    assert marked(shop) == []


def test_a_rewind_that_an_older_version_read_past_is_marked_by_the_next_import(shop, chat):
    start = chat.say("One.", "1")
    chat.say("Two.", "2")
    chat.say("Three.", "3", parent=start)
    os.utime(chat.path, (0, 0))
    shop.ingest(chat.path)
    with shop._namespace.write():
        shop._namespace.db.run("DELETE FROM operations WHERE kind = 'rewound'")
        shop._namespace.db.run("""UPDATE sources SET cursor = replace(cursor, '"rewinds":true,', '')""")
    assert shop.ingest(chat.path).turns == 0
    assert marked(shop) == ["Two.", "2"]


def test_the_fact_that_a_rewound_turn_replaced_comes_back(shop, chat):
    start = chat.say("The export goes to the elm bucket.", block("The export goes to the elm bucket", key="bucket"))
    chat.say(f"{CLAIM}.", block(CLAIM, key="bucket"))
    shop.ingest(chat.path)
    chat.say("Add tests first.", parent=start)
    shop.ingest(chat.path)
    assert believed(shop) == ["The export goes to the elm bucket"]
    chat.say("Start again.", parent=None)
    shop.ingest(chat.path)
    assert believed(shop) == []


@pytest.mark.parametrize("how", ["said before", "stated by a person"])
def test_a_fact_with_other_support_outlives_a_rewind(shop, chat, how):
    start = chat.say(f"{CLAIM}.", block(CLAIM)) if how == "said before" else chat.say("Start.")
    chat.say(f"{CLAIM}.", block(CLAIM))
    shop.ingest(chat.path)
    if how == "stated by a person":
        shop.remember(CLAIM, by_person=True, session="chat")
    chat.say("Add tests first.", parent=start)
    shop.ingest(chat.path)
    assert believed(shop) == [CLAIM]


def test_a_rewound_rule_stops_waiting_until_it_is_said_again(shop, chat):
    start = chat.say("Start.")
    chat.say("Never deploy on a Friday.")
    shop.ingest(chat.path)
    chat.say("Go on.", parent=start)
    shop.ingest(chat.path)
    assert shop.tickets(waiting=True) == []
    chat.say("Never deploy on a Friday.")
    shop.ingest(chat.path)
    assert len(shop.tickets(waiting=True)) == 1


def test_a_rewind_after_a_sync_reaches_the_other_machine(shop, elsewhere, chat, tmp_path):
    (folder := tmp_path / "shared").mkdir()
    start = chat.say("Start.")
    chat.say(f"{CLAIM}.", block(CLAIM))
    shop.ingest(chat.path)
    for memory in (shop, elsewhere):
        memory.sync(folder)
    assert elsewhere.remember(CLAIM, session="chat", scope="user_identity").trust == "verified"
    chat.say("Add tests first.", parent=start)
    shop.ingest(chat.path)
    for memory in (shop, elsewhere):
        memory.sync(folder)
    assert (marked(elsewhere), believed(elsewhere)) == (marked(shop), [])


def codex(role, text):
    return {"type": "response_item", "payload": {"type": "message", "role": role, "content": text}}


def gemini(kind, text):
    return {"id": text, "timestamp": "2026-03-01T10:00:00Z", "type": kind, "content": text}


@pytest.mark.parametrize("is_captured_first", [False, True])
@pytest.mark.parametrize(
    ("header", "said", "reply_role", "rewind"),
    [
        (
            {"type": "session_meta", "payload": {"id": "s"}},
            codex,
            "assistant",
            {"type": "event_msg", "payload": {"type": "thread_rolled_back", "num_turns": 2}},
        ),
        ({"sessionId": "s", "projectHash": "p"}, gemini, "gemini", {"$rewindTo": "Two."}),
    ],
    ids=["codex", "gemini"],
)
def test_a_row_that_records_a_rewind_marks_its_turns(
    shop, tmp_path, header, said, reply_role, rewind, is_captured_first
):
    rows = [header]
    for prompt, reply in (("One.", "1"), ("Two.", "2"), ("Three.", "3")):
        rows += [said("user", prompt), said(reply_role, reply)]
    path = write(tmp_path / "chat.jsonl", rows)
    if is_captured_first:
        shop.ingest(path)
    shop.ingest(write(path, [rewind, said("user", "Four.")]))
    assert marked(shop) == ["Two.", "2", "Three.", "3"]


def test_messages_that_leave_an_old_gemini_chat_are_marked(shop, tmp_path):
    for texts in (["One.", "Two."], ["One.", "Three."]):
        chat = {"sessionId": "s", "projectHash": "p", "messages": [gemini("user", text) for text in texts]}
        (path := tmp_path / "chat.json").write_text(json.dumps(chat, indent=1))
        shop.ingest(path)
    assert marked(shop) == ["Two."]


def test_opencodes_undo_marks_its_redo_restores_and_its_deletion_marks_for_good(shop, tmp_path):
    def after(texts, undone=None):
        messages = [{"info": {"id": text, "role": "user"}, "parts": [{"type": "text", "text": text}]} for text in texts]
        info = {"id": "ses_1", "revert": undone and {"messageID": undone}}
        (path := tmp_path / "export.json").write_text(json.dumps({"info": info, "messages": messages}))
        shop.ingest(path)
        return marked(shop)

    assert after(["One.", "Two."]) == []
    assert after(["One.", "Two."], undone="Two.") == ["Two."]
    assert after(["One.", "Two."]) == []
    assert after(["One.", "Three."]) == ["Two."]
    assert after(["Four."]) == ["One.", "Two.", "Three."]


def test_the_copy_of_the_conversation_for_codexs_reviewer_is_not_the_users(shop, tmp_path):
    header = {"id": "review", "parent_thread_id": "s", "source": {"subagent": {"other": "guardian"}}}
    rows = [{"type": "session_meta", "payload": header}, codex("user", "[1] user: Never deploy on a Friday.")]
    shop.ingest(write(tmp_path / "chat.jsonl", rows))
    assert (shop.search("Friday", role="user"), shop.tickets()) == ([], [])
