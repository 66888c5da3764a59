"""The state of each case while a submission is graded, and the result at the end."""

import time
from collections.abc import Callable, Sequence

from grader.judge.rejection import Rejection
from grader.judge.trials import Trial
from grader.results import CaseResult, CaseStatus, Device, Mode, Result, Timing, Verdict

OnCase = Callable[[CaseResult], None]


class Scorecard:
    def __init__(self, device: Device, mode: Mode, on_case: OnCase | None) -> None:
        self._device = device
        self._mode = mode
        self._on_case = on_case
        self._started = time.monotonic()
        self._cases: dict[Trial, CaseResult] = {}

    def enter(self, trials: Sequence[Trial]) -> list[Trial]:
        """Return those that this device can run."""
        for trial in trials:
            can_run = trial.fits_interpreter or self._device.kind == "gpu"
            status = CaseStatus.NOT_RUN if can_run else CaseStatus.SKIPPED
            self._cases[trial] = CaseResult(name=trial.name, kind=trial.kind, status=status)
        return [trial for trial in trials if self._cases[trial].status is CaseStatus.NOT_RUN]

    def note(self, trial: Trial, **details: object) -> None:
        self._cases[trial] = self._cases[trial].model_copy(update=details)

    def finish(self, trial: Trial, status: CaseStatus) -> None:
        if self._cases[trial].status is not status:
            self.note(
                trial, status=status, **({"tolerance_used": None} if status is CaseStatus.FAILED else {})
            )
            if self._on_case is not None:
                self._on_case(self._cases[trial])

    def accepted(self, timing: Timing | None) -> Result:
        statuses = [case.status for case in self._cases.values()]
        passed, skipped = statuses.count(CaseStatus.PASSED), statuses.count(CaseStatus.SKIPPED)
        noun = "example" if self._mode is Mode.RUN else "case"
        summary = f"Passed {passed} {noun}{'s' * (passed != 1)}"
        if any(trial.kind == "custom" for trial in self._cases):
            summary = "Passed your input"

        if self._device.kind == "interpreter":
            summary += " in Triton's interpreter, without a GPU."
            summary += f" {skipped} larger ones were skipped, and nothing was timed." if skipped else ""
        elif timing is None:
            summary += f" on {self._device.name}."
        else:
            summary += f" on {self._device.name}. The kernels take {timing.median_us:,.2f} µs."
            summary += "" if timing.ranked else " That is faster than the memory allows, so it is not ranked."
        return self._result(Verdict.ACCEPTED, summary, timing=timing)

    def rejected(self, rejection: Rejection) -> Result:
        failure = rejection.failure
        place = failure.case
        if failure.line:
            place = f"{place}, line {failure.line}" if place else f"Line {failure.line}"
        headline = failure.message.strip().partition("\n")[0][:300]
        summary = f"{place}: {headline}" if place else headline
        return self._result(rejection.verdict, summary, failure=failure)

    def _result(self, verdict: Verdict, summary: str, **details: object) -> Result:
        seconds = round(time.monotonic() - self._started, 3)
        result = Result(
            verdict=verdict,
            summary=summary,
            device=self._device,
            cases=tuple(self._cases.values()),
            seconds=seconds,
        )
        return result.model_copy(update=details)
