import os
from pathlib import Path

import pytest
from host_files import Claude, Codex, Gemini, as_released, turns_in

from foldmem.readers.compressed import zstd
from foldmem.transfer import host_capture

NOTICE = "<persisted-output>\nOutput too large (43KB). Full output saved to: {}\n\nPreview:\n1\n</persisted-output>"


def texts():
    return [turn.text for turn in turns_in("shop") if turn.text]


def test_bad_files_in_a_host_s_history_are_named_and_stop_nothing(cli):
    good = Claude().user("walnut")
    bad = {"zeros": b"\0" * 500, "cut": b'{"type": "us', "log": b'{"event": "a"}\n', "plain": b'{"role": "user"}\n'}
    for name, content in bad.items():
        good.path.with_name(f"{name}.jsonl").write_bytes(content)
    for words in (["import"], ["install", "claude-code"]):
        ran = cli(*words)
        assert (ran.code, texts()) == (0, ["walnut"])
        assert all(f"{name}.jsonl: it " in ran.out for name in bad)


def test_one_bad_file_among_those_named_is_left_out_whole(cli, transcript):
    good = transcript({"role": "user", "text": "walnut"}, name="good.jsonl")
    bad = transcript({"role": "user", "text": "pecan"}, {"role": "bot"}, name="bad.jsonl")
    ran = cli("import", bad, good)
    assert (ran.code, "bad.jsonl, line 2" in ran.out, texts()) == (0, True, ["walnut"])
    assert cli("import", bad).code == 1


def test_a_transcript_that_gives_no_turn_is_refused_by_name(cli):
    chat = Claude()
    ran = cli("import", chat.append({"type": "turn.next", "sessionId": chat.session}).path)
    assert (ran.code, str(chat.path) in ran.err, "turn.next" in ran.err) == (1, True, True)


@pytest.mark.parametrize(
    "layout",
    ["{0}\0\0\0\n{1}\n", "{0}\0\0{1}\n", "{0}{1}\n", "{0}\n{cut}{1}\n", "{0}\n{cut}\0\0{1}\0\0", "\0\0{0}\n{1}\n{cut}"],
)
@pytest.mark.parametrize("cut_at", ['"message": ', '"content": "lo', '"lost"}'])
def test_a_file_that_a_crash_cut_or_padded_gives_up_its_whole_rows(cli, layout, cut_at):
    chat = Claude().user("one").user("two").user("lost")
    *whole, lost = chat.path.read_text().splitlines()
    chat.path.write_text(layout.format(*whole, cut=lost.partition(cut_at)[0] + cut_at))
    os.utime(chat.path, (0, 0))
    report = cli("import").out
    assert texts() == ["one", "two"]
    assert (f"(unparsable line): 1, in {chat.path}" in report) == ("cut" in layout)


def test_a_prompt_typed_in_mid_turn_is_kept_once_whichever_rows_record_it(cli):
    chat = Claude().queue("enqueue", content="first").queue("dequeue").user("first").call("t1", command="make")
    chat.queue("enqueue", content="taken back").queue("popAll")
    chat.queue("enqueue", content="only queued").queue("enqueue", content="also attached").hook("PreCompact")
    chat.result("t1", "built").queue("remove").queue("remove").hook("PreCompact")
    chat.append(
        {"type": "attachment", "uuid": "a" * 36, "attachment": {"type": "queued_command", "prompt": "also attached"}}
    )
    chat.reply("Done.").hook("Stop")
    assert texts() == ["first", "built", "only queued", "also attached", "Done."]
    assert cli("import", chat.path, "--namespace", "whole", "--json").json["turns"] == 6


def test_a_large_output_is_read_only_from_the_session_s_own_folder(cli, tmp_path):
    chat, other = Claude(), Claude()
    own, others = (each.path.with_suffix("") / "tool-results" for each in (chat, other))
    for folder, name in ((own, "own.txt"), (others, "private.txt")):
        folder.mkdir(parents=True)
        (folder / name).write_text(f"all of {name}")
    paths = ["C:\\moved\\tool-results\\own.txt", others / "private.txt", f"{own}/../../{other.session}"]
    if os.name != "nt":
        (own / "link.txt").symlink_to(others / "private.txt")
        paths.append(own / "link.txt")
    for path in paths:
        chat.run("make", NOTICE.format(path))
    chat.subagent("a1").run("make", NOTICE.format(own / "own.txt"))
    assert f"only a preview: {len(paths) - 1}" in cli("import").out
    assert [text for text in texts() if "all of" in text] == ["all of own.txt"] * 2


def test_gemini_s_large_output_is_read_too(cli):
    chat = Gemini()
    (path := chat.path.parents[1] / f"tool-outputs/session-{chat.session}/shell_1.txt").parent.mkdir(parents=True)
    path.write_text("all of it")
    notice = f"Output too large. Showing first 8,000 and last 32,000 characters. For full output see: {path}\nall"
    result = [{"functionResponse": {"response": {"output": notice}}}]
    chat.append(
        {"type": "gemini", "id": "m1", "content": "", "toolCalls": [{"id": "c", "name": "ls", "result": result}]}
    )
    cli("import")
    assert texts() == ["all of it"]


def test_a_rollout_that_is_compressed_later_adds_nothing_and_a_cut_one_gives_its_start(cli):
    chat = Codex().user("one")
    cli("import")
    start = chat.user("two").path.read_bytes()
    rest = chat.user("three").path.read_bytes()[len(start) :]
    chat.path.unlink()
    Path(f"{chat.path}.zst").write_bytes(zstd.compress(start) + zstd.compress(rest)[:20])
    assert "the rest of this compressed file cannot be read" in cli("import").out
    assert texts() == ["one", "two"]


@pytest.mark.parametrize(
    ("host", "usual", "other"),
    [
        (Claude, ".claude", ".config/claude"),
        (Claude, ".claude", "Library/Developer/Xcode/CodingAssistant/ClaudeAgentConfig"),
        (Codex, ".codex", "Library/Developer/Xcode/CodingAssistant/codex"),
        (Gemini, ".gemini", ".cache/.gemini"),
    ],
)
def test_history_in_a_host_s_other_places_is_found(cli, host, usual, other):
    host().user("walnut")
    os.renames(Path.home() / usual, Path.home() / other)
    cli("import")
    assert texts() == ["walnut"]


def test_an_import_writes_a_long_transcript_in_many_transactions(cli, monkeypatch):
    sizes = []
    append = host_capture.append
    monkeypatch.setattr(host_capture, "WRITE_CHARS", 10_000)
    monkeypatch.setattr(
        host_capture, "append", lambda *args, **more: sizes.append(len(args[2])) or append(*args, **more)
    )
    chat = Claude()
    for number in range(12):
        chat.user(str(number))
    cli("import")
    assert (sizes, texts()) == ([5, 5, 2], [str(number) for number in range(12)])


def usages():
    return [usage for turn in turns_in("shop") if (usage := (turn.message.meta or {}).get("usage"))]


def claude_usage(sent, output):
    written = {"cache_creation_input_tokens": 20, "cache_creation": {"ephemeral_1h_input_tokens": 20}}
    return {"input_tokens": sent, "cache_read_input_tokens": 70, "output_tokens": output} | written


@pytest.mark.parametrize("has_hook_between", [True, False])
def test_a_reply_of_several_turns_is_counted_once_with_its_last_counts(has_hook_between):
    chat = Claude().user("Go.").reply("Looking.", "m1", usage=claude_usage(10, 2))
    if has_hook_between:
        chat.hook("PreCompact")
    chat.call("t1", key="m1", usage=claude_usage(10, 5)).result("t1", "ok")
    chat.call("t2", key="m1", usage=claude_usage(10, 90)).result("t2", "ok")
    chat.reply("Done.", "m2", usage=claude_usage(10, 7)).hook("Stop")
    counts = {"input": 100, "cached": 70, "cache_write": 20, "cache_write_1h": 20}
    assert usages() == [counts | {"output": 90}, counts | {"output": 7}]


def test_a_reply_that_is_interrupted_before_its_first_word_is_counted_with_the_one_before():
    chat = Claude().user("Go.").reply("Done.", usage={"input_tokens": 10})
    chat.hook("Stop")
    chat.user("Again.").reply("\n\n", usage={"input_tokens": 20}).user("[Request interrupted by user]").hook("Stop")
    assert usages() == [
        {"input": 10, "cached": 0, "output": 0, "other_requests": [{"input": 20, "cached": 0, "output": 0}]}
    ]


def test_codex_s_late_counts_and_compactions_are_counted_and_its_repeats_are_not():
    chat = Codex().user("Go.").reply("Done.")
    chat.hook("Stop")
    chat.count(100, 110, output_tokens=10, reasoning_output_tokens=4).count(100, 110, output_tokens=10)
    chat.count(200, 320, output_tokens=10).row("compacted", message="")
    chat.user("Again.").count(200, 320, output_tokens=10).reply("Done.").count(50, 371, output_tokens=1).hook("Stop")
    compaction = {"input": 200, "cached": 0, "output": 10}
    first = {"input": 100, "cached": 0, "output": 10, "thinking": 4, "other_requests": [compaction]}
    assert usages() == [first, {"input": 50, "cached": 0, "output": 1}]


def test_gemini_s_thinking_counts_as_output(cli):
    reply = {"type": "gemini", "id": "m1", "content": "Done."}
    Gemini().append(reply).append(reply | {"tokens": {"input": 100, "output": 5, "thoughts": 30, "tool": 2}})
    cli("import")
    assert usages() == [{"input": 102, "cached": 0, "output": 35, "thinking": 30}]


@pytest.mark.sqlite
def test_an_import_reviews_what_an_older_reader_stored_once_and_doubles_nothing(cli, home):
    """The older reader is stood in for by files from which what it could not read is missing."""
    chat = Claude().user("Go.").reply("Looking.", "m1", usage={"input_tokens": 10})
    output = chat.path.with_suffix("") / "tool-results/t1.txt"
    chat.run("make", NOTICE.format(output)).run("make", NOTICE.format(output) + " walnut").reply("Done.")
    rollout = Codex().user("one").user("two").user("three")
    header, one, two, three = rollout.path.read_text().splitlines()
    rollout.path.write_text(f"{header}\n{one}\n{{\n{three}\n")
    cli("import")
    cli("erase", "--matching", "walnut", "--yes")
    as_released(home)

    output.parent.mkdir(parents=True)
    output.write_text("all of it")
    chat.path.write_text(chat.path.read_text().replace('"input_tokens": 10', '"input_tokens": 11'))
    rollout.path.write_text(f"{header}\n{one}\n{{{two}\n{three}\n")
    assert "of 2 stored turns" in cli("import").out
    assert sorted(texts()) == ["Done.", "Go.", "Looking.", "[erased]", "all of it", "one", "three", "two"]
    assert usages() == [{"input": 11, "cached": 0, "output": 0}]
    assert "all of it" in cli("search", "all of it").out
    assert cli("import").out == "Imported nothing new.\n"
