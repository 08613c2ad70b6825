"""The same work as each host records it, with the tools of many languages."""

import json

import pytest
from skills.stories import calls, path_of, user

from foldmem.skills.episodes import episodes
from foldmem.skills.fix_filter import useful_fixes
from foldmem.skills.from_fix import skill_from_fix

HOSTS = {
    "claude": lambda c, n, out: calls("Bash", {"command": c}, f"Exit code {n}\n" * bool(n) + out, bool(n)),
    "codex": lambda c, n, out: calls(
        "exec_command", {"cmd": c}, f"Process exited with code {n}\nOutput:\n{out}", bool(n)
    ),
    "gemini": lambda c, n, out: calls(
        "run_shell_command",
        {"command": c},
        f"Output: {out}\n" + f"Exit Code: {n}\n" * bool(n) + "Process Group PGID: 14",
        bool(n),
    ),
    "opencode": lambda c, n, out: calls("bash", {"command": c}, out, bool(n)),
    "json": lambda c, n, out: calls("shell", {"command": ["sh", "-c", c]}, json.dumps({"output": out, "exit_code": n})),
    "meta": lambda c, n, out: [each._replace(meta={"exit_code": n}) for each in calls("bash", {"command": c}, out)],
    "no status": lambda c, n, out: calls("bash", {"command": c}, out),
}
JEST = 1, "FAIL src/cart.test.ts\n  ● cart › totals\n    Expected: 3\n    Received: 2\nTests: 1 failed, 9 passed"
NO_DB = 1, "--- FAIL: TestOrders\n    a_test.go:21: dial tcp: connection refused\nFAIL"
GRADLE = 1, "FAILURE: Build failed with an exception.\n* What went wrong:\n> invalid source release: 21\nBUILD FAILED"
LINT = 1, "a.ts\n  3:1  error  Missing semicolon  semi\n✖ 1 problem (1 error, 0 warnings)"
NO_RULE = 2, "make: *** No rule to make target 'hal.c'.  Stop."
NO_JEST = 1, "Error: Cannot find module 'jest'"


def read(host, story):
    """A step is a command that passes, a command with its status and output, or `edit PATH`."""

    def told(step):
        if isinstance(step, tuple):
            return HOSTS[host](*step)
        if not step.startswith("edit "):
            return HOSTS[host](step, 0, "")
        if host == "codex":
            return calls("apply_patch", f"*** Begin Patch\n*** Update File: {step[5:]}\n@@\n-a\n+b\n*** End Patch")
        return calls("edit", {"file_path": step[5:], "old_string": "a", "new_string": "b"})

    (episode,) = episodes(path_of(user("Add coupons."), *map(told, story)))
    return episode.outcome, [each.text for fix in useful_fixes(episode) if (each := skill_from_fix(episode, fix))]


@pytest.mark.parametrize(
    ("story", "wanted"),
    [
        (
            [("npm i", 1, "npm error code ERESOLVE\nnpm error unable to resolve it"), "npm i --legacy-peer-deps"],
            "--legacy-peer-deps`\nTrap: `npm i` failed with: npm error unable to resolve it",
        ),
        ([("npm install", 1, 'npm error Unsupported URL Type "workspace:"'), "pnpm install"], "`pnpm install`"),
        ([("npm test", *JEST), "TZ=UTC npm test"], "`TZ=UTC npm test`"),
        (
            [("./gradlew build", *GRADLE), "java -version", "JAVA_HOME=/jdk21 ./gradlew build"],
            "1. Run it like this: `JAVA_HOME=/jdk21 ./gradlew build`\nTrap: `./gradlew build` failed with: invalid",
        ),
        (
            [("go test ./...", *NO_DB), "edit a.go", "edit README.md", "docker compose up -d db", "go test ./..."],
            "connection refused\n1. Run `docker compose up -d db`",
        ),
        (
            [
                ("alembic check", 1, "FAILED: not up to date"),
                "alembic current",
                "alembic upgrade head",
                "alembic check",
            ],
            "1. Run `alembic upgrade head`",
        ),
        ([("git fetch up", 128, "fatal: no such remote"), "git remote add up ../a", "git fetch up"], "remote add"),
        ([("make", *NO_RULE), "git submodule update --init", "make"], "1. Run `git submodule update --init`"),
        ([("docker build .", 1, "ERROR: no such file"), "docker build -f ci/Dockerfile ."], "-f ci/Dockerfile"),
        ([("cargo test", 101, "error[E0432]: unresolved import"), "cargo test --features pg"], "--features pg"),
        ([("gradle test", 1, "'gradle' is not recognized as a command,\r\n"), r".\gradlew.bat test"], "gradlew.bat"),
        ([("pytest", 1, "'pytest' is not recognized as a command"), r".venv\Scripts\python.exe -m pytest"], ".exe -m"),
        (
            [("dotnet build", 1, "A.csproj : error NETSDK1045: no"), r"edit C:\src\A.csproj", "dotnet build"],
            "1. Change A.csproj:",
        ),
    ],
)
def test_every_host_gives_the_skill(story, wanted):
    for host in HOSTS:
        outcome, (text,) = read(host, story)
        assert (outcome != "failed", wanted in text) == (True, True), host


@pytest.mark.parametrize(
    "story",
    [
        [("npm test", *JEST), "git add -A", "git commit -m wip", "npx prettier --write .", "npm test"],
        [("npm test", *JEST), "edit CHANGELOG.md", "edit package.json", "npm test"],
        [("npm test", *JEST), "edit src/cart.ts", "npm test"],
        [("npm test", *JEST), "rm src/cart.test.ts", "npm test"],
        [("npx jest", *JEST), "npx jest -u"],
        [("npm test", 130, "^C"), "npm test -- --bail"],
        [("npm test", *NO_JEST), "npm test --verbose"],
        [("npm ci", 1, "npm error network aborted"), "npm ci --no-audit"],
        [("npm ci", 1, "npm error unable to verify the certificate"), "NODE_TLS_REJECT_UNAUTHORIZED=0 npm ci"],
        [("npm run lint", *LINT), "edit .eslintrc.json", "npm run lint"],
        [("go test ./...", *NO_DB), "go test -short ./..."],
        [("go test ./...", *NO_DB), "go test ./... -run TestCart"],
        [("go build", 1, "./a.go:3:2: undefined: foo"), "edit a.go", "go build"],
        [("mvn compile", 1, "[ERROR] A.java:[3,9] cannot find symbol"), "edit A.java", "mvn compile"],
        [("mvn package", 1, "[INFO] BUILD FAILURE"), "mvn package -DskipTests"],
        [("./gradlew build", *GRADLE), "./gradlew build -x test"],
        [("git commit", 1, "error: the hook failed"), "HUSKY=0 git commit"],
        [("pyhton a.py", 127, "bash: pyhton: command not found"), "python a.py"],
    ],
    ids=lambda story: story[1],
)
def test_luck_a_mended_bug_and_a_dodged_check_give_no_skill(story):
    assert [host for host in HOSTS if read(host, story)[1]] == []


@pytest.mark.parametrize(
    "story",
    [
        [("./gradlew build", *GRADLE), ("JAVA_HOME=/x ./gradlew build", 1, "ERROR: JAVA_HOME is invalid")],
        [("make", *NO_RULE), "git submodule update", ("make", 2, "a.c:1:1: fatal error: b.h\nmake: *** Error 1")],
        [("pytest", 127, "bash: pytest: command not found"), ("python -m pytest", 1, "python: No module named pytest")],
        [("npm test", *NO_JEST), "CI=1 npm test &"],
        [("npm test", *NO_JEST), "CI=1 npm test || true"],
        [("npm test", *NO_JEST), ("CI=1 npm test", 0, "Command running in background with ID: b1")],
        [("npm test", *NO_JEST), ("CI=1 npm test", 0, "Process running with session ID 7")],
    ],
)
def test_work_that_was_never_seen_to_pass_has_failed_and_gives_no_skill(story):
    assert [read(host, story) for host in HOSTS] == [("failed", [])] * len(HOSTS)


def test_an_error_in_the_log_of_a_passing_run_is_no_failure():
    assert read("no status", [("cargo test", 0, "ERROR app: retrying\ntest result: ok. 4 passed")])[0] == "succeeded"
