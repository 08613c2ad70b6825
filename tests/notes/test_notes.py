import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

import foldmem
from foldmem.core.cover import cover
from foldmem.core.notes import block_due_after, halves
from foldmem.notes.grep import required_words

pytestmark = pytest.mark.contract


@pytest.fixture
def dated(memory, tmp_path):
    def fill(count, text="note number {}"):
        path = tmp_path / "notes.txt"
        path.write_text("".join(f"2026-03-01 {text.format(n)}\n" for n in range(count)))
        memory.ingest(path)

    return fill


def numbers(out):
    return [n for a, b in re.findall(r"(?m)^#(\d+)(?:-(\d+))? ", out) for n in range(int(a), int(b or a) + 1)]


def naive_cover(count, most):
    """Start from the fewest aligned blocks, and keep halving the one that is largest for its age."""
    blocks = []
    while (start := blocks[-1].stop if blocks else 0) < count:
        blocks.append(range(start, start + 2 ** ((count - start).bit_length() - 1)))
    while len(blocks) < min(most, count):
        at = max(range(len(blocks)), key=lambda i: ((len(blocks[i]) - 1) / (count - blocks[i].start), i))
        blocks[at : at + 1] = halves(blocks[at])
    return blocks


@pytest.mark.parametrize("most", [12, 96])
@pytest.mark.sqlite
def test_the_cover_agrees_with_a_naive_one_at_every_size(most):
    assert [count for count in range(3_000) if cover(count, most) != naive_cover(count, most)] == []


def test_each_block_is_due_once_and_after_its_halves():
    due = [block for number in range(4_000) if (block := block_due_after(number))]
    turn = {block: index for index, block in enumerate(due)}
    assert len(turn) == len(due)
    assert all(range(start, start + size) in turn for size in (2, 4, 64, 1024) for start in range(0, 2_048, size))
    assert all(turn[half] < turn[block] for block in due if len(block) > 2 for half in halves(block))


def test_note_nap_zoom_forget(cli):
    assert cli("note", "first").out == "Saved as #0.\n"
    assert 'foldmem nap 0-1 "SUMMARY"' in cli("note", "second").out
    assert "#0 of 20" in cli("note", "first").out
    cli("nap", "0-1", "the first two")
    cli("note", "third"), cli("note", "fourth"), cli("nap", "2-3", "the next two")
    assert "#0-1 the first two\n#2-3 the next two" in cli("note", "fifth").out
    cli("nap", "0-3", "all four")
    assert "#0-3 all four\n#4 20" in cli("wake", "--lines", 2).out
    assert numbers(cli("zoom", "0-3").out) == [0, 1, 2, 3]
    assert cli("forget", "2-3", "--json").json == {"forgotten": 2}
    assert "#0-3 [extract]" in cli("wake", "--lines", 2).out
    assert cli("nap", "--json").json["merge"]["block"] == "2-3"
    assert len(cli("wake", "--json").json) == 5


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["note", "é" * 141], "282 bytes"),
        (["note", "a\n#7 forged"], "one line"),
        (["note", " "], "one line"),
        (["nap", "1-2", "x"], "not a block of the tree"),
        (["zoom", "0-7"], "no note #7"),
        (["zoom", "3-1"], "not a block"),
        (["recall", "("], "not a regular expression"),
        (["recall", "(a{1000}){1000}"], "too large"),
    ],
)
def test_bad_input_names_its_cause(cli, dated, words, cause):
    dated(4)
    assert cause in cli(*words).err


def test_a_backlog_is_never_asked_for(memory, dated):
    dated(1_024)
    asked = [merge.block for n in range(8) if (merge := memory.note(f"new {n}").merge)]
    assert asked == ["1024-1025", "1026-1027", "1028-1029", "1030-1031"]


@pytest.mark.parametrize("drop", [lambda memory: memory.forget("2-3"), lambda memory: memory.erase("#2")])
def test_the_next_merges_rebuild_what_was_dropped_and_skip_no_other_block(memory, dated, drop):
    dated(16)
    memory.nap_with(lambda task, text: "old")
    drop(memory)
    asked = []
    for number in range(40):
        if merge := memory.note(f"new {number}").merge:
            asked.append(merge.block)
            memory.nap(merge.block, "new")
    assert asked[:5] == ["2-3", "0-3", "0-7", "0-15", "16-17"]
    assert len(asked) == len(set(asked))
    assert str(memory.wake(3)[0]) == "#0-31 new"


def test_a_model_can_write_the_summaries(memory, dated):
    dated(8)
    assert len(memory.nap_with(lambda task, text: f"{text.count('#')} halves\n")) == 7
    assert str(memory.wake(1)[0]) == "#0-7 2 halves"


@pytest.mark.parametrize("lines", [1, 3, 96, 500])
def test_pages_cover_every_note_once_while_others_write(cli, memory, dated, lines):
    dated(777, "{} " + "long " * 50)
    out = page = cli("wake", "--lines", lines).out
    while "Next: foldmem" in page:
        memory.note(f"meanwhile {len(out)}")
        page = cli(*page.rpartition("Next: foldmem")[2].split()).out
        assert len(page.encode()) < 20_000
        out += page
    assert numbers(out) == list(range(777))
    assert out.count("\n#") == lines


def test_recall_keeps_the_newest_and_cannot_hang(memory, dated):
    dated(200)
    assert [note.number for note in memory.recall(r"NUMBER \d*7$", limit=3)] == [177, 187, 197]
    memory.note("a" * 200 + "!")
    with pytest.raises(foldmem.BadInput, match="too long"):
        memory.recall(r"^(a|aa|a?a)+(a+)*\1\2$")


@given(
    st.lists(st.sampled_from([*"abc|()?*+.[]^\\", "{0,2}", "(?:", "ab"]), max_size=8).map("".join),
    st.text("abc|(", max_size=5),
)
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_the_short_cut_of_recall_passes_over_no_match(pattern, text):
    try:
        matches = re.search(pattern, text)
    except re.error:
        return
    words = required_words(pattern)
    assert not matches or not words or any(word in text for word in words)


def test_parallel_notes_get_distinct_numbers():
    def note(n):
        return subprocess.run([sys.executable, "-m", "foldmem", "note", f"n{n}"], capture_output=True, text=True).stdout

    with ThreadPoolExecutor(12) as pool:
        assert {out.splitlines()[0] for out in pool.map(note, range(24))} == {f"Saved as #{n}." for n in range(24)}


def test_a_read_only_agent_reads_and_cannot_write(cli, monkeypatch):
    cli("note", "kept"), cli("capture", "hello there")
    monkeypatch.setenv("FOLDMEM_READ_ONLY", "1")
    for words in (["note", "x"], ["remember", "x"], ["pin", "x"], ["capture", "x"], ["erase", "--matching=kept", "-y"]):
        assert "read-only" in cli(*words).err
    assert all(cli(*words).code == 0 for words in (["wake"], ["brief"], ["window"], ["unfold", "hello"]))


@pytest.mark.sqlite
def test_an_erased_note_keeps_its_number_and_takes_its_summaries(memory, dated, home):
    dated(4, "zyxwvut{}x")
    memory.nap("0-1", "about zyxwvut1x"), memory.nap("2-3", "the rest"), memory.nap("0-3", "zyxwvut1x and the rest")
    memory.erase(matching="zyxwvut1x about"), memory.erase(memory.recall("1x")[0].id)
    dated(4, "zyxwvut{}x")
    assert [line.text for line in memory.wake()] == ["zyxwvut0x", "[erased]", "zyxwvut2x", "zyxwvut3x"]
    assert memory.zoom("0-3")[1].text == "the rest"
    assert not any(b"zyxwvut1x" in file.read_bytes() for file in home.iterdir())
