import json
import lzma
import os
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings
from isolation import isolated
from postgres import INITDB, Cluster

import foldmem
from foldmem.cli.main import main

SHARED = Path(__file__).resolve().parents[2] / "shared"

# By the start of a test's id, what it needs that Windows lacks.
POSIX_ONLY = {
    "bash": """
        agent/test_commands.py::test_run_prints_the_reply agent/test_tools.py::test_huge_output
        agent/test_tools.py::test_one_gate agent/test_tools.py::test_bash_has agent/test_tools.py::test_the_sandbox
        builder/test_run.py skills/test_runs.py""",
    "sh": "builder/test_installer.py e2e/ test_installer.py test_docs.py::test_a_page_shows",
    "signals": "agent/test_commands.py::test_after_kill_9 server/test_serving.py::test_serve_prints_a_link",
    "a pseudo-terminal": "agent/test_commands.py::test_chat_at_a_terminal",
    "cron": "train/test_nightly.py",
    "POSIX permissions": "store/test_durability.py::test_the_store_is_private",
    "named pipes": """
        builder/test_package.py::test_a_messy_workspace builder/test_package.py::test_a_package_keeps
        builder/test_package.py::test_git_takes""",
    "symbolic links": """
        agent/test_tools.py::test_file_tools_stay agent/test_tools.py::test_an_impossible_path
        builder/test_memory.py::test_a_link builder/test_verify.py::test_links recall/test_code.py::test_ignored""",
}

settings.register_profile("suite", deadline=None, database=None, suppress_health_check=list(HealthCheck))
settings.load_profile("suite")


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="run every test's default store on PostgreSQL")
    parser.addoption("--firefox", metavar="PATH", help="run the dashboard's tests in this Firefox, not in Chromium")


class Untrainable(pytest.Module):
    def collect(self):
        pytest.skip("needs the train extra")


def pytest_pycollect_makemodule(module_path, parent):
    if module_path.parent.name == "train" and not find_spec("peft"):
        return Untrainable.from_parent(parent, path=module_path)
    return None


def pytest_itemcollected(item):
    for need, starts in POSIX_ONLY.items():
        if item.nodeid.removeprefix("tests/").startswith(tuple(starts.split())):
            item.add_marker(pytest.mark.skipif(os.name == "nt", reason=f"needs {need}"))


def pytest_generate_tests(metafunc):
    """Tests marked `contract` run on both stores, except those marked `sqlite`."""
    if metafunc.definition.get_closest_marker("sqlite"):
        return
    if metafunc.config.getoption("postgres"):
        metafunc.parametrize("store", ["postgres"], indirect=True)
    elif metafunc.definition.get_closest_marker("contract"):
        metafunc.parametrize("store", ["sqlite", "postgres"], indirect=True)


@pytest.fixture(autouse=True)
def store(request, home):
    if (name := getattr(request, "param", "sqlite")) == "postgres":
        os.environ["FOLDMEM_URL"] = request.getfixturevalue("postgres_url")
    return name


@pytest.fixture(scope="session")
def cluster():
    if not INITDB:
        pytest.skip("PostgreSQL's server is not installed")
    with Cluster(durable=False) as started:
        yield started


@pytest.fixture
def postgres_url(cluster):
    return cluster.emptied()


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has a home and a project folder of its own, and none of the real user's variables."""
    (tmp_path / "shop").mkdir()
    monkeypatch.chdir(tmp_path / "shop")
    with mock.patch.dict(os.environ, isolated(tmp_path / "home") | {"PYTEST_CURRENT_TEST": ""}, clear=True):
        yield tmp_path / "home" / ".foldmem"


@pytest.fixture
def memory():
    with foldmem.open() as opened:
        yield opened


@pytest.fixture
def session(memory):
    return memory.start("refactor auth", name="work")


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    def run(*words):
        code = main([str(word) for word in words])
        return Ran(code, *capsys.readouterr())

    return run


@pytest.fixture
def transcript(tmp_path):
    """Write JSON Lines, and return the path."""

    def write(*lines, name="chat.jsonl"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(json.dumps(line) + "\n" for line in lines))
        return path

    return write


@pytest.fixture(scope="session")
def long_session(tmp_path_factory):
    source = SHARED / "data" / "long-session.jsonl.xz"
    if not source.exists():
        pytest.skip("the long session is not part of the repository")
    path = tmp_path_factory.mktemp("data") / "long.jsonl"
    path.write_bytes(lzma.decompress(source.read_bytes()))
    return path
