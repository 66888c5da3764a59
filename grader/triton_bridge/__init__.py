"""Everything that depends on Triton's internals. The problem in self-test/ checks it at each start-up."""

from grader.triton_bridge.compilation import compile_refusal, warm_up
from grader.triton_bridge.gpu import GpuLauncher
from grader.triton_bridge.halves import Fetch, fetch_second_halves, second_half
from grader.triton_bridge.interpreter.launcher import InterpretingLauncher
from grader.triton_bridge.interpreter.memory import OutOfBoundsError
from grader.triton_bridge.interpreter.numerics import UnsupportedError
from grader.triton_bridge.launcher import Launcher
from grader.triton_bridge.scouting import ScoutingLauncher

__all__ = [
    "Fetch",
    "GpuLauncher",
    "InterpretingLauncher",
    "Launcher",
    "OutOfBoundsError",
    "ScoutingLauncher",
    "UnsupportedError",
    "compile_refusal",
    "fetch_second_halves",
    "second_half",
    "warm_up",
]
