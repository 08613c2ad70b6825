import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skills.stories import calls, edits, fails, fumble, path_of, runs, user

from foldmem.activity import results
from foldmem.activity.errors import error_in
from foldmem.core.turns import Message
from foldmem.skills.episodes import episodes
from foldmem.skills.fix_filter import useful_fixes
from foldmem.skills.from_fix import skill_from_fix

MISSING = "Traceback (most recent call last):\n  File x\nModuleNotFoundError: No module named 'yaml'"
UNSET = "shop.conf.NotConfigured: call shop.setup() first"


def lessons(*pieces, request="Add coupons to the cart."):
    (episode,) = episodes(path_of(user(request), *pieces))
    return [ticket.text for fix in useful_fixes(episode) if (ticket := skill_from_fix(episode, fix))]


def writes(path, *lines):
    return runs("\n".join([f"cat <<'EOF' > {path}", *lines, "EOF"]))


def test_changes_in_a_row_are_one_step_and_a_substitution_is_shown_as_its_lines():
    swap = r"s/import shop/import shop\nif True:\n    shop.setup(1)/"
    mended = [runs(f'sed -i "{swap}" try.py'), edits("try.py", "shop.setup(1)", "shop.setup(2)")]
    (text,) = lessons(writes("try.py", "import shop"), fails("python try.py", UNSET), *mended, runs("python try.py"))
    assert text.endswith("1. Change try.py:\n   + if True:\n   +     shop.setup(2)")


@pytest.mark.parametrize(
    ("saying", "is_quoted"),
    [
        ("The shop is not ready before its setup is called.", True),
        ("In my script I call the shop and its setup.", False),
    ],
)
def test_the_agent_is_quoted_only_where_it_gives_a_reason(saying, is_quoted):
    mended = edits("try.py", "", "shop.setup()", saying)
    (text,) = lessons(writes("try.py", "import shop"), fails("python try.py", UNSET), mended, runs("python try.py"))
    assert (saying in text) == is_quoted


def test_a_skill_says_when_it_applies_the_steps_the_trap_and_its_sources():
    path = path_of(fumble())
    (episode,) = episodes(path)
    (ticket,) = (skill_from_fix(episode, fix) for fix in useful_fixes(episode))
    assert ticket.text == (
        "When: running `make invoices`\n"
        "1. Run it like this: `FONT_DIR=assets/fonts make invoices`\n"
        "Trap: `make invoices` failed with: render: cannot find the font Inter"
    )
    assert ticket.evidence == tuple(path[at].id for at in (0, 1, 2, 5, 6))


@pytest.mark.parametrize(
    ("pieces", "step"),
    [
        ([fails("pytest", "bash: pytest: command not found"), runs("uv run pytest")], "`uv run pytest`"),
        ([fails("npm test", 'npm error Missing script: "test"'), runs("npx vitest run")], "`npx vitest run`"),
        ([fails("npm install", "npm ERR! code ERESOLVE"), runs("npm install --legacy-peer-deps")], "peer-deps`"),
        ([fails("docker-compose up", "not found"), runs("docker compose up")], "`docker compose up`"),
        ([fails("cargo test", "error: could not find `Cargo.toml`"), runs("cd core && cargo test")], "`cd core &&"),
        ([fails("npm test", "npm error no package.json"), runs("cd web"), runs("npm test")], "Run `cd web`"),
        ([fails("./ship.sh", "missing argument: region"), runs("./ship.sh eu")], "`./ship.sh eu`"),
        ([fails("pytest", MISSING), runs("pip install pyyaml"), runs("pytest")], "Run `pip install pyyaml`"),
        ([fails("go test ./...", "FAIL stale mocks"), runs("go generate"), runs("go test ./...")], "`go generate`"),
        ([fails("npm test", "Cannot find module dist"), runs("npm run build"), runs("npm test")], "`npm run build`"),
        ([fails("tsc", "error TS5023: no"), edits("tsconfig.json", "es3", "es2022"), runs("tsc")], "+ es2022"),
        ([fails("pytest", "KeyError: 'vat'"), edits("cart.py", "x['vat']", "x.get('vat')"), runs("pytest")], "+ x.get"),
        (
            [
                fails("make", "error: unknown option"),
                calls("apply_patch", {"path": "Makefile", "diff": "@@\n-CC=cc\n+CC=clang\n"}),
                runs("make"),
            ],
            "+CC=clang",
        ),
        (
            [
                writes("try.py", "import shop", "shop.total()"),
                fails("python try.py", UNSET),
                writes("try.py", "import shop", "# At last.", "shop.setup()", "shop.total()"),
                runs("python try.py"),
            ],
            "Change try.py:\n   + shop.setup()",
        ),
    ],
)
def test_the_change_that_made_a_command_pass_is_kept(pieces, step):
    (text,) = lessons(*pieces)
    assert step in text


@pytest.mark.parametrize(
    "pieces",
    [
        pytest.param([fails("pytest", MISSING), runs("pip install yaml"), fails("pytest", MISSING)], id="never passed"),
        pytest.param([fails("pytest", "TimeoutError: slow"), runs("pytest")], id="flaky"),
        pytest.param([fails("pytest tset_a.py", "ERROR: file not found"), runs("pytest test_a.py")], id="typo"),
        pytest.param([fails("pytest", "FAILED test_a"), runs("pytest --deselect=test_a")], id="dodged"),
        pytest.param([fails("pytest", "FAILED test_a"), runs("pytest test_b.py")], id="other tests"),
        pytest.param([fails("pytest", "FAILED test_a"), edits("test_a.py"), runs("pytest")], id="test loosened"),
        pytest.param([fails("git commit", "error: hook"), runs("git commit --no-verify")], id="guard skipped"),
        pytest.param([fails("git push", "error: rejected"), runs("git push --force")], id="forced"),
        pytest.param([fails("cat a/b", "No such file"), runs("cat ./a/b")], id="looking around"),
        pytest.param([fails("pytest", "KeyError: 1"), runs("git stash"), runs("pytest")], id="undone"),
        pytest.param([edits("a.py"), fails("pytest", "KeyError: 1"), edits("a.py"), runs("pytest")], id="own bug"),
        pytest.param([fails("pytest", "SyntaxError: bad"), edits("a.py"), runs("pytest")], id="slip"),
        pytest.param([fails("pytest", "KeyError: coupons to the cart"), edits("a.py"), runs("pytest")], id="the task"),
        pytest.param([fails("python a.py", "No such file"), writes("a.py", "x = 1"), runs("python a.py")], id="early"),
        pytest.param([fails("make", "error: x"), edits("Makefile", "", "line\n" * 40), runs("make")], id="too long"),
    ],
)
def test_most_repairs_teach_nothing(pieces):
    assert lessons(*pieces) == []


def test_only_what_was_done_after_the_last_failure_gets_the_credit():
    attempts = fails("pytest", MISSING), runs("pip install yamllint"), fails("pytest", MISSING)
    (text,) = lessons(*attempts, runs("pip install pyyaml"), runs("pytest"))
    assert "pyyaml" in text
    assert "yamllint" not in text


@pytest.mark.parametrize(
    ("output", "error"),
    [
        (f"<returncode>1</returncode>\n<output>\n{MISSING}\n</output>", "ModuleNotFoundError: No module named 'yaml'"),
        ("Output: sh: vite: not found\nExit Code: 127\nProcess Group PGID: 140", "sh: vite: not found"),
        ("   Compiling a\nerror: linker `cc` not found\n\nerror: could not compile", "error: linker `cc` not found"),
        ("one\ntwo\nthree\nfour\nfive\nsix", ""),
    ],
)
def test_the_error_is_the_line_that_says_what_went_wrong(output, error):
    assert error_in(results.output(Message("tool", output))) == error


def test_the_long_session_gives_a_few_good_skills(memory, long_session):
    memory.ingest(long_session)
    memory.learn()
    texts = [skill.text for skill in memory.skills()]
    assert len(texts) <= 20
    for wanted in ("PYTHONIOENCODING=utf-8", "`bin/test ", "`./tests/runtests.py ", "schema_editor.create_model"):
        assert sum(wanted in text.partition("\n")[2] for text in texts) == 1, wanted


WORDS = """pytest python -c -m sudo A=1 cat sed -i > <<E E ' " \\ ( ) $( | && ; # x.py \n"""
SHELL = st.lists(st.sampled_from(WORDS.split(" ")), max_size=6)
CALLS = st.builds(
    calls,
    st.sampled_from(["bash", "Edit", "Write"]),
    st.one_of(st.none(), st.text(), st.fixed_dictionaries({"command": SHELL | SHELL.map(" ".join)})),
    st.sampled_from(["", MISSING, UNSET, "\ud83d not found"]),
    st.booleans(),
)


@settings(max_examples=30)
@given(st.lists(CALLS, max_size=6))
def test_no_command_is_too_odd_to_read(pieces):
    assert all(text.startswith("When: ") for text in lessons(*pieces))
