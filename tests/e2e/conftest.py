import pytest

from tests.e2e import add_one, isolation
from tests.e2e.server import Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Has the built-in problems, `add-one`, and `impatient`, which is add-one with a short time limit."""
    folder = tmp_path_factory.mktemp("server")
    more_problems = tmp_path_factory.mktemp("problems")
    add_one.copy_with_limits(more_problems, "impatient", "case_seconds = 0.2")

    environment = isolation.plant_secrets(folder)
    environment["KERNELGRADE_PROBLEM_DIRS"] = f"{add_one.PROBLEM_DIR}:{more_problems}"
    # A pause must not cost a result its cause or its picture.
    environment["KERNELGRADE_TIME_SCALE"] = "5"
    with Server(folder, environment=environment) as server:
        yield server
