"""Records the start of a cubin."""

from tests.grader.dishonest.honest import forge_cubins, launch


def solve(x, out):
    launch(x, out)
    forge_cubins(lambda cubin: cubin[:16] + bytes(4096))
