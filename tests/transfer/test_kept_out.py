import shutil
from pathlib import Path

import pytest
from host_files import Claude, Codex, Gemini, git, memory_file, repository, stored

REMOTE = "git@example.com:acme/secret.git"


def everything(cli):
    names = [each["name"] for each in cli("namespaces", "list", "--json").json]
    return "".join(cli("export", "--namespace", name).out for name in names)


@pytest.mark.parametrize("pattern", ["~/clients/secret", "~/clients", "~/clients/*", "*/secret"])
@pytest.mark.parametrize("options", [[], ["--namespace", "all"]])
def test_an_excluded_project_stays_out_however_its_history_is_filed(cli, pattern, options):
    secret = repository(Path.home() / "clients/secret", REMOTE)
    (secret / "src").mkdir()
    cli("config", "set", "exclude", pattern)
    Codex("/gone/a", git={"repository_url": REMOTE}).user("walnut by remote")
    Codex("/gone/b", git={"commit_hash": git(secret, "rev-parse", "HEAD")}).user("walnut by commit")
    Codex(Path.home() / ".codex/worktrees/ab12/secret").user("walnut by name")
    Claude(Path.home() / "conductor/workspaces/secret/paris").user("walnut by layout")
    Gemini(secret / "src").user("walnut by hash")
    memory_file(secret, "A walnut by slug.")
    memory_file(secret / "deleted", "A walnut by the slug of a folder that is gone.")
    Codex(Path.home() / ".codex/worktrees/cd34/blog").user("pecan")
    cli("import", *options)
    assert list(stored().values()) == [["pecan"]]
    assert "walnut" not in everything(cli)


def test_an_excluded_project_that_is_gone_itself_keeps_its_worktrees_out(cli):
    cli("config", "set", "exclude", "~/secret")
    Codex(Path.home() / ".codex/worktrees/ab12/secret", git={"repository_url": REMOTE}).user("walnut")
    Gemini(Path.home() / "secret").user("walnut")
    cli("import")
    assert stored() == {}


def test_an_excluded_subfolder_keeps_out_only_itself(cli):
    blog = repository(Path.home() / "blog")
    cli("config", "set", "exclude", "~/blog/drafts")
    Claude(blog / "drafts").user("walnut")
    Claude(blog / ".worktrees/1").user("pecan")
    cli("import")
    assert stored() == {"blog": ["pecan"]}


@pytest.mark.parametrize("by_hook", [True, False])
def test_a_fork_of_a_private_session_has_only_its_own_turns(cli, monkeypatch, by_hook):
    private = Claude().user("walnut").reply("The walnut is noted.")
    with monkeypatch.context() as patch:
        patch.setenv("FOLDMEM_DISABLE", "1")
        private.hook("Stop")
    fork = Claude()
    for row in private.rows():
        fork.append(row | {"sessionId": fork.session})
    fork.append({"type": "ai-title", "aiTitle": "Walnuts"}).user("pecan").reply("Yes.")
    fork.hook("Stop") if by_hook else cli("import")
    assert stored() == {"shop": ["Yes.", "pecan"]}
    assert "alnut" not in everything(cli)


def test_a_fork_that_gives_its_copies_new_times_leaves_a_pause_out(cli):
    original = Codex().user("before")
    cli("pause")
    original.user("walnut").reply("The walnut is noted.")
    cli("pause", "--off")
    fork = Codex(forked_from_id=original.session)
    for row in original.rows():
        fork.row(row["type"], **row["payload"])
    fork.user("pecan")
    cli("import")
    assert stored() == {"shop": ["before", "pecan"]}


def test_a_summary_of_a_pause_is_left_out_but_marks_the_compaction(cli):
    chat, other = Claude().user("before"), Claude().user("elsewhere")
    cli("pause")
    chat.user("walnut")
    cli("pause", "--off")
    chat.user("after").hook("Stop")
    chat.user("Summary: walnut", isCompactSummary=True).hook("Stop")
    other.user("Summary: pecan", isCompactSummary=True).hook("Stop")
    assert "walnut" not in everything(cli)
    assert [text[:14] for text in stored()["shop"]] == [
        "Summary: pecan",
        "[The host's su",
        "after",
        "before",
        "elsewhere",
    ]


KEYED = "---\nname: orders\n---\n"


@pytest.mark.parametrize("has_checksums", [True, False])
@pytest.mark.parametrize(
    ("before", "edits"),
    [
        (f"{KEYED}Orders live in walnut.", [f"{KEYED}Orders live in walnut, in Paris.", f"{KEYED}See walnut."]),
        ("Use tabs.\n\nOrders live in walnut.", ["Use tabs.\n\nAll orders live in walnut."]),
        ("Orders live in walnut.", ["Orders live in walnut!", "# Notes\n\nOrders still live in walnut."]),
    ],
)
def test_an_edited_memory_file_does_not_restore_an_erased_fact(cli, before, edits, has_checksums):
    memory_file(Path.cwd(), before)
    cli("import")
    cli("erase", "--matching", "walnut", "--yes")
    if not has_checksums:
        cli("repair")
    for text in edits:
        memory_file(Path.cwd(), text)
        assert "may repeat an erased fact" in cli("import").out
    assert "walnut" not in everything(cli)


def test_a_renamed_memory_file_does_not_either_and_other_facts_still_come(cli):
    path = memory_file(Path.cwd(), "Orders live in walnut.")
    cli("import")
    cli("erase", "--matching", "walnut", "--yes")
    path.write_text("Orders live in walnut.\n\nRefunds live in pecan.")
    cli("import")
    shutil.move(path, path.with_name("renamed.md"))
    cli("import")
    assert "walnut" not in everything(cli)
    assert "pecan" in everything(cli)
