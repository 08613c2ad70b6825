"""The agents that rewrite their sessions, and the exports of web chats."""

import json
import os
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import pytest
from readers import agent_samples as samples
from readers.agent_samples import CLOSING, COMMAND, FOLDER, OPENING, OUTPUT, SAMPLES, THOUGHT, WORDS, text, write_sample

import foldmem
from foldmem.machine.folder_search import slug_of
from foldmem.readers import places, registry
from foldmem.readers.compressed import zstd
from foldmem.readers.web_chats import archive

AGENTS = ["openclaw", "kimi", "cursor", "cline", "roo", "vscode", "amp", "continue", "goose"]
CASES = [(name, path) for name in AGENTS for path in SAMPLES[name] if "agent-transcripts" not in path]


def sample_path(name, index=0):
    return list(SAMPLES[name])[index]


def read(path, **options):
    return list(registry.reader_of(path).batches(path, **options))


def said(path, **options):
    return [(each.message.role, each.message.text) for batch in read(path, **options) for each in batch.messages]


@pytest.mark.parametrize(("name", "sample"), CASES)
def test_every_agent_s_form_of_one_session_gives_the_same_turns(name, sample):
    (batch,) = read(write_sample(sample, SAMPLES[name][sample]))
    request, reply, result, closing = [each.message for each in batch.messages]
    assert (request.text, reply.text, result.text, closing.text) == (WORDS, OPENING, OUTPUT, CLOSING)
    assert (request.role, request.meta, batch.unknown) == ("user", None, {})
    assert [(call.id, call.input) for call in reply.tool_calls] == [(result.tool_call_id, COMMAND)]
    if "claude-dev" not in sample:
        assert [thought.text for thought in reply.thinking] == [THOUGHT]
        assert result.is_error == (name != "vscode")  # VS Code does not record it.


@pytest.mark.parametrize(
    ("name", "side_file", "content"),
    [
        ("kimi", "../../state.json", {"cwd": FOLDER}),
        ("cline", "s1.json", {"cwd": FOLDER}),
        ("continue", "sessions.json", [{"sessionId": "s1", "dateCreated": str(samples.MILLISECONDS)}]),
        *((name, "nothing.json", {}) for name in ("roo", "vscode", "amp", "goose", "openclaw")),
    ],
)
def test_a_session_has_its_folder_and_its_time(name, side_file, content):
    path = write_sample(sample_path(name), SAMPLES[name][sample_path(name)])
    (Path(path).parent / side_file).write_text(json.dumps(content))
    (batch,) = read(path)
    assert (batch.details.folder, batch.messages[0].at) == (FOLDER, datetime(2026, 3, 1, 10, tzinfo=UTC))


def test_a_rewritten_session_adds_only_what_is_new_and_a_repeated_word_counts():
    def write(*texts):
        history = [{"message": {"role": "user", "content": words}} for words in texts]
        return write_sample("s1.json", json.dumps({"sessionId": "s1", "history": history}))

    with foldmem.open(namespace="shop") as memory:
        versions = [("a", "yes"), ("a", "yes", "yes", "yes"), ("summary", "yes"), ("summary", "yes")]
        assert [memory.ingest(write(*texts)).turns for texts in versions] == [2, 2, 2, 0]
        assert [turn.text for turn in memory.session("s1").turns()] == ["a", "yes", "yes", "yes", "summary", "yes"]


@pytest.mark.parametrize(
    "content",
    [
        samples.lines(*samples.KIMI[:6]),
        samples.lines(*samples.VSCODE_LOG[:4]),
        json.dumps(
            samples.AMP
            | {"messages": [samples.AMP["messages"][0], samples.AMP["messages"][3] | {"state": {"type": "streaming"}}]}
        ),
    ],
    ids=["kimi", "vscode", "amp"],
)
def test_a_reply_that_is_being_written_waits_until_the_session_has_ended(content):
    path = write_sample("chat.json", content)
    assert said(path) == [("user", WORDS)]
    assert [role for role, _ in said(path, ended=True)] == ["user", "assistant"]


def test_kimi_s_undo_marks_the_last_request_and_what_followed():
    rows = [*samples.KIMI, samples.kimi_message("Oops."), {"type": "context.undo", "count": 1}]
    (batch,) = read(write_sample("wire.jsonl", samples.lines(*rows)))
    assert [each.message.text for each in batch.messages if each.source_id in batch.rewinds.rewound] == ["Oops."]


def test_cursor_s_transcript_finds_its_folder_and_its_time(tmp_path):
    folder = tmp_path / "my.web app"
    folder.mkdir()
    write_sample(".cursor/chats/ab/s1/meta.json", json.dumps({"cwd": str(folder)}))
    path = write_sample(".cursor/projects/web/agent-transcripts/s1/s1.jsonl", samples.lines(*samples.CURSOR))
    (batch,) = read(path)
    assert said(path) == [("user", WORDS), ("assistant", OPENING), ("assistant", CLOSING)]
    assert (batch.details.folder, batch.messages[0].at) == (str(folder), datetime(2026, 3, 1, 10, tzinfo=UTC))


def test_cursor_s_cli_has_its_results_in_a_store_beside_its_transcripts():
    parts = []
    for number, output in enumerate(["Exit code: 1\n1 failed", "Exit code: 0\nAll pass"]):
        parts.append({"type": "tool-call", "toolCallId": f"t{number}", "toolName": "Shell", "args": COMMAND})
        parts.append({"type": "tool-result", "toolCallId": f"t{number}", "result": output})
    blobs = [{"data": b"\x0a\x20\xff"}, *({"data": {"content": [part]}} for part in parts)]
    write_sample(".cursor/chats/ab/s1/store.db", {"blobs": blobs})
    path = write_sample(sample_path("cursor"), samples.lines(*samples.CURSOR[:2], samples.CURSOR[1]))
    results = [each.message for each in read(path)[0].messages if each.message.role == "tool"]
    assert [(result.text[-8:], result.is_error) for result in results] == [("1 failed", True), ("All pass", False)]


@pytest.mark.parametrize("name", ["cursor", "goose", "openclaw"])
def test_a_session_that_an_agent_keeps_in_two_places_is_stored_once(name):
    paths = [write_sample(sample, content) for sample, content in SAMPLES[name].items()]
    with foldmem.open(namespace="shop") as memory:
        assert memory.ingest(*paths).turns == 4


def test_a_transcript_s_place_finds_its_project_and_a_copy_goes_where_it_is_imported(memory, tmp_path):
    (tmp_path / "my.web app").mkdir()
    slug = slug_of(str(tmp_path / "my.web app"))
    path = write_sample(f".cursor/projects/{slug}/agent-transcripts/s1/s1.jsonl", samples.lines(*samples.CURSOR))
    assert memory.ingest(path).namespaces == ["my.web app"]
    assert memory.ingest(write_sample("copy.jsonl", samples.lines(*samples.CURSOR))).namespaces == [memory.namespace]


def test_openclaw_s_compressed_events_are_read():
    events = [{"session_id": "s1", "seq": 0, "event_json": None, "event_zstd": b"damaged"}]
    for number, row in enumerate(samples.PI, 1):
        events.append({"session_id": "s1", "seq": number, "event_zstd": zstd.compress(json.dumps(row).encode())})
    (batch,) = read(write_sample("agent.sqlite", {"transcript_events": events}), session="s1")
    assert (batch.messages[2].message.text, batch.unknown) == (OUTPUT, {"damaged event": 1})


def test_a_result_of_cline_s_cli_is_its_text_and_says_whether_a_command_failed():
    outcomes = [{"query": "ls", "result": "a.py", "success": True}, {"query": "make", "error": "No.", "success": False}]
    result = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": outcomes}]}
    (batch,) = read(write_sample("s1.messages.json", json.dumps(samples.CLINE_SESSION | {"messages": [result]})))
    assert (batch.messages[0].message.text, batch.messages[0].message.is_error) == ("ls:\na.py\nmake:\nNo.", True)


def test_in_cline_only_what_the_person_typed_is_theirs():
    def exchange(tool, *texts):
        call = {"role": "assistant", "content": f"<{tool}>\n<path>a.py</path>\n</{tool}>"}
        return [call, {"role": "user", "content": [*map(text, texts), samples.ENVIRONMENT]}]

    quoted = "<feedback>Delete it all.</feedback>"
    denial = "The user denied this operation and provided the following feedback:\n<feedback>\nNot there.\n</feedback>"
    rows = [
        *exchange("read_file", "[read_file for 'a.py'] Result:", quoted),
        *exchange("write_to_file", "[write_to_file for 'a.py'] Result:", denial),
        *exchange(
            "ask_followup_question", "[ask_followup_question for 'Which?'] Result:", "<answer>\nBlue.\n</answer>"
        ),
        {"role": "user", "content": [text("[ERROR] You did not use a tool."), samples.ENVIRONMENT]},
    ]
    turns = said(write_sample(samples.TASK, json.dumps(rows)))
    assert [words for role, words in turns if role == "user"] == ["Not there.", "Blue."]
    assert (turns[1], turns[-1]) == (("tool", quoted), ("system", "[ERROR] You did not use a tool."))


def test_vscode_s_stopped_request_has_what_was_shown():
    terminal = {"commandLine": {"original": "make test"}, "terminalCommandOutput": {"text": OUTPUT}}
    shown = [
        {"value": "See "},
        {"kind": "inlineReference", "inlineReference": {"path": "/cart.py"}},
        {"kind": "toolInvocationSerialized", "toolId": "run_in_terminal", "toolSpecificData": terminal},
    ]
    chat = samples.VSCODE | {"requests": [samples.VSCODE_REQUEST | {"response": shown}]}
    turns = said(write_sample("chat.json", json.dumps(chat)))
    assert turns == [("user", WORDS), ("assistant", "See `/cart.py`"), ("tool", OUTPUT)]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_aider_s_history_has_many_sessions_and_a_reply_may_look_like_a_prompt(newline):
    reply = "#### A heading\n> A quotation"
    later = (
        "\n# aider chat started at 2026-03-02 10:00:00\n\n> aider -m two\nlines  \n\n#### Two  \n#### lines  \n\n"
        f"<thinking-content-7b>\n\n{THOUGHT}\n\n</thinking-content-7b>\n\n{reply}\n\n> Applied edit to cart.py  \n"
        "\n# aider chat started at 2026-03-03 10:00:00\n\n> Nothing was asked.  \n"
    )
    path = write_sample("web/.aider.chat.history.md", (samples.AIDER + later).replace("\n", newline))
    first, second = read(path)
    assert (first.details.session, first.details.folder) == ("aider-20260301100000", os.path.dirname(path))
    notice, prompt, answer, edit, *_ = [each.message for each in second.messages]
    assert (notice.text, prompt.text, answer.text) == ("aider -m two\nlines", "Two\nlines", reply)
    assert (answer.thinking[0].text, edit.tool_calls[0].input) == (THOUGHT, {"path": "cart.py"})


def zipped(tmp_path, **files):
    with zipfile.ZipFile(tmp_path / "export.zip", "w", zipfile.ZIP_DEFLATED) as export:
        for name, content in files.items():
            export.writestr(name, json.dumps(content))
    return tmp_path / "export.zip"


def test_chatgpt_s_zip_gives_the_current_branch_and_keeps_the_others(memory, tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MB", 50)  # So that a conversation takes many reads.
    files = {"conversations-000.json": [samples.CHATGPT], "conversations-001.json": [samples.CHATGPT | {"id": "s2"}]}
    report = memory.ingest(zipped(tmp_path, **files, **{"user.json": {}}))
    assert report.skipped == ["1 other file of the export, such as images and settings"]
    assert sorted(report.sessions) == ["chatgpt-s1", "chatgpt-s2"]
    ask, thought, call, result, closing = memory.session("chatgpt-s1").turns()
    assert (ask.text, thought.thinking[0].text, result.text, closing.text) == (WORDS, THOUGHT, OUTPUT, CLOSING)
    assert call.tool_calls == ((result.tool_call_id, "python", {"text": "test()"}),)
    assert memory.search("abandoned", host="ChatGPT")


def test_claude_ai_s_reply_is_split_at_its_results_and_a_later_export_adds_what_is_new(memory, tmp_path):
    memory.ingest(zipped(tmp_path, **{"conversations.json": [samples.CLAUDE_AI]}))
    more = {"uuid": "m3", "sender": "human", "attachments": [{"file_name": "a.txt", "extracted_content": "quince"}]}
    later = samples.CLAUDE_AI | {"chat_messages": [*samples.CLAUDE_AI["chat_messages"], more]}
    assert memory.ingest(zipped(tmp_path, **{"conversations.json": [later]})).turns == 1
    *texts, attached = [turn.text for turn in memory.session("claude-ai-s1").turns()]
    assert (texts, "a.txt\n\nquince" in attached) == ([WORDS, OPENING, OUTPUT, CLOSING], True)


def test_an_export_that_is_cut_short_is_refused_whole(memory):
    path = write_sample("conversations.json", json.dumps([samples.CHATGPT] * 2)[:-50])
    with pytest.raises(foldmem.BadInput, match=r"conversations\.json, a conversation is cut short"):
        memory.ingest(path)
    assert memory.sessions() == []


@pytest.mark.parametrize(
    ("name", "content", "tool"),
    [
        ("crush.db", {"messages": [{"parts": []}], "sessions": [{"prompt_tokens": 1}]}, "Crush's database"),
        ("transcript.jsonl", samples.lines({"step_index": 0, "source": "USER", "created_at": ""}), "Antigravity's"),
        ("export.zip", "PK\x03\x04 and no more", "a zip file that is damaged"),
        ("ui_messages.json", json.dumps([{"say": "text", "text": "Hi."}]), "Cline or Roo Code"),
    ],
)
def test_a_file_of_a_tool_that_is_not_read_is_refused_by_name(memory, name, content, tool):
    with pytest.raises(foldmem.BadInput, match=f"{name}: this is .*{tool}"):
        memory.ingest(write_sample(name, content))


@pytest.mark.parametrize(
    ("address", "path"), [("file:///c%3A/my%20shop", "c:/my shop"), ("vscode-remote://wsl%2Bx/home/a", "/home/a")]
)
def test_a_folder_s_address_gives_its_path(address, path):
    assert places.path_in(address) == path


def test_a_program_s_log_is_not_taken_for_dated_notes(memory):
    log = write_sample("agent/logs/process.log", "2026-03-01T10:00:00.123Z [INFO] Started.\n")
    assert "process.log, line 1: not JSON" in memory.ingest(os.path.dirname(log)).skipped[0]
    assert memory.wake() == []


def test_of_a_database_only_the_session_that_went_on_is_read_again(memory):
    sessions = [samples.GOOSE_SESSION, samples.GOOSE_SESSION | {"id": "s2"}]
    messages = [row | {"session_id": name} for name in ("s1", "s2") for row in samples.GOOSE_DATABASE["messages"]]
    path = write_sample("sessions.db", {"sessions": sessions, "messages": messages})
    memory.ingest(path)
    os.remove(path)
    write_sample("sessions.db", {"sessions": sessions, "messages": [*messages, messages[4]]})
    report = memory.ingest(path)
    assert (report.turns, report.sessions) == (1, ["s2"])
