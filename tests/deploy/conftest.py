import pytest

from tests.deploy import compose
from tests.deploy.stack import Postgres, Redis, Stack


@pytest.fixture(scope="session")
def cpu_services(tmp_path_factory):
    return compose.services(tmp_path_factory.mktemp("compose"), "cpu")


@pytest.fixture
def stack(cpu_services, tmp_path):
    """Only PostgreSQL and Redis are up."""
    with Postgres(cpu_services["postgres"]) as postgres, Redis(cpu_services["redis"]) as redis:
        yield Stack(cpu_services, postgres, redis, tmp_path)
