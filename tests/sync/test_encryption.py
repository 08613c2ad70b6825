import shutil
import socket
import subprocess

import pytest

from foldmem import BadInput

KEY = "made up for a test, " * 2
OTHER_KEY = KEY.upper()


def files(folder):
    return {path: path.read_bytes() for path in folder.glob("*/*")}


def said(memory):
    return [hit.text for hit in memory.search("walnut")]


@pytest.fixture
def written(a, folder):
    """The one bundle that machine `a` has written, encrypted."""
    a.start(name="work").capture("user", "walnut ledger")
    a.sync(folder, key=KEY)
    [bundle] = folder.glob("*/*.bundle")
    return bundle


def test_machines_with_the_key_sync_and_remember_it(a, b, folder, written):
    b.sync(folder, key=f"{KEY}\n")
    b.start(name="more").capture("user", "walnut shelf")
    b.sync()
    a.sync(folder)
    assert sorted(said(a)) == sorted(said(b)) == ["walnut ledger", "walnut shelf"]
    for data in files(folder).values():
        assert data.startswith(b"foldmem encrypted")
        assert b"shop" not in data


@pytest.mark.parametrize(("key", "cause"), [(None, "is encrypted"), (OTHER_KEY, "wrong key"), ("short", "20 char")])
def test_without_the_right_key_nothing_is_read_written_or_remembered(b, folder, written, key, cause):
    b.note("private")
    before = files(folder)
    with pytest.raises(BadInput, match=cause):
        b.sync(folder, key=key)
    assert (files(folder), said(b), b.peers()) == (before, [], [])


@pytest.mark.parametrize(
    "change",
    [
        lambda data: data[:-1] + bytes([data[-1] ^ 1]),
        lambda data: data[:50] + bytes([data[50] ^ 1]) + data[51:],
        lambda data: data[:30],
        lambda data: data + b"\n",
    ],
)
def test_an_altered_bundle_is_refused(b, folder, written, change):
    written.write_bytes(change(written.read_bytes()))
    [report] = b.sync(folder, key=KEY)
    assert "has been altered" in report.problems[0]
    assert said(b) == []


def test_a_bundle_cannot_be_renamed(b, folder, written):
    written.rename(written.with_name("other.bundle"))
    assert "renamed" in b.sync(folder, key=KEY)[0].problems[0]


def test_files_that_are_not_encrypted_are_never_taken(a, b, folder, tmp_path, written):
    b.start(name="forged").capture("user", "walnut forgery")
    b.sync(tmp_path / "plain")
    shutil.copytree(tmp_path / "plain", folder, dirs_exist_ok=True)
    [plain_bundle] = (tmp_path / "plain").glob("*/*.bundle")
    shutil.copy(plain_bundle, written.parent)
    [report] = a.sync(folder)
    assert ["is not encrypted" in problem for problem in report.problems] == [True, True]
    assert said(a) == ["walnut ledger"]
    with pytest.raises(BadInput, match="holds memory that is not encrypted"):
        a.sync(tmp_path / "plain", key=KEY)


def test_another_namespace_does_not_write_in_the_clear(machine, folder, written):
    other = machine("a", "blog")
    other.note("private")
    other.sync(folder)
    assert all(data.startswith(b"foldmem encrypted") for data in files(folder).values())


def test_an_erasure_rewrites_an_encrypted_bundle(a, b, folder, written):
    before = written.read_bytes()
    a.erase(matching="walnut")
    assert written.read_bytes() != before
    assert b.sync(folder, key=KEY)[0].problems == []
    assert [turn.text for turn in b.session("work").turns()] == ["[erased]"]


def test_a_git_repository_is_encrypted_with_a_key_from_the_environment(b, cli, monkeypatch, tmp_path):
    remote = tmp_path / "memory.git"
    subprocess.run(["git", "init", "--quiet", "--bare", remote], check=True)
    monkeypatch.setenv("FOLDMEM_SYNC_KEY", KEY)
    cli("note", "walnut ledger", "--namespace", "shop")
    assert cli("sync", remote, "--namespace", "shop").code == 0
    with pytest.raises(BadInput, match="is encrypted"):
        b.sync(remote)
    b.sync(remote, key=KEY)
    assert said(b) == ["walnut ledger"]


def test_a_server_takes_no_key(a):
    with socket.create_server(("127.0.0.1", 0)) as server, pytest.raises(BadInput, match="Leave out the key"):
        a.sync(f"http://127.0.0.1:{server.getsockname()[1]}", key=KEY, token="t")
