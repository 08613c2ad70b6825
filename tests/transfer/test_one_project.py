import shutil
from pathlib import Path

import pytest
from host_files import Claude, Codex, Gemini, git, memory_file, repository, stored

import foldmem
from foldmem.machine.repository import project_at
from foldmem.transfer.host_filing import Filing

REMOTE = "git@example.com:acme/shop.git"
LOG = "a1b2c3d Round the total\nb2c3d4e Add the cart\n"


@pytest.fixture
def shop():
    return repository(Path.home() / "code/store-front", REMOTE)


@pytest.mark.parametrize(
    "layout",
    [
        "code/store-front/.claude/worktrees/brave-otter",
        "code/store-front/.worktrees/ann/1",
        "code/store-front/packages/deleted",
        "code/store-front.worktrees/fix",
        ".codex/worktrees/ab12/store-front",
        ".codex/worktrees/ab12/store-front/src",
        "conductor/workspaces/store-front/paris",
        "worktrees/store-front/fix",
    ],
)
def test_a_folder_that_is_gone_finds_its_project_by_its_path(cli, shop, layout):
    Claude(shop).user("here")
    Claude(Path.home() / layout).user("gone")
    cli("import")
    assert stored() == {"store-front": ["gone", "here"]}


def test_what_a_removed_worktree_left_counts_as_gone(cli, shop):
    git(shop, "worktree", "add", "-q", tree := Path.home() / ".codex/worktrees/ab12/store-front")
    shutil.rmtree(shop / ".git/worktrees")
    Claude(shop).user("here")
    Codex(tree).user("gone")
    cli("import")
    assert stored() == {"store-front": ["gone", "here"]}


def test_a_project_with_no_history_of_its_own_is_found_above_a_folder_or_through_its_siblings(cli, shop):
    git(shop, "worktree", "add", "-q", Path.home() / "conductor/workspaces/renamed/berlin")
    Claude(Path.home() / "conductor/workspaces/renamed/paris").user("beside")
    Claude(repository(Path.home() / "blog") / "deleted").user("below")
    cli("import")
    assert stored() == {"store-front": ["beside"], "blog": ["below"]}


def test_a_remote_or_a_commit_finds_the_project(cli, shop):
    Claude(shop).user("here")
    Codex("/gone/a", git={"repository_url": "https://me:pw@example.com/acme/shop"}).user("by remote")
    Codex("/gone/b", git={"commit_hash": git(shop, "rev-parse", "HEAD")}).user("by commit")
    Claude("/gone/c").run("git push -u origin fix 2>&1", "To example.com:acme/shop.git")
    cli("import")
    assert list(stored()) == ["store-front"]


def test_clones_that_are_all_gone_are_one_namespace_which_a_new_clone_finds(cli, monkeypatch):
    Claude("/Users/ann/shop").run("git log --oneline", LOG).run("git remote -v", f"origin\t{REMOTE} (fetch)")
    Claude("/Users/ann/shop/.worktrees/1").user("one")
    Claude("C:\\Users\\bo\\second-try").run("git log --oneline -2", LOG)
    cli("import")
    monkeypatch.chdir(repository(Path.home() / "fresh", REMOTE))
    with foldmem.open() as memory:
        assert (list(stored()), len(memory.sessions())) == (["shop"], 3)


def test_a_later_import_joins_what_an_earlier_one_stored(memory):
    memory.ingest(Claude("/Users/ann/shop").run("git log --oneline", LOG).path)
    assert memory.ingest(Claude("/Users/bo/try").run("git log --oneline", LOG).path).namespaces == ["shop"]


def test_shared_files_count_together_with_a_branch_or_a_name(cli):
    for folder, branch in (("/ann/shop", "fix-cart"), ("/bo/try", "fix-cart"), ("/cy/shop", "main")):
        chat = Claude(folder, gitBranch=branch)
        for file in ("cart/total.go", "cart/tax.go", "pay/card.go"):
            chat.call(file, "Read", file_path=f"{folder}/{file}").result(file, "")
    cli("import")
    assert len(stored()) == 1


def test_different_projects_stay_apart(cli):
    for owner in ("acme", "rival"):
        Claude(f"/gone/{owner}/api").run("git log", LOG).run("git push", f"To example.com:{owner}/api.git")
    Claude("/gone/visitor").run("cd ../acme/api && git log", LOG).run("git -C ../acme/api log", LOG)
    for name in ("blog", "wiki"):
        chat = Claude(f"/gone/{name}", gitBranch="main")
        for file in ("app/page.tsx", "app/layout.tsx", "lib/utils.ts"):
            chat.call(file, "Read", file_path=f"/gone/{name}/{file}").result(file, "")
    Claude("/gone").user("A plain folder holds projects, and is none of them.")
    cli("import")
    assert sorted(stored()) == ["api", "api-2", "blog", "gone", "visitor", "wiki"]


def test_a_home_that_is_a_repository_does_not_take_in_what_is_gone(cli):
    Claude(repository(Path.home())).user("dotfiles")
    Claude(Path.home() / "blog").user("gone")
    cli("import")
    assert stored() == {"home": ["dotfiles"], "blog": ["gone"]}


def test_an_orphan_gives_its_name_up_to_a_project_that_is_here(cli):
    Claude("/gone/shop").user("orphan")
    cli("import")
    Claude().user("real")
    assert cli("import", "--json").json["namespaces"] == ["shop"]
    assert stored() == {"shop": ["real"], "shop-2": ["orphan"]}


def test_a_hash_or_a_slug_finds_the_project(cli, shop):
    (shop / "src").mkdir()
    Gemini(shop / "src").user("hashed")
    Gemini("/gone/blog").user("Fix /gone/blog/index.md")
    Gemini("/gone/unnamed").user("lost")
    memory_file(shop, "Orders live in the pecan cluster.")
    memory_file(shop / ".claude/worktrees/otter", "Refunds live in the walnut cluster.")
    cli("import")
    assert stored() == {"store-front": ["hashed"], "blog": ["Fix /gone/blog/index.md"], "unfiled": ["lost"]}
    listed = cli("tickets", "list", "--all", "--namespace", "store-front").out
    assert "pecan" in listed
    assert "walnut" in listed


@pytest.fixture
def split(cli, shop, monkeypatch):
    """A store in which every folder has a namespace of its own."""
    Claude(shop).user("here")
    rollout = Codex("/gone/.codex/worktrees/ab12/tree", git={"repository_url": REMOTE}).user("one")
    Claude("/gone/blog").user("two")
    Claude("/gone/blog/.worktrees/1").user("three")
    with monkeypatch.context() as patch:
        patch.setattr(
            Filing, "namespace_of", lambda self, _, details, *__: self._namespace.other(project_at(details.folder))
        )
        cli("import")
    return rollout


def test_doctor_prints_the_merges_for_a_store_that_is_split(cli, split):
    commands = [problem.partition("Run: foldmem ")[2] for problem in cli("doctor", "--json").json["store"]]
    assert sorted(commands) == ["namespaces merge 1 blog", "namespaces merge tree store-front"]
    for command in commands:
        cli(*command.split(), "--yes")
    assert stored() == {"store-front": ["here", "one"], "blog": ["three", "two"]}
    assert cli("doctor", "--json").json["store"] == []


def test_a_transcript_that_has_moved_is_not_stored_again_in_its_true_project(cli, split):
    before = stored()
    (archive := Path.home() / ".codex/archived_sessions").mkdir()
    split.path.rename(archive / split.path.name)
    assert cli("import", "--json").json["turns"] == 0
    assert stored() == before
