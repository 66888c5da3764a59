import pytest


@pytest.fixture(scope="session")
def grader():
    """A real grader, on the GPU if there is one."""
    from grader.judge import Grader

    with Grader() as grader:
        yield grader


def pytest_collection_modifyitems(items):
    needing_gpu = [item for item in items if item.get_closest_marker("gpu")]
    if needing_gpu:
        import torch

        if not torch.cuda.is_available():
            for item in needing_gpu:
                item.add_marker(pytest.mark.skip(reason="needs an NVIDIA GPU"))
