import io
import json
from datetime import UTC, datetime

import pytest

import foldmem
from foldmem.conversation import validation
from foldmem.transfer import import_files

pytestmark = pytest.mark.contract

CLEAN = [
    {"session": "s1", "role": "user", "speaker": "Ana", "text": "héllo", "at": "2026-03-01T10:00:00Z"},
    {"session": "s1", "role": "assistant", "text": "", "tool_calls": [{"id": "c1", "name": "ls", "input": {}}]},
    {"session": "s1", "role": "tool", "text": "cart.py", "tool_call_id": "c1"},
]


def texts(memory, name=None):
    return [turn.text for turn in memory.session(name).turns()]


def exported(memory, **options):
    memory.export(buffer := io.StringIO(), **options)
    return buffer.getvalue()


def test_yes_said_twice_is_kept_twice_and_importing_again_adds_nothing(memory, transcript):
    yes = {"role": "user", "text": "yes"}
    assert memory.ingest(transcript(yes, yes))[:2] == (2, 0)
    assert memory.ingest(transcript(yes, yes))[:2] == (0, 2)
    assert memory.ingest(transcript(yes, yes, yes))[:2] == (1, 2)
    assert texts(memory, "chat") == ["yes"] * 3


def test_a_source_s_own_id_decides_what_is_new(memory, transcript):
    memory.ingest(transcript({"id": 1, "role": "user", "text": "first"}))
    memory.ingest(transcript({"id": "1", "role": "user", "text": "reworded"}, {"id": 2, "role": "user", "text": "b"}))
    assert texts(memory) == ["first", "b"]


@pytest.mark.parametrize("together", [False, True])
def test_another_conversation_with_the_same_ids_is_not_taken_for_known(memory, transcript, together):
    jan, feb = (
        transcript({"id": 1, "role": "user", "text": name}, name=f"{name}/chat.jsonl") for name in ("jan", "feb")
    )
    done = memory.ingest(jan, feb) if together else (memory.ingest(jan), memory.ingest(feb))[1]
    assert done.known == 0
    assert [reason[:54] for reason in done.skipped] == ["1 turn: session chat has other text under the same id."]
    assert memory.ingest(feb, session="feb").skipped == []
    assert (texts(memory, "chat"), texts(memory, "feb")) == (["jan"], ["feb"])


def test_an_edited_transcript_is_told_from_one_that_grew(memory, transcript):
    def ingest(*words):
        return memory.ingest(transcript(*({"role": "user", "text": word} for word in words)))

    ingest("one", "two")
    assert ingest("one", "two", "three").notices == []
    (notice,) = ingest("one", "twoo", "three").notices
    assert notice.startswith("Session chat went on differently after turn 1,")


def test_redacted_and_erased_turns_are_no_difference(memory, transcript):
    path = transcript(
        *({"id": n, "role": "user", "text": t} for n, t in enumerate(["key ghp_" + "a1B2" * 9, "private"]))
    )
    memory.ingest(path)
    memory.erase(matching="private")
    done = memory.ingest(path)
    assert (done.known, done.skipped, done.notices, "ghp_" in texts(memory)[0]) == (2, [], [], False)


def test_a_pruned_turn_is_a_tombstone_only_where_it_was_pruned(memory, transcript, tmp_path):
    original = transcript({"role": "user", "text": "old words", "at": "2020-01-01"}, {"role": "user", "text": "new"})
    memory.ingest(original)
    memory.export(tmp_path / "full")
    memory.prune(0)
    memory.export(tmp_path / "pruned")
    assert memory.ingest(original, tmp_path / "full").turns == 0
    for name, source in (("a", original), ("b", tmp_path / "full")):
        with foldmem.open(namespace=name) as other:
            other.ingest(tmp_path / "pruned")
            assert exported(other) == exported(memory)
            assert other.ingest(source)[:2] == (2, 0)
            assert (texts(other), other.search("words")[0].text) == (["old words", "new"], "old words")


def test_an_empty_namespace_never_replaces_a_backup(memory, session, cli, tmp_path):
    session.capture("user", "keep me")
    memory.export(backup := tmp_path / "backup.jsonl")
    ran = cli("export", "--namespace", "mistyped", "--output", backup)
    assert (ran.code, "mistyped is empty" in ran.err, "keep me" in backup.read_text()) == (1, True, True)


@pytest.mark.parametrize(
    "date", ["2026-03-21:", "21 March 2026", "Mar 21, 2026", "- 21.3.2026", "2026-03-21T10:00:00Z"]
)
def test_a_dated_note_reads_however_its_date_is_spelled(memory, tmp_path, date):
    (tmp_path / "notes.md").write_text(f"{date} called home\n")
    memory.ingest(tmp_path / "notes.md")
    assert [(str(note.at.date()), note.text) for note in memory.recall(".")] == [("2026-03-21", "called home")]


def test_a_file_as_people_save_it_reads_like_a_clean_one(memory, transcript, tmp_path):
    memory.ingest(transcript(*CLEAN))
    messy = "\r\n\r\n".join(json.dumps(line | {"role": line["role"].upper()}, ensure_ascii=False) for line in CLEAN)
    (tmp_path / "messy.txt").write_bytes(("\r\n" + messy.replace("00Z", "00")).encode("utf-8-sig"))
    assert memory.ingest(tmp_path / "messy.txt")[:2] == (0, 3)
    assert memory.session().turns()[0].at == datetime(2026, 3, 1, 10, tzinfo=UTC)


def test_nul_and_lone_surrogates_come_back_exactly(memory, transcript, tmp_path):
    text = "a\0b \ud83d c\u2028d\r\n"
    memory.ingest(transcript({"role": "user", "text": text}))
    memory.export(tmp_path / "out.jsonl")
    with foldmem.open(namespace="copy") as copy:
        copy.ingest(tmp_path / "out.jsonl")
        assert texts(copy) == [text]
        assert json.dumps(copy.session().window().messages, ensure_ascii=False).encode()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"role": "bot", "text": "x"}', '"role" is "bot". Use user, assistant, system or tool.'),
        (b'{"role": "user"}', '"text" is missing'),
        (b'{"role": "user", "text": 5}', '"text" is 5'),
        (b'{"role": "user", "text": "x", "at": "soon"}', "not a time"),
        (b'{"role": "user", "text": "x", "priority": -1}', "priority"),
        (b'{"role": "user", "text": "other", "id": "a"}', "belongs to an earlier turn"),
        (b'{"role": "user", "text": "caf\xe9"}', "not UTF-8"),
        (b'{"role": "user", "te', "not valid JSON"),
        (b"[1]", "must be a JSON object"),
        pytest.param(b"[" * 100_000, "nested too deeply", id="deep"),
        pytest.param(b'{"role": "user", "text": "x", "m": ' + b"[" * 200 + b"]" * 200 + b"}", "nested", id="nested"),
    ],
)
def test_bad_input_names_the_file_and_line_and_changes_nothing(memory, tmp_path, monkeypatch, line, cause):
    monkeypatch.setattr(import_files, "BATCH_BYTES", 1)
    (tmp_path / "bad.jsonl").write_bytes(b'{"role": "user", "text": "fine", "id": "a"}\n\n' + line + b"\n")
    with pytest.raises(foldmem.BadInput, match=r"bad\.jsonl, line 3: ") as raised:
        memory.ingest(tmp_path / "bad.jsonl")
    assert cause in str(raised.value)
    assert memory.namespaces() == []


def test_a_turn_past_the_limit_is_refused(session):
    with pytest.raises(foldmem.BadInput, match="limit of 64 MB"):
        session.capture("user", "x" * (validation.TURN_BYTES + 1))
    assert session.turns() == []


def test_an_interrupted_import_can_be_run_again(memory, transcript, monkeypatch):
    def interrupt(done, total):
        raise KeyboardInterrupt

    monkeypatch.setattr(import_files, "BATCH_BYTES", 5_000)
    path = transcript(*({"role": "user", "text": f"turn {n}"} for n in range(50)))
    with pytest.raises(KeyboardInterrupt):
        memory.ingest(path, progress=interrupt)
    assert 0 < len(texts(memory)) < 50
    memory.ingest(path)
    assert texts(memory) == [f"turn {n}" for n in range(50)]


@pytest.mark.parametrize("wrap", [list, lambda messages: {"model": "m", "messages": messages}])
@pytest.mark.parametrize("indent", [None, 2])
def test_message_arrays_are_recognised_by_content(memory, tmp_path, wrap, indent):
    messages = [
        {"role": "assistant", "content": [{"type": "tool_use", "id": "t", "name": "ls", "input": {}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": "a.py"}, "thanks"]},
        {
            "role": "assistant",
            "content": None,
            "tool_calls": [{"id": "c", "function": {"name": "x", "arguments": "{"}}],
        },
    ]
    (tmp_path / "talk.data").write_text(json.dumps(wrap(messages), indent=indent))
    memory.ingest(tmp_path / "talk.data")
    turns = memory.session("talk").turns()
    assert [turn.role for turn in turns] == ["assistant", "tool", "user", "assistant"]
    assert turns[3].tool_calls[0].input == "{"


def test_a_folder_s_other_files_are_skipped_and_reported(memory, transcript):
    folder = transcript(*CLEAN, name="chats/a.jsonl").parent
    (folder / "README.md").write_text("# Chats\n")
    done = memory.ingest(folder)
    assert (done.turns, len(done.skipped)) == (3, 1)


def test_an_export_imports_whole(memory, session, transcript, tmp_path):
    image = {"media_type": "image/png", "data": "AAEC"}
    memory.ingest(transcript(*CLEAN, {"role": "user", "text": "see", "attachments": [image], "mood": "ok"}))
    session.capture("assistant", "one", priority=3)
    session.checkpoint("half way")
    session.capture("user", "rewound past")
    session.fork("fork").capture("user", "forked")
    session.rewind(-1)
    session.end()
    memory.pin("kept")
    memory.unpin(memory.pin("dropped").id)
    memory.erase(matching="cart.py")
    memory.export(tmp_path / "all.jsonl")
    with foldmem.open(tmp_path / "second.db") as copy:
        for _ in range(2):
            copy.ingest(tmp_path / "all.jsonl")
            assert exported(copy) == exported(memory)


def test_a_later_export_moves_a_session_on_or_branches_it(memory, session, tmp_path):
    with foldmem.open(namespace="copy") as copy:
        for text in ("one", "two", "three"):
            session.capture("user", text)
            memory.export(tmp_path / "out.jsonl", session="work")
            if text == "three":
                copy.session("work").capture("user", "elsewhere")
            copy.ingest(tmp_path / "out.jsonl")
        paths = sorted(texts(copy, info.name) for info in copy.sessions())
    assert paths == [["one", "two", "elsewhere"], ["one", "two", "three"]]


def test_a_cut_export_is_refused(memory, session, tmp_path):
    session.extend([{"role": "user", "content": "one"}, {"role": "user", "content": "two"}])
    (tmp_path / "cut.jsonl").write_text("".join(exported(memory).splitlines(keepends=True)[:-1]))
    with foldmem.open(namespace="copy") as copy, pytest.raises(foldmem.BadInput, match="stops before the end"):
        copy.ingest(tmp_path / "cut.jsonl")


def test_markdown_keeps_text_as_text(memory, session):
    session.capture("user", "```\n# not a heading\n```", speaker="<b>Ana")
    page = exported(memory, format="markdown")
    assert "````text\n```\n# not a heading\n```\n````" in page
    assert r"\<b\>Ana" in page
