import json
import lzma
import os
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

settings.register_profile("suite", deadline=None, database=None, suppress_health_check=list(HealthCheck))
settings.load_profile("suite")


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="run every test's default store on PostgreSQL")


def pytest_generate_tests(metafunc):
    """Tests marked `contract` run on both stores, except those that look into the `sqlite` file."""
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
