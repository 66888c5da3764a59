"""The state of each case while a submission is graded, and the result at the end."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from grader.devices.protocol import JudgeDevice
from grader.judge.cases.trials import Trial
from grader.judge.exhibits import Exhibits
from grader.judge.rejection import Rejection
from grader.messages import Reason
from grader.profiles import Profile
from grader.results import CaseResult, CaseStatus, Device, Mode, Result, Timing, Verdict

OnCase = Callable[[CaseResult], None]


class Scorecard:
    def __init__(self, device: Device, mode: Mode, on_case: OnCase | None) -> None:
        self._device = device
        self.mode = mode
        self.unchecked: str | None = None
        self.exhibits = Exhibits()
        self.profile: Profile | None = None
        self._on_case = on_case
        self._started = time.monotonic()
        self._cases: dict[Trial, CaseResult] = {}

    def enter(self, trials: Sequence[Trial], device: JudgeDevice, shows_exhibits: bool = True) -> list[Trial]:
        """Return those that this device can run."""
        self.exhibits = Exhibits(trials, shows_exhibits)
        for trial in trials:
            fits = trial.gpu_memory_mb <= (self._device.memory_mb or 0)
            can_run = trial.is_small or (device.timer is not None and fits)
            status = CaseStatus.NOT_RUN if can_run else CaseStatus.SKIPPED
            self._cases[trial] = CaseResult(name=trial.name, kind=trial.kind, status=status)
        return [trial for trial in trials if self._cases[trial].status is CaseStatus.NOT_RUN]

    def trial_named(self, name: str) -> Trial:
        return next(trial for trial in self._cases if trial.name == name)

    def note(self, trial: Trial, **details: object) -> None:
        self._cases[trial] = self._cases[trial].model_copy(update=details)

    def note_tolerance(self, trial: Trial, used: float) -> None:
        self.note(trial, tolerance_used=max(round(used, 4), self._cases[trial].tolerance_used or 0.0))

    def note_unchecked(self, sentences: str) -> None:
        if sentences not in (noted := self.unchecked or ""):
            self.unchecked = f"{sentences} {noted}".strip()

    def finish(self, trial: Trial, status: CaseStatus) -> None:
        if self._cases[trial].status is not status:
            self.note(
                trial, status=status, **({"tolerance_used": None} if status is CaseStatus.FAILED else {})
            )
            if self._on_case is not None:
                self._on_case(self._cases[trial])

    @contextmanager
    def blaming(self, trial: Trial, configuration: str | None = None) -> Iterator[None]:
        try:
            yield
        except Rejection as rejection:
            self.finish(trial, CaseStatus.FAILED)
            raise replace(rejection.amended(case=trial.name), configuration=configuration) from None

    def accepted(self, timing: Timing | None, remark: str = "") -> Result:
        statuses = [case.status for case in self._cases.values()]
        passed, skipped = statuses.count(CaseStatus.PASSED), statuses.count(CaseStatus.SKIPPED)
        noun = "example" if all(trial.is_visible for trial in self._cases) else "case"
        summary = f"Passed {passed} {noun}{'s' * (passed != 1)}"
        if any(trial.kind == "custom" for trial in self._cases):
            summary = "Passed your input"

        summary += f" on {self._device.name}."
        if skipped:
            larger = "1 larger one was" if skipped == 1 else f"{skipped} larger ones were"
            summary += f" {larger} skipped{', and nothing was timed' * (timing is None)}."
        if timing is not None:
            summary += f" The kernels take {timing.median_us:,.2f} µs."
            summary += "" if timing.ranked else f" That is not ranked, since {timing.why_unranked}."
        if self.unchecked:
            summary += f" {self.unchecked}"
        return self._result(
            Verdict.ACCEPTED,
            summary + remark,
            timing=timing,
            profile=self.profile,
            unchecked=self.unchecked,
            counters=self.exhibits.counters,
            picture=self.exhibits.picture,
        )

    def rejected(self, rejection: Rejection) -> Result:
        failure = rejection.failure
        if rejection.verdict is Verdict.INTERNAL_ERROR and rejection.reason is Reason.UNSUPPORTED:
            failure = failure.model_copy(update={"unsupported": True})
        if rejection.configuration:
            message = f"With the configuration {rejection.configuration}: {failure.message}"
            failure = failure.model_copy(update={"message": message})

        place = failure.case
        if failure.line:
            place = f"{place}, line {failure.line}" if place else f"Line {failure.line}"
        headline = failure.message.strip().partition("\n")[0][:300]
        summary = f"{place}: {headline}" if place else headline
        return self._result(
            rejection.verdict,
            summary,
            failure=failure,
            counters=rejection.counters,
            picture=rejection.picture,
        )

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
