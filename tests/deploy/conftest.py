from contextlib import closing

import pytest

from store.database import Database
from tests.deploy import compose, contents
from tests.deploy.stack import Postgres, Redis, Stack


@pytest.fixture(scope="session")
def cpu_services(tmp_path_factory):
    return compose.services(tmp_path_factory.mktemp("compose"), "cpu")


@pytest.fixture
def stack(cpu_services, tmp_path):
    """Only PostgreSQL and Redis are up."""
    with Postgres(cpu_services["postgres"]) as postgres, Redis(cpu_services["redis"]) as redis:
        yield Stack(cpu_services, postgres, redis, tmp_path)


@pytest.fixture
def laptop(tmp_path):
    """An open SQLite database in `tmp_path/data`, with some use behind it."""
    (tmp_path / "data").mkdir()
    with closing(Database(f"sqlite:///{tmp_path}/data/kernelgrade.db")) as database:
        database.migrate()
        contents.fill(database)
        yield database
