"""The two promises of a release. Nothing in this folder that a release recorded may change or go."""

import gzip
import io
import json
import os
import shutil
from pathlib import Path

import pytest
from released.answers import answers, shapes
from released.surface import surface

import foldmem
from foldmem.store.schema import MIGRATIONS

HERE = Path(__file__).parent
FORMATS = [f"format-{number}" for number in range(1, len(MIGRATIONS) + 1)]
# These arguments were required and are now optional, which breaks no caller. That they are taken is recorded apart.
NO_LONGER_REQUIRED = {"GET /v1/search query", "tool search(query)"}


def unpacked(name, folder):
    (path := folder / "released.db").write_bytes(gzip.decompress((HERE / name / "memory.db.gz").read_bytes()))
    return path


def holds(new, old):
    if isinstance(old, dict):
        return isinstance(new, dict) and all(key in new and holds(new[key], old[key]) for key in old)
    if isinstance(old, list):
        return isinstance(new, list) and len(new) == len(old) and all(map(holds, new, old))
    return new == old


def missing_from(memory, name):
    """The records of that release's export that an export of this memory lacks."""
    memory.export(text := io.StringIO())
    new = [json.loads(line) for line in text.getvalue().split("\n")[1:-1]]
    old = [json.loads(line) for line in (HERE / name / "export.jsonl").read_bytes().splitlines()[1:]]
    return [each for each in old if not any(holds(other, each) for other in new)]


def test_nothing_public_has_gone(cli, tmp_path):
    os.environ |= {"FOLDMEM_URL": str(unpacked(FORMATS[-1], tmp_path)), "FOLDMEM_NAMESPACE": "shop"}
    recorded = set((HERE / "surface.txt").read_text().splitlines())
    present = {*surface(), *shapes(lambda *words: cli(*words, "--json").json)}
    assert sorted(recorded - present) == sorted(NO_LONGER_REQUIRED)
    assert sorted(present - recorded) == [], "These are public for good once released. If that is meant, run record.py."


@pytest.mark.parametrize("name", FORMATS)
def test_a_released_store_opens_whole(name, tmp_path, cli):
    expected = json.loads((HERE / name / "answers.json").read_text())
    with foldmem.open(path := unpacked(name, tmp_path), "shop") as memory:
        for _ in ("as it was stored", "with its indexes rebuilt"):
            found = answers(memory)
            assert missing_from(memory, name) == []
            assert [key for key in expected if not holds(found[key], expected[key])] == []
            work = memory.session("work")
            assert all(memory.unfold(handle) for handle in work.window(2_000).folds)
            memory.repair()
            expected["injections"] = []  # They are a cache.
        assert work.capture("user", "and on").number == len(expected["turns"]["work"]) + 1
    os.environ["FOLDMEM_URL"] = str(path)
    assert [token["name"] for token in cli("token", "list", "--all", "--json").json] == ["ci"]


@pytest.mark.contract
@pytest.mark.parametrize("name", FORMATS)
def test_a_released_export_and_its_bundles_are_taken_whole(name, tmp_path):
    with foldmem.open(namespace="imported") as memory:
        memory.ingest(HERE / name / "export.jsonl")
        assert missing_from(memory, name) == []
    with foldmem.open(namespace="shop") as memory:
        assert memory.sync(shutil.copytree(HERE / name / "shared", tmp_path / "shared"))[0].problems == []
        assert missing_from(memory, name) == []
