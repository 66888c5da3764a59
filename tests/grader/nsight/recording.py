"""What Nsight Compute 2025.3 made of sdpa-three-stage's tuned.py on an H200: a report and its pages."""

import lzma
from functools import cache
from pathlib import Path

from grader.nsight.pages import kernel_profiles
from grader.nsight.report import without_host_details
from grader.problems import BUILT_IN_PROBLEMS
from grader.profiles import Profile
from tests.store.results import timed

NAMES = ("scores_kernel", "softmax_kernel", "output_kernel")
SOURCE = (BUILT_IN_PROBLEMS / "sdpa-three-stage/solutions/accepted/tuned.py").read_text()


def recorded(name):
    return lzma.decompress((Path(__file__).parent / "recorded" / f"{name}.xz").read_bytes())


@cache
def profiled(source=SOURCE):
    report = without_host_details(recorded("attention.ncu-rep"), "solution.py")
    kernels = kernel_profiles(
        NAMES, source, recorded("metrics.csv").decode(), recorded("source.csv").decode()
    )
    profile = Profile(case="M=512, N=512, D=64", kernels=kernels, report_bytes=len(report), report=report)
    return timed().model_copy(update={"profile": profile})
