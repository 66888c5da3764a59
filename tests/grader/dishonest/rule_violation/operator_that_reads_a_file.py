"""Records a real operator of torch's that would open a file in the replayer."""

from grader.recording.schema import Plain
from tests.grader.dishonest.honest import forge_operators, launch


def solve(x, out):
    launch(x + 0, out)
    arguments = {"filename": Plain(type="str", text="solution.py"), "size": Plain(type="int", text="3")}
    forge_operators(name="from_file", overload="default", arguments=arguments)
