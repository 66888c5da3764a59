import gc
import os
from contextlib import ExitStack, closing

import hypothesis
import pytest

# torch's threads spin while they wait for each other, which is ruinous when every core is busy.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# With small pages, a third of the time that drawing a large case takes goes to page faults.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")

# At Python's own pace, the search for cycles takes a fourteenth of the time of the web app's tests.
gc.set_threshold(20_000)

hypothesis.settings.register_profile(
    "unhurried", deadline=None, suppress_health_check=[hypothesis.HealthCheck.too_slow]
)
hypothesis.settings.load_profile("unhurried")

# The judge leaves these steps out if they take more than a few seconds, as they may on a busy machine.
_BRIEF_STEPS = ("analyses.explanation", "analyses.failure_picture")


def lacking(what):
    """In CI nothing may be missing."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{what} is not installed")


def _running(name):
    from tests import services

    with ExitStack() as stack:
        try:
            service = stack.enter_context(getattr(services, name)())
        except services.NotInstalledError as error:
            lacking(error)
        yield service


@pytest.fixture(scope="session")
def postgres():
    """Shared, so a test that stops it must start it again."""
    yield from _running("Postgres")


@pytest.fixture
def redis():
    yield from _running("Redis")


@pytest.fixture(params=["laptop", "cluster"])
def setting(request):
    """SQLite with a folder for a broker, or PostgreSQL with Redis."""
    return request.param


@pytest.fixture(scope="session")
def migrated_template(postgres):
    from store.database import Database

    with closing(Database(url := postgres.new_database())) as database:
        database.migrate()
    return url


@pytest.fixture
def database_url(request, setting, tmp_path):
    """Of a database without rows. If the test uses `own_database`, it may have the schema already."""
    if setting == "laptop":
        yield f"sqlite:///{tmp_path}/test.db"
        return

    postgres = request.getfixturevalue("postgres")
    like = [request.getfixturevalue("migrated_template")] if "own_database" in request.fixturenames else []
    yield (url := postgres.new_database(*like))
    postgres.drop_database(url)


@pytest.fixture
def broker_url(request, setting):
    return "filesystem://" if setting == "laptop" else request.getfixturevalue("redis").url


@pytest.fixture
def own_database(database_url):
    """For a test that changes the schema or the engine, or leaves threads that use it."""
    from store.database import Database

    with closing(Database(database_url)) as database:
        database.migrate()
        yield database


@pytest.fixture(scope="session")
def laptop_database(tmp_path_factory):
    from tests.reused_database import ReusedDatabase

    with closing(ReusedDatabase(f"sqlite:///{tmp_path_factory.mktemp('database')}/test.db")) as database:
        yield database


@pytest.fixture(scope="session")
def cluster_database(postgres):
    from tests.reused_database import ReusedDatabase

    with closing(ReusedDatabase(postgres.new_database())) as database:
        yield database


@pytest.fixture
def database(request, setting):
    """Has the schema and no rows."""
    database = request.getfixturevalue(f"{setting}_database")
    database.empty()
    return database


@pytest.fixture
def commit(database):
    """Call a query in a transaction of its own."""

    def commit(query, *arguments, **keywords):
        with database.transaction() as session:
            return query(session, *arguments, **keywords)

    return commit


@pytest.fixture(scope="session")
def grader():
    """A real grader, on the GPU if there is one."""
    from grader.judge import Grader

    with pytest.MonkeyPatch.context() as patch, Grader() as grader:
        for step in _BRIEF_STEPS:
            patch.setattr(f"grader.judge.{step}._SECONDS", 15)
        yield grader


def pytest_collection_modifyitems(items):
    needing_gpu = [item for item in items if item.get_closest_marker("gpu")]
    if needing_gpu:
        import torch

        if not torch.cuda.is_available():
            for item in needing_gpu:
                item.add_marker(pytest.mark.skip(reason="needs an NVIDIA GPU"))


def pytest_collection_finish():
    """The modules and the tests last until the end."""
    gc.freeze()
