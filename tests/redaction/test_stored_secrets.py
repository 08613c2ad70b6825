"""Redacting what a store already holds, and erasing the names of tools and models."""

import gzip

import pytest

import foldmem

BODY = "Zq7Lm2Xw9Rt4Kp8Vn3Bc6Hd1Jf5Gs0YaQe2Ux7Wi"
SETTING = f"SECRET_KEY_BASE={BODY}"


def on_disk(*folders):
    """Return all that is in these folders' files, unpacked and in lower case."""
    paths = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    contents = [gzip.decompress(path.read_bytes()) if path.suffix == ".bundle" else path.read_bytes() for path in paths]
    return b"".join(contents).lower()


@pytest.fixture
def source(monkeypatch, transcript, tmp_path):
    """The transcript of a store that has one secret in every kind of record, in two namespaces."""
    call = {"id": "c", "name": "bash", "input": {"command": f"{SETTING} make deploy"}}
    path = transcript(
        {"role": "user", "text": f"deploy the walnut with {SETTING}"},
        {"role": "assistant", "text": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "text": "done"},
    )
    monkeypatch.setenv("FOLDMEM_REDACT", "off")
    with foldmem.open(namespace="shop") as memory:
        memory.ingest(path)
        session = memory.start(f"rotate {BODY[:20]}…", name="live")
        session.capture("user", "go on")
        session.checkpoint(SETTING)
        memory.pin(f"Deploys use {SETTING}")
        memory.note(f"The pecan base is {BODY}")
        memory.remember(f"Deploys need {BODY}")
        session.window(budget=2_000)
        memory.sync(tmp_path / "shared")
    with foldmem.open(namespace="blog") as memory:
        memory.note(SETTING)
    monkeypatch.delenv("FOLDMEM_REDACT")
    return path


def test_a_dry_run_names_what_holds_a_secret_and_never_shows_it(cli, home, source):
    ran = cli("erase", "--secrets", "--dry-run")
    assert "Would redact secrets in 2 turns" in ran.out
    assert str(source) in ran.out
    assert BODY[:10] not in ran.out
    assert BODY.lower().encode() in on_disk(home)


def test_a_secret_leaves_the_store_and_its_bundles_and_no_id_moves(cli, home, source, tmp_path):
    original = source.read_bytes()
    with foldmem.open(namespace="shop") as memory:
        before = [turn.id for info in memory.sessions() for turn in memory.session(info.name).turns()]
    assert cli("erase", "--secrets", "--yes").code == 0

    assert BODY[:10].lower().encode() not in on_disk(home, tmp_path / "shared")
    assert source.read_bytes() == original
    with foldmem.open(namespace="shop") as memory:
        assert not memory.ingest(source).skipped
        assert [turn.id for info in memory.sessions() for turn in memory.session(info.name).turns()] == before
        assert memory.search("walnut")[0].text == "deploy the walnut with SECRET_KEY_BASE=[redacted:api_key]"
        assert memory.search("pecan")[0].text == "The pecan base is [redacted:api_key]"
        assert memory.repair().problems == []
    assert "Found no secret in the store." in cli("erase", "--secrets", "--yes").out


def test_a_namespace_can_be_redacted_alone(source):
    with foldmem.open(namespace="blog") as memory:
        assert memory.erase_secrets().others == ["note #0"]
        assert len(memory.erase_secrets(all_namespaces=True, dry_run=True).turns) == 2


@pytest.mark.parametrize("is_pruned", [False, True])
def test_erasure_reaches_the_names_of_tools_and_models(home, tmp_path, is_pruned):
    peer_home = tmp_path / "peer"
    peer_home.mkdir()
    with foldmem.open(namespace="shop") as memory, foldmem.open(peer_home / "memory.db", "shop") as peer:
        session = memory.start(name="work", model="ft:walnut-corp")
        session.capture("user", "look it up")
        session.capture("assistant", "", tool_calls=[{"id": "c", "name": "mcp__walnut__find", "input": {}}])
        session.capture("tool", "found", tool_call_id="c")
        for each in (memory, peer):
            each.sync(tmp_path / "shared")
        if is_pruned:
            memory.prune(0)
        removed = memory.erase(matching="walnut")
        assert (len(removed.turns), removed.others) == (1, ["the model of work"])
        for each in (memory, peer, memory):
            assert each.sync(tmp_path / "shared")[0].problems == []
        assert b"walnut" not in on_disk(home, peer_home, tmp_path / "shared")


def test_an_older_copy_does_not_bring_an_erased_model_back_and_an_import_does_not_erase_one(tmp_path):
    with foldmem.open(namespace="shop") as memory, foldmem.open(tmp_path / "peer.db", "shop") as peer:
        memory.start(name="work", model="ft:walnut-corp").capture("user", "hello")
        memory.export(tmp_path / "before.jsonl")
        memory.erase(matching="walnut")
        memory.export(tmp_path / "after.jsonl")
        for each in (memory, peer):
            each.ingest(tmp_path / "before.jsonl")
        peer.ingest(tmp_path / "after.jsonl")
        assert [each.sessions()[0].model for each in (memory, peer)] == [None, "ft:walnut-corp"]


def test_forget_has_a_dry_run_and_does_not_ask(cli):
    for text in ("first", "second"):
        cli("note", text)
    cli("nap", "0-1", "both")
    assert cli("forget", "0-1", "--dry-run").out == "Would forget 1 summary.\n"
    assert cli("forget", "0-1").out.startswith("Forgot 1 summary")
