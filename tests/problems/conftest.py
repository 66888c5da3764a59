import pytest
import torch

from grader.authoring import Draw
from grader.judge.cases.modules import run_reference
from grader.problems import Catalog


@pytest.fixture(scope="session")
def load_reference():
    """The names in a built-in problem's reference.py, by slug."""
    catalog = Catalog()
    return lambda slug: run_reference(catalog.get(slug))


@pytest.fixture
def draw():
    return Draw(layout_seed=1, value_seed=2, device=torch.device("cpu"))


@pytest.fixture(autouse=True)
def _one_thread():
    """The references make many small calls, in which torch's threads would only wait for each other."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)
