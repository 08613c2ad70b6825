import subprocess
import sys

import pytest

from foldmem.formats import front_matter

CLEAN = "---\nname: tidy\ntags: [a, b]\n---\nThe body.\n\n---\nMore.\n"


@pytest.mark.parametrize(
    "text", [CLEAN, "\ufeff" + CLEAN.replace("\n", "\r\n"), "\n" + CLEAN.replace("---", "--- ", 2)]
)
def test_a_byte_order_mark_crlf_and_stray_spaces_read_like_a_clean_file(text):
    assert front_matter.split(text) == ("name: tidy\ntags: [a, b]", "The body.\n\n---\nMore.\n")
    assert front_matter.read(text) == ({"name": "tidy", "tags": ["a", "b"]}, "The body.\n\n---\nMore.\n")


@pytest.mark.parametrize("text", ["", "Only a body.", "---\nname: never closed\n", "Text\n---\na: b\n---\n"])
def test_a_file_without_front_matter_is_all_body(text):
    assert front_matter.split(text) == (None, text)
    assert front_matter.read(text) == ({}, text)


def test_a_sentence_between_two_rules_stays_in_the_body():
    text = "---\nA sentence.\n---\nAnother."
    assert front_matter.read(text) == ({}, text)


def test_front_matter_may_end_the_file():
    assert front_matter.read("---\nname: tidy\n---") == ({"name": "tidy"}, "")


@pytest.mark.parametrize("value", ["Use when: it fails\n  or: hangs", "2026-13-45", "[" * 600], ids=len)
def test_fields_that_are_not_yaml_are_read_as_text(value):
    assert front_matter.parse(f"description: {value}\nname: tidy") == {"description": value, "name": "tidy"}


def test_splitting_does_not_load_yaml():
    code = "import sys; from foldmem.formats.front_matter import split; split(''); print('yaml' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
