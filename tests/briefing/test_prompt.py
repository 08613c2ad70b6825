import re

import pytest

from foldmem.briefing.prompt_work import purposes_asked
from foldmem.briefing.relatedness import file_names_in, named_files

pytestmark = pytest.mark.contract

PROMPT = "Refund rounding is off by a cent for vouchers again"


@pytest.fixture
def shop(project):
    with project.session("refunds") as session:
        session.user("Refunds of vouchers are off by a cent, so fix their rounding")
        session.edit("src/refunds.py", "tests/test_refunds.py")
        session.run("make test")
        session.reply("Vouchers were rounded twice. They are now rounded once, at the end.")
    for name in ("login", "search", "mail"):
        with project.session(name) as session:
            session.user(f"please rework the {name} page")
            session.edit(f"src/{name}.py")
            session.reply("Reworked.")
    return project


def test_a_prompt_brings_the_work_it_continues_with_its_files_and_conclusion(shop):
    text = shop.prompt(PROMPT)
    assert "changed src/refunds.py, tests/test_refunds.py" in text.splitlines()[2]
    assert "concluded: Vouchers were rounded twice." in text
    assert set(re.findall(r"(?:turn|fold)_\w+", text)) == set(shop.memory.why()[0].reasons)


def test_work_is_told_once_in_a_session(shop):
    assert shop.prompt(PROMPT)
    assert shop.prompt(PROMPT) == ""


@pytest.mark.parametrize("prompt", ["Write a haiku about autumn leaves", "yes, go on", "/compact"])
def test_nothing_is_said_when_nothing_bears_on_the_prompt(shop, prompt):
    assert shop.prompt(prompt) == ""


def test_a_muted_session_is_not_brought_back(shop):
    shop.memory.mute(re.search(r"fold_\w+", shop.prompt(PROMPT))[0])
    assert "refunds" not in shop.prompt(PROMPT, session="other").lower()


def test_a_named_file_brings_what_changed_with_it(shop):
    assert re.search(
        r"also changed refunds.py: .*\n changed tests/test_refunds.py",
        shop.prompt("Add type hints and docstrings throughout refunds.py"),
    )


def test_words_that_more_calls_follow_are_no_conclusion(project):
    with project.session("refunds") as session:
        session.user("Refunds of vouchers are off by a cent, so fix their rounding")
        session.reply("I will look at the till.")
        session.edit("src/refunds.py")
    text = project.prompt(PROMPT)
    assert ("stopped midway" in text, "concluded" in text) == (True, False)


def test_asking_for_the_tests_brings_their_command_once(shop):
    assert re.findall(r"@turn_\w+ (.*)", shop.prompt("Run the tests")) == ["test: make test"]
    assert shop.prompt("run the tests again") == ""


@pytest.mark.parametrize(
    ("prompt", "purposes"),
    [
        ("lint and format", ["lint", "format"]),
        ("how do I build this project?", ["build"]),
        ("运行测试", ["test"]),
        ("Führe bitte alle Tests aus", ["test"]),
        ("Add a test for the empty cart", []),
        ("specify the port", []),
    ],
)
def test_a_request_for_a_command_is_told_from_talk_about_one(prompt, purposes):
    assert purposes_asked(prompt) == purposes


def test_a_refused_command_is_marked_and_comes_with_the_one_that_worked(project):
    with project.session("one") as session:
        session.user("node_modules is corrupt, reinstall the dependencies")
        session.refuse("rm -rf node_modules && npm install")
        session.user("never delete it by hand")
        session.run("npm ci")
        session.reply("Reinstalled.")
    text = project.prompt("node_modules is corrupt again. Reinstall it")
    assert re.findall(r"@turn_\w+ (refused|passed): (.*)", text) == [
        ("refused", "rm -rf node_modules && npm install"),
        ("passed", "npm ci"),
    ]
    assert text.count("rm -rf") == 1


def test_a_pasted_error_brings_its_fix_and_another_error_does_not(project):
    with project.session("one") as session:
        session.user("get the suite going")
        session.fail("pytest", "ModuleNotFoundError: No module named 'shop_protos'")
        session.run("make protos")
        session.edit("setup.cfg")
        session.run("pytest")
    pasted = "I get this:\n  File \"/home/b/app.py\", line 3\nModuleNotFoundError: No module named '{}'"
    assert "fixed by running `make protos` and changing setup.cfg" in project.prompt(pasted.format("shop_protos"))
    assert "fixed by" not in project.prompt(pasted.format("numpy"), session="other")


def test_an_error_that_was_never_fixed_brings_no_fix(project):
    with project.session("one") as session:
        session.user("get the suite going")
        session.fail("pytest", "ModuleNotFoundError: No module named 'shop_protos'")
        session.run("make protos")
    assert "fixed by" not in project.prompt("ModuleNotFoundError: No module named 'shop_protos'")


def test_talk_without_tools_is_still_quoted_beside_coding_work(shop):
    with shop.session("talk") as session:
        session.user("Which message broker should the billing service use for invoice retries?")
        session.reply("RabbitMQ with a dead-letter exchange.")
    assert "RabbitMQ" in shop.prompt("What broker did we pick for billing invoice retries?")


def test_a_likely_rule_asks_the_model_to_remember_it_once(project):
    assert "remember" in project.prompt("From now on, never bump the major version.")
    assert project.prompt("From now on, always squash commits.") == ""


def test_a_file_s_name_counts_only_if_it_fits_one_path():
    paths = ["web/index.ts", "api/index.ts", "api/cart.ts", "api/mail.ts"]
    names = file_names_in(r"See index.ts, cart.ts:12 and C:\work\shop\web\index.ts.")
    assert named_files(names, paths) == {"api/cart.ts", "web/index.ts"}
