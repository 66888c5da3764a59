"""Runs a recording under Nsight Compute, which starts `profiled` in this same sandbox.

Trust boundary: as in the replayer, no Python of the learner's runs here, and the kernels are the learner's.
"""

import os
import subprocess
import sys
from pathlib import Path

from grader.messages import REQUESTS, SOURCE_STEM, Assemble, Profiled, ProfileSteps
from grader.nsight import pages
from grader.nsight.lines import on_own_lines
from grader.nsight.report import without_host_details
from grader.profiles import MAX_REPORT_BYTES
from grader.recording.schema import Code, Launch
from grader.sandbox.channel import Channel
from grader.toolchains.registry import TOOLCHAINS

_REQUEST, _REPORT = Path("request.json"), Path("profile.ncu-rep")
_SECTIONS = (
    "SpeedOfLight",
    "LaunchStats",
    "Occupancy",
    "ComputeWorkloadAnalysis",
    "MemoryWorkloadAnalysis",
    "MemoryWorkloadAnalysis_Chart",
    "MemoryWorkloadAnalysis_Tables",
    "SchedulerStats",
    "WarpStateStats",
    "InstructionStats",
    "SourceCounters",
)


def profile(channel: Channel) -> None:
    """If anything fails, the process ends, and the judge reads what it has printed."""
    request = channel.receive(REQUESTS)
    assert isinstance(request, ProfileSteps)
    os.environ["NV_COMPUTE_PROFILER_DISABLE_STOCK_FILE_DEPLOYMENT"] = "1"

    source_name = SOURCE_STEM + request.language.suffix
    Path(source_name).write_text(request.source, "utf-8")
    _collect(request, source_name, arena=channel.descriptors.pop())

    # The pages are read from what the learner gets, which shows that it still opens.
    report = without_host_details(_REPORT.read_bytes(), source_name)
    _REPORT.write_bytes(report)

    recording = request.prepare.recording
    launches = [recording.steps[number] for number in sorted(request.steps)]
    names = [recording.kernels[launch.kernel].name for launch in launches if isinstance(launch, Launch)]
    kernels = pages.kernel_profiles(
        names, request.source, _page(request, pages.METRICS_PAGE), _page(request, pages.SOURCE_PAGE)
    )
    channel.send(Profiled(kernels=kernels, report=report if len(report) <= MAX_REPORT_BYTES else None))


def _collect(request: ProfileSteps, source_name: str, arena: int) -> None:
    cubins = tuple(_assembled(request, code, source_name) for code in request.prepare.recording.code)
    prepare = request.prepare.model_copy(update={"cubins": cubins})
    _REQUEST.write_text(request.model_copy(update={"prepare": prepare}).model_dump_json(), "utf-8")

    # The clocks are left alone: they are the operator's, and a killed profiler would leave them locked.
    command: list[str | Path] = [
        *(request.ncu, "--export", _REPORT, "--profile-from-start", "off", "--clock-control", "none"),
        *("--import-source", "yes", "--metrics", ",".join(pages.METRICS)),
        *(f"--section={section}" for section in _SECTIONS),
        *(sys.executable, "-P", "-m", "grader.processes.profiled", _REQUEST, str(arena)),
    ]
    subprocess.run(command, pass_fds=[arena], check=True)


def _assembled(request: ProfileSteps, code: Code, source_name: str) -> bytes:
    ptx = on_own_lines(code.ptx.decode(), source_name).encode()
    cubin = TOOLCHAINS[request.language].assemble(
        Assemble(
            language=request.language,
            code=code.model_copy(update={"ptx": ptx}),
            capability=request.device.properties.capability,
        )
    )
    if cubin is None:
        raise ValueError("The assembler refuses the PTX with its new line information.")
    return cubin


def _page(request: ProfileSteps, options: tuple[str, ...]) -> str:
    command: list[str | Path] = [request.ncu, "--import", _REPORT, "--csv", *options]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.decode(errors="replace")
