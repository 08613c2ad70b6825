import subprocess
from pathlib import Path


def install(repo, project):
    return subprocess.run(["sh", repo / "scripts/install.sh", project], capture_output=True, text=True)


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
    assert [name for name in after if "clerk" in name] == []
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
    assert (install(clone, "shop").returncode, tree(Path("shop")).keys() & personal) == (0, set())
    assert ("PROJECT" in install(clone, "--help").stdout, Path("--help").exists()) == (True, False)
    assert "was installed in" in cli("agent", "verify", "shop").err
