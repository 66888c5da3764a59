"""The options that ask for a profile, and a profile for a terminal."""

from pathlib import Path
from typing import Annotated

import typer

from app import profile_wording, wording
from app.cli.terminal import UsageError, say, say_table
from grader.profiles import KernelProfile, Profile
from grader.results import Mode

WantsProfile = Annotated[
    bool, typer.Option("--profile", help="If it is right, run the benchmark under Nsight Compute.")
]
ReportFile = Annotated[
    Path | None,
    typer.Option("--report", dir_okay=False, help="Profile, and save the report as this .ncu-rep file."),
]


def chosen_mode(is_run: bool, wants_profile: bool, report_file: Path | None) -> Mode:
    if not (wants_profile or report_file):
        return Mode.RUN if is_run else Mode.SUBMIT

    if is_run:
        raise UsageError("A profile is of the benchmark, so it goes with neither --run nor --inputs.")
    if report_file and not report_file.parent.is_dir():
        raise UsageError(f"Cannot write {report_file}: there is no folder {report_file.parent}.")
    return Mode.PROFILE


def save_report(report: bytes | None, file: Path) -> None:
    if report is None:
        say(f"There is no report, so {file} was not written.", "yellow", stderr=True)
        return

    try:
        file.write_bytes(report)
    except OSError as error:
        raise UsageError(f"Cannot write {file}: {error.strerror}.") from None


def show_profile(profile: Profile) -> None:
    if profile.unavailable:
        say()
        say(f"No profile. {profile.unavailable}", "yellow")

    for kernel in profile.kernels:
        _show_kernel(kernel)
    if profile.omitted_kernels:
        say(f"Smaller kernels that were not profiled: {profile.omitted_kernels}.", "dim")


def _show_kernel(kernel: KernelProfile) -> None:
    say()
    say(f"Profile of {kernel.name}, {wording.microseconds(kernel.time_us)}", "bold")
    say(profile_wording.bottleneck(kernel))
    say(f"Occupancy: {profile_wording.occupancy(kernel.occupancy)}")
    shares = (f"{unit} {share:.0f}%" for unit, share in profile_wording.throughputs(kernel))
    say(f"Of the peak: {', '.join(shares)}.")

    rows = [
        [str(each.line), f"{each.share}%", profile_wording.stall(each.stalls[0].reason), each.code]
        for each in kernel.lines
    ]
    say_table(["Line", "Samples", "Mostly", "Code"], rows)
