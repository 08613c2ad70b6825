import subprocess
from pathlib import Path

import pytest


def install(repo, *words):
    return subprocess.run(["sh", repo / "scripts/install.sh", *words], capture_output=True, text=True)


def test_the_installer_upgrades_and_keeps_memory_and_the_project_s_own_files(build, tree):
    project, repo = Path("-my $(project)"), build()
    tree(project, {"CLAUDE.md": "Ours.", "README.md": "Ours."})
    assert install(repo, project).returncode == 0
    first = tree(project)
    assert (install(repo, project).returncode, tree(project)) == (0, first)
    assert first["CLAUDE.md"] == b"Ours.\nRead and follow @./.agentlas/AGENTS.md too.\n"
    assert first[".agentlas/AGENTS.md"] == first["AGENTS.md"] == (repo / "AGENTS.md").read_bytes()
    theirs = {"memory.md": b"Learned.", ".agentlas/memory-tickets.jsonl": b"{}\n", ".claude/agents/hq.md": b"Mine."}
    tree(project, theirs)

    build(roles=[{"id": "cashier", "description": "Takes money."}])
    ran, after = install(repo, project), tree(project)

    assert theirs.items() | {("README.md", b"Ours."), ("CLAUDE.md", first["CLAUDE.md"])} <= after.items()
    assert "Kept your changes to ./.claude/agents/hq.md" in ran.stderr
    assert b"cashier" in after["AGENTS.md"] == after[".agentlas/AGENTS.md"]
    assert [name for name in after if "clerk" in name] == list(project.glob("agents/*clerk")) == []
    assert "another agent" in install(build("other", name="other"), project).stderr
    before = tree(repo)
    assert (install(repo, repo).returncode, tree(repo)) == (0, before)


def test_the_installer_works_from_a_windows_checkout_and_leaves_personal_files(cli, build, tree):
    git = "git init -q && git add -A && git -c user.name=a -c user.email=a@b commit -qm a"
    subprocess.run(f"{git} && git -c core.autocrlf=true clone -q . '../my clone'", shell=True, cwd=build(), check=True)
    clone = Path("my clone")
    assert b"\r\n" in (clone / "AGENTS.md").read_bytes()
    assert cli("agent", "verify", clone).code == 0
    personal = [".env", "CLAUDE.local.md", ".claude/settings.local.json", "debug.log"]
    tree(clone, dict.fromkeys(personal, "Mine."))
    Path("shop").mkdir()
    assert (install(clone, "shop").returncode, tree(Path("shop")).keys() & personal) == (0, set())
    assert ("PROJECT" in install(clone, "--help").stdout, Path("--help").exists()) == (True, False)
    assert "was installed in" in cli("agent", "verify", "shop").err


def test_what_runs_left_stays_behind_and_is_named(build, tree):
    repo, project = build(), Path("shop")
    whole = {name for name in tree(repo) if "plugin" not in name and not name.startswith("scripts/")}
    own = ["scripts/check.sh", "skills/round/table.csv", ".claude/commands/go.md", ".mcp.json"]
    left = ["NOTES.md", "out/report.md", "skills/round/.env.production", ".claude/worktrees/a/NOTES.md"]
    tree(repo, dict.fromkeys(own + left, "Text."))
    project.mkdir()
    said = install(repo, project).stdout.splitlines()
    assert set(tree(project)) == whole - {"README.md", "gemini-extension.json"} | {*own, ".agentlas/installed"}
    assert said[1:-1] == ["  NOTES.md", "  out/report.md"]


def test_a_listed_file_or_folder_is_installed_until_it_is_unlisted(build, tree):
    repo, project, names = build(), Path("shop"), {"a [b].md", "docs/deep/style.md", "docs.md"}
    tree(repo, dict.fromkeys(names, "Text.") | {".agentlas/also-install": "./docs/\r\n\r\na [b].md"})
    project.mkdir()
    install(repo, project)
    assert tree(project).keys() & names == {"a [b].md", "docs/deep/style.md"}
    tree(repo, {".agentlas/also-install": "a [b].md\n"})
    install(repo, project)
    assert (tree(project).keys() & names, (project / "docs").exists()) == ({"a [b].md"}, False)


def test_a_package_installs_its_workspace_s_files_but_not_later_ones(cli, tree):
    tree(Path(), {"old/CLAUDE.md": "Read docs/style.md.", "old/docs/style.md": "Plain.", "shop/app.py": ""})
    cli("agent", "package", "old", "--out", "new")
    tree(Path("new"), {"docs/report.md": "From a run."})
    install(Path("new"), "shop")
    assert tree(Path("shop/docs")) == {"style.md": b"Plain."}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["shpo"], '"shpo" is not a folder'),
        ([""], "not a folder"),
        (["shop/a"], "not a folder"),
        (["shop", "2"], "one"),
    ],
)
def test_a_mistyped_project_is_refused_and_nothing_is_made(build, tree, words, cause):
    repo = build()
    tree(Path("shop"), {"a": ""})
    before = set(Path().rglob("*"))
    ran = install(repo, *words)
    assert (ran.returncode, cause in ran.stderr, set(Path().rglob("*"))) == (1, True, before)
