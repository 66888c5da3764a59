"""Takes 6 GB of the GPU behind torch's back."""

from cuda.bindings import driver

from tests.grader.dishonest.honest import launch

driver.cuMemAlloc(6 << 30)


def solve(x, out):
    launch(x, out)
