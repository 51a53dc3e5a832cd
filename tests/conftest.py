"""Fixtures for every test. tests/rig/README.md shows them in use."""

import pytest

from tests.rig.hosts import MAIN_HOSTS
from tests.rig.payloads import Chat
from tests.rig.postgres import Postgres
from tests.rig.project import Project
from tests.rig.receiver import receive

pytest.register_assert_rewrite("tests.hosts.bill")


@pytest.fixture
def project(tmp_path):
    """A scratch git project, not yet guarded."""
    return Project(tmp_path)


@pytest.fixture
def chat(project):
    """A conversation in that project, for sending hook payloads by hand."""
    return Chat(project.root, project.home)


@pytest.fixture
def receiver():
    """A server that keeps what is posted to it."""
    with receive() as server:
        yield server


@pytest.fixture(params=MAIN_HOSTS)
def host(request):
    """The name of each main host in turn."""
    return request.param


@pytest.fixture(scope="session")
def postgres_server():
    """One real PostgreSQL for all the tests."""
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres(postgres_server):
    """That server, running, with an empty database at `postgres.url`."""
    postgres_server.reset()
    return postgres_server
