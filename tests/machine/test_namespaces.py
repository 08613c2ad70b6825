import re
import subprocess
from pathlib import Path

import pytest

import foldmem
from foldmem.machine.pause import is_excluded
from foldmem.machine.repository import project_at


def git(folder, *words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.test"]
    subprocess.run(["git", *identity, "-C", folder, *words], check=True, capture_output=True)


@pytest.fixture
def repo(tmp_path):
    (tmp_path / "cart" / "src").mkdir(parents=True)
    git(tmp_path / "cart", "init", "-b", "trunk")
    git(tmp_path / "cart", "commit", "--allow-empty", "-m", "first")
    return tmp_path / "cart"


@pytest.fixture
def namespace_at(monkeypatch):
    def visit(folder):
        monkeypatch.chdir(folder)
        with foldmem.open() as memory:
            memory.start()
            return memory.namespace

    return visit


def test_subfolders_worktrees_clones_and_renames_share_a_namespace(repo, tmp_path, namespace_at):
    git(repo, "worktree", "add", tmp_path / "tree")
    git(tmp_path, "clone", repo, "clone")
    assert [namespace_at(path) for path in (repo / "src", repo, tmp_path / "tree", tmp_path / "clone")] == ["cart"] * 4
    assert namespace_at(repo.rename(tmp_path / "renamed")) == "cart"


def test_a_new_project_at_an_old_path_has_a_memory_of_its_own(repo, tmp_path, namespace_at):
    assert namespace_at(repo) == namespace_at(repo.rename(tmp_path / "moved")) == "cart"
    with foldmem.open() as memory:
        assert (
            memory._namespace.other(project_at(str(repo))).name == "cart"
        )  # As for a transcript from before the move.
    git(tmp_path, "init", "cart")
    git(repo, "commit", "--allow-empty", "-m", "another")
    assert (namespace_at(repo), namespace_at(tmp_path / "moved")) == ("cart-2", "cart")


def test_a_worktree_is_excluded_with_its_repository(repo, tmp_path):
    git(repo, "worktree", "add", tmp_path / "tree")
    assert [is_excluded(str(tmp_path / name), [str(repo)]) for name in ("tree", "cart-2")] == [True, False]


def test_a_remote_is_one_alias_however_it_is_spelled_and_holds_no_password(repo, tmp_path, namespace_at, home):
    git(repo, "remote", "add", "origin", "https://me:hunter2@example.test/Team/cart.git")
    git(tmp_path, "init", "other")
    git(tmp_path / "other", "remote", "add", "origin", "git@example.test:team/cart")
    assert namespace_at(repo) == namespace_at(tmp_path / "other")
    assert b"hunter2" not in (home / "memory.db").read_bytes()


def test_two_folders_of_one_name_stay_apart(tmp_path, namespace_at):
    (tmp_path / "b" / "shop").mkdir(parents=True)
    assert [namespace_at(Path.cwd()), namespace_at(tmp_path / "b" / "shop")] == ["shop", "shop-2"]


def test_the_branch_is_recorded(repo, monkeypatch):
    monkeypatch.setenv("AGRES_PROJECT_ROOT", str(repo))
    with foldmem.open() as memory:
        assert (memory.namespace, memory.start().info.branch) == ("cart", "trunk")


def test_each_namespace_has_its_own_current_session_and_turns(session):
    turn = session.capture("user", "private to shop")
    with foldmem.open(namespace="other") as other:
        assert other.search("private") == []
        for look in (other.session, lambda: other.unfold(turn.id)):
            with pytest.raises(foldmem.NotFound):
                look()
        assert [each.name for each in other.namespaces()] == ["shop"]


def test_a_merge_moves_everything_and_leaves_the_name_leading_there(memory, session):
    session.capture("user", "said here")
    with foldmem.open(namespace="old") as old:
        moved = old.start(name="work").capture("user", "said there")
        old.pin("a pin")
        memory.merge("old")
        assert old.namespace == "shop"
    assert [hit.id for hit in memory.search("there")] == [moved.id]
    assert sorted(memory.session(info.name).turns()[0].text for info in memory.sessions()) == [
        "said here",
        "said there",
    ]
    assert ([pin.text for pin in memory.pins()], len(memory.namespaces())) == (["a pin"], 1)
    assert memory.repair().problems == []


@pytest.mark.parametrize("pair", [("user", "shop"), ("shop", "user")])
def test_the_namespace_that_every_project_reads_is_not_merged(cli, memory, pair):
    memory.note("about the shop"), cli("note", "about me", "--namespace", "user")
    assert "cannot be merged" in cli("namespaces", "merge", *pair, "--dry-run").err
    with foldmem.open(namespace=pair[1]) as target, pytest.raises(foldmem.BadInput, match="cannot be merged"):
        target.merge(pair[0])
    assert len(memory.wake()) == memory.user_notes() == 1


def test_a_merge_says_when_it_replaces_the_master_context(cli, memory):
    memory.master("A web shop"), cli("memory", "master", "Scratch work", "--namespace", "old")
    told = cli("namespaces", "merge", "old", "--yes").out
    assert 'replaced "A web shop"' in told
    assert "A web shop" in cli("unfold", re.search(r"master_\w+", told)[0]).out
