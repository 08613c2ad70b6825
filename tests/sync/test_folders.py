import gzip
import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest

import foldmem
from foldmem.api.base import confined
from foldmem.sync import exchange, folders


def bundles(folder):
    return sorted(folder.glob("*/*.bundle"), key=lambda path: path.name)


def unpacked(folder):
    return b"".join(gzip.decompress(path.read_bytes()) for path in bundles(folder))


def git(*words, cwd=None):
    command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *map(str, words)]
    return subprocess.run(command, cwd=cwd, check=True, capture_output=True, text=True).stdout


def test_only_what_is_new_is_sent_and_nothing_echoes(a, b, folder, meet):
    session = a.start(name="work")
    session.capture("user", "first words")
    a.remember("Deploys need the VPN")
    meet()
    assert [(report.sent, report.received) for report in meet()] == [({}, {})] * 4
    session.capture("user", "second words")
    assert [report.sent for report in meet()] == [{"turn": 1, "session": 1}, {}, {}, {}]
    assert len(bundles(folder)) == 2
    assert {path.suffix for path in folder.glob("*/*")} == {".bundle", ".json"}


@pytest.mark.parametrize("kept", [0, 10, 0.5, -1])
def test_a_truncated_bundle_changes_nothing_and_is_reported(a, b, folder, cli, tmp_path, kept):
    a.start(name="work").capture("user", "hello")
    a.sync(folder)
    (path,) = bundles(folder)
    whole = path.read_bytes()
    path.write_bytes(whole[: int(len(whole) * kept) if kept == 0.5 else kept])
    os.environ["FOLDMEM_URL"] = str(tmp_path / "b.db")
    ran = cli("sync", folder, "--namespace", "shop")
    assert ran.code == 1
    assert f"{path}: this bundle is cut short" in ran.err
    assert b.sessions() == []
    path.write_bytes(whole)
    assert b.sync(folder)[0].received["turn"] == 1


def test_a_bundle_with_a_bad_record_changes_nothing(a, b, folder):
    a.start(name="work").capture("user", "hello")
    a.sync(folder)
    (path,) = bundles(folder)
    path.write_bytes(gzip.compress(unpacked(folder) + b'{"type": "pin", "id": "pin_1"}\n'))
    assert "line 5" in b.sync(folder)[0].problems[0]
    assert b.sessions() == []


def test_a_bundle_waits_for_one_that_was_lost_until_its_writer_sends_again(a, b, folder):
    session = a.start(name="work")
    for text in ("one", "two"):
        session.capture("user", text)
        a.sync(folder)
    bundles(folder)[0].unlink()
    assert "has not come yet" in b.sync(folder)[0].problems[0]
    assert b.sessions() == []
    assert "sent again" in a.sync(folder)[0].notices[0]
    assert b.sync(folder)[0].problems == []
    assert [turn.text for turn in b.session("work").turns()] == ["one", "two"]


def test_an_interrupted_sync_goes_on_where_it_stopped(a, b, folder, monkeypatch):
    monkeypatch.setattr(exchange, "PAGE_CHARS", 500)
    a.start(name="work").extend([{"role": "user", "content": f"turn {n}"} for n in range(20)])

    def stop(done, _):
        if done > 8:
            raise KeyboardInterrupt

    for memory in (a, b):
        with pytest.raises(KeyboardInterrupt):
            memory.sync(folder, progress=stop)
        (report,) = memory.sync(folder)
        assert 0 < (report.sent | report.received)["turn"] < 20
    assert unpacked(folder).count(b'"role"') == 20
    assert b.session("work").turns() == a.session("work").turns()


def test_an_erasure_clears_our_own_bundles_and_the_other_store_s_file(a, b, folder, meet, tmp_path):
    secret = "zyxwvut"
    session = a.start(f"hide {secret}", name="work")
    session.capture("user", f"the word is {secret}")
    session.checkpoint(f"after {secret}")
    for write in (a.pin, a.note, a.task, a.remember):
        write(f"Keep {secret} safe")
    a.note("another")
    a.nap("0-1", f"about {secret}")
    meet()
    assert unpacked(folder).count(secret.encode()) == 9
    b.remember(f"Keep {secret} safe", by_person=True)
    meet()
    assert any(str(folder) in place for place in a.erase(matching=secret).copies)
    own = [path for path in bundles(folder) if path.parent == bundles(folder)[0].parent]
    assert not any(secret.encode() in gzip.decompress(path.read_bytes()) for path in own)
    meet()
    assert secret.encode() not in unpacked(folder) + b"".join(path.read_bytes() for path in tmp_path.glob("?.db*"))


def test_only_the_chosen_namespace_travels_unless_all_are_asked_for(a, b, machine, folder):
    a.note("about the shop")
    machine("a", "diary").note("private thoughts")
    a.sync(folder)
    assert b"private" not in unpacked(folder)
    a.sync(folder, all_namespaces=True)
    b.sync(folder)
    assert [each.name for each in b.namespaces()] == ["shop"]
    b.sync(folder, all_namespaces=True)
    assert machine("b", "diary").search("thoughts")


def test_one_repository_is_one_namespace_on_both_machines(machine, folder, tmp_path, monkeypatch):
    for name, remote in (("here", "shop"), ("there", "shop"), ("x/here", "blog")):
        git("init", tmp_path / name)
        git("remote", "add", "origin", f"git@example.com:acme/{remote}.git", cwd=tmp_path / name)
    monkeypatch.chdir(tmp_path / "here")
    (a := machine("a", None)).note("carts are priced in cents")
    a.sync(folder)
    assert str(tmp_path).encode() not in unpacked(folder)
    machine("c", "user").sync(folder, all_namespaces=True)
    monkeypatch.chdir(tmp_path / "there")
    assert machine("b", None).sync(folder)[0].received == {"note": 1}
    assert machine("c", None).search("cents")  # Cloned after the sync.
    monkeypatch.chdir(tmp_path / "x/here")
    assert machine("d", None).sync(folder)[0].received == {}


def test_a_copy_of_the_store_s_file_syncs_as_another_machine(a, machine, folder, tmp_path):
    a.pin("one")
    a.pin("two")
    a.gc()
    shutil.copy(tmp_path / "a.db", tmp_path / "copy.db")
    copy = machine("copy")
    for memory, text in ((a, "one"), (copy, "two")):
        memory.start(name=text).end()
        memory.unpin(text)
    for memory in (a, copy, a):
        memory.sync(folder)
    assert a.pins() == copy.pins() == []
    assert a.sessions() == copy.sessions()


def test_a_git_repository_carries_bundles_on_a_branch_of_their_own(a, b, tmp_path, monkeypatch):
    git("init", "--bare", remote := tmp_path / "memory.git")
    for memory, name in ((a, "a"), (b, "b"), (a, "a")):
        monkeypatch.setenv("FOLDMEM_HOME", str(tmp_path / name))
        memory.note(f"from {name}")
        memory.sync(remote)
    assert sorted(note.text for note in a.wake()) == sorted(note.text for note in b.wake()) == ["from a", "from b"]
    assert git("branch", cwd=remote).split() == ["foldmem"]
    assert any("git history" in place for place in a.erase("#0").copies)


def test_a_folder_that_has_gone_is_not_made_again(a, folder, cli):
    a.sync(folder)
    shutil.rmtree(folder)
    with pytest.raises(foldmem.NotFound, match="Mount its drive"):
        a.sync()
    a.drop_peer(folder)
    assert a.peers() == []


def test_a_shelf_s_description_may_be_saved_by_an_editor(a, b, folder):
    a.note("hello")
    a.sync(folder)
    (about,) = folder.glob(f"*/{folders.IDENTITY_FILE}")
    about.write_text(json.dumps(json.loads(about.read_text()), indent=2), "utf-8-sig", newline="\r\n")
    assert b.sync(folder)[0].received == {"note": 1}


def test_what_was_read_from_a_shelf_that_has_gone_is_sent_by_its_reader(a, b, machine, folder):
    a.start(name="work").capture("user", "one")
    a.sync(folder)
    b.sync(folder)
    shutil.rmtree(bundles(folder)[0].parent)
    b.session("work").capture("user", "two")
    b.sync(folder)
    assert machine("c").sync(folder)[0].received["turn"] == 2


def test_what_cannot_be_read_or_written_is_reported_and_the_rest_is_taken(a, b, folder, monkeypatch):
    a.note("from a")
    b.note("from b")
    a.sync(folder)
    (bundles(folder)[0].parent / "._x.bundle").write_bytes(b"Mac OS X")
    (bundles(folder)[0].parent / "odd.bundle").mkdir()
    with monkeypatch.context() as patch:
        patch.setattr(folders, "write_whole", mock.Mock(side_effect=OSError(30, "Read-only file system")))
        (report,) = b.sync(folder)
    assert report.received == {"note": 1}
    assert ["odd.bundle" in report.problems[0], "cannot write" in report.problems[1]] == [True] * len(report.problems)
    assert b.sync(folder)[0].sent == {"note": 1}


def test_one_peer_that_is_away_does_not_stop_the_others(a, tmp_path):
    a.sync(tmp_path / "drive")
    a.sync(tmp_path / "other")
    shutil.rmtree(tmp_path / "drive")
    a.note("hello")
    assert [(report.sent, len(report.problems)) for report in a.sync()] == [({}, 1), ({"note": 1}, 0)]


def test_syncs_at_once_send_each_thing_once(a, machine, folder, monkeypatch):
    monkeypatch.setattr(exchange, "PAGE_CHARS", 500)
    a.start(name="work").extend([{"role": "user", "content": f"turn {n}"} for n in range(20)])
    with ThreadPoolExecutor() as pool:
        reports = list(pool.map(lambda memory: memory.sync(folder)[0], [machine("a") for _ in range(3)]))
    assert [report.notices + report.problems for report in reports] == [[]] * 3
    assert unpacked(folder).count(b'"role"') == 20


def test_a_text_that_redaction_took_past_its_limit_travels(a, b, meet):
    assert len(a.master("x" * 15_950 + " postgresql://ana:hunter2@db " + "s3://ana:hunter2@db")) > 16_000
    assert [report.problems for report in meet()] == [[]] * 4
    assert b.master() == a.master() != ""


def test_a_name_that_fits_two_repositories_mixes_neither(machine, folder, tmp_path, monkeypatch):
    for owner in ("acme", "other"):
        git("init", clone := tmp_path / owner / "shop")
        git("remote", "add", "origin", f"git@example.com:{owner}/shop.git", cwd=clone)
        monkeypatch.chdir(clone)
        machine(owner, None).note(f"from {owner}")
        assert machine(owner, None).sync(folder)[0].received == {}
    with pytest.raises(foldmem.BadInput, match=r"could be any of .*acme/shop.*other/shop"):
        machine("c").sync(folder)
    machine("d", "user").sync(folder, all_namespaces=True)
    assert [len(machine("d", name).wake()) for name in ("shop", "shop-2")] == [1, 1]


def test_a_merged_namespace_goes_on_hearing_from_machines_that_know_its_old_name(a, machine, folder):
    old = machine("b", "old")
    old.note("before")
    for memory in (old, machine("a", "old")):
        memory.sync(folder)
    a.note("of the shop")
    a.merge("old")
    old.note("after")
    for memory in (old, a, old):
        memory.sync()
    for memory in (a, c := machine("c", "user")):
        memory.sync(folder, all_namespaces=True)
        assert [each.name for each in memory.namespaces()] == ["shop"]
    assert [len(memory.wake()) for memory in (a, old, confined(c, "shop"))] == [3] * 3


def test_a_newcomer_is_told_of_each_thing_once_and_of_no_settled_conflict(a, b, machine, meet, folder):
    a.start(name="work").capture("user", "one")
    a.remember("Orders are stored in MySQL", key="db"), b.remember("Orders are stored in PostgreSQL", key="db")
    (ticket,) = {each for report in meet() for each in report.conflicts}
    a.reject(ticket), a.session("work").capture("user", "two")
    meet()
    (report,) = machine("c").sync(folder)
    assert ([report.received[noun] for noun in ("session", "fact", "ticket")], report.conflicts) == ([1, 2, 3], [])


def test_a_namespace_that_a_folder_does_not_know_says_so_once(a, b, machine, folder):
    other = machine("c", "store")
    notices = [each.sync(folder)[0].notices for each in (a, b, other, other)]
    assert notices == [[], [], ['This namespace is new there, beside "shop". To get those too, add: --all'], []]


def test_a_file_is_no_peer(a, folder):
    folder.write_text("")
    with pytest.raises(foldmem.BadInput, match="is a file"):
        a.sync(folder)
