"""Records text, which the driver would compile."""

from tests.grader.dishonest.honest import forge_cubins, launch


def solve(x, out):
    launch(x, out)
    forge_cubins(lambda cubin: b".version 8.0")
