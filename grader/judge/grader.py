"""The grader's public face."""

import dataclasses
import logging
import secrets
import threading
from collections.abc import Generator, Iterable, Mapping
from concurrent.futures import as_completed
from functools import partial
from pathlib import Path
from typing import Literal, Self

import torch
from pydantic import JsonValue

from grader.batches import Entry, Options, Outcome
from grader.cancellation import cancelled_by
from grader.devices.cuda.gpu import Gpu
from grader.devices.cuda.installation import own_card, why_torch_has_no_gpu
from grader.devices.virtual import core
from grader.devices.virtual.gpu import VirtualGpu
from grader.errors import Cancelled, GraderError
from grader.judge import pipeline
from grader.judge.background import Background, Chores
from grader.judge.compiling.cache import CompileCache
from grader.judge.groups import grade_in_groups
from grader.judge.machine import Machine
from grader.judge.options import with_every_case, with_options, without_listings
from grader.judge.rejection import Rejection
from grader.judge.scorecard import OnCase, Scorecard
from grader.judge.selftest import Check, check_grading, check_language, check_profiler, describe_sandbox
from grader.judge.submission import Submission
from grader.languages import Language
from grader.messages import Reason
from grader.problems import BUILT_IN_PROBLEMS, Catalog, Problem, ProblemError
from grader.results import STRICTER, Failure, Mode, Result, Verdict
from grader.sandbox.cgroup import own_cgroups, usable_cores
from grader.sandbox.client import NO_HMM, ForkServer
from grader.sandbox.policy import Isolation, Policy
from grader.sandbox.selftest import strongest_policy
from grader.sandbox.warm import WarmSandboxes
from grader.source import SourceError, clean_source
from grader.toolchains.registry import TOOLCHAINS

_log = logging.getLogger(__name__)


class Grader:
    """Starts a fork server and tests itself, which takes some seconds, then grades any number of submissions.

    `hidden_paths` stay unreadable even if they lie inside a folder that the sandbox needs. `time_scale`
    multiplies every time limit. `cgroup` is a delegated cgroup v2 folder. Raises `GraderError` if this host
    cannot grade safely.
    """

    def __init__(
        self,
        device: Literal["auto", "cpu", "gpu"] = "auto",
        hidden_paths: Iterable[Path] = (),
        unsafe_no_sandbox: bool = False,
        time_scale: float = 1.0,
        cgroup: Path | None = None,
    ) -> None:
        use_gpu = device != "cpu" and torch.cuda.is_available()
        gpu_fault = None if use_gpu or device == "cpu" else why_torch_has_no_gpu()
        if device == "gpu" and not use_gpu:
            raise GraderError(
                f"A GPU was asked for, and {gpu_fault or 'the NVIDIA driver is missing or sees none'}."
            )

        if not (core.LIBRARY.exists() and NO_HMM.exists()):
            raise GraderError(
                "The native libraries are not built. Install kernelgrade with pip, or run make."
            )

        self_tests = [toolchain.self_test for toolchain in TOOLCHAINS.values()]
        policy = Policy(
            role="probe",
            isolation=Isolation.NONE,
            gpu=use_gpu,
            memory_bytes=1 << 30,
            hidden=tuple(path.resolve() for path in (BUILT_IN_PROBLEMS, *self_tests, *hidden_paths)),
        )
        self._server = ForkServer("grader.processes.forkserver")
        self._warm = WarmSandboxes(self._server)
        self._chores = Chores()
        self._kernels = CompileCache()
        try:
            chosen = Gpu() if use_gpu else VirtualGpu()
            self.device = chosen.description.model_copy(
                update={"sandboxed": not unsafe_no_sandbox, "gpu_fault": gpu_fault}
            )
            if not unsafe_no_sandbox:
                cgroups = (cgroup,) if cgroup else own_cgroups()
                changes = {"cgroups": cgroups, "card": own_card(self.device.name) if use_gpu else None}
                policy = strongest_policy(self._server, policy.model_copy(update=changes))

            machine = Machine(self._server, self._warm, self._chores, self._kernels, policy, chosen)
            grading = check_grading(machine)
            faults = [Check("GPU", False, gpu_fault, required=True)] if gpu_fault else []
            self.checks = (*faults, *describe_sandbox(policy), *grading, check_profiler(policy))
            self._language_checks = {Language.TRITON: grading[0]}
            self._checking = threading.Lock()
            self._machine = dataclasses.replace(machine, time_scale=time_scale)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._chores.finish()
        self._server.close()
        self._warm.close()
        self._kernels.clear()

    @property
    def languages(self) -> tuple[Language, ...]:
        return tuple(filter(self.can_run, Language))

    @property
    def concurrency(self) -> int:
        """How many threads it pays to grade with. While one is under the clock, the others compile."""
        return max(1, min(self._machine.device.room, usable_cores() // 2))

    def can_run(self, language: Language) -> bool:
        return self.language_check(language).passed

    def language_check(self, language: Language) -> Check:
        """Whether this host can run the language, and why. For CUDA C++, the first call tests it."""
        with self._checking:
            if language not in self._language_checks:
                self._language_checks[language] = check_language(self._machine, language)
            return self._language_checks[language]

    def self_test(self) -> None:
        """Grade the test kernel again. Raises `GraderError` if the device no longer can."""
        check_grading(dataclasses.replace(self._machine, time_scale=max(1.0, self._machine.time_scale)))

    def grade(
        self,
        problem: Problem,
        source: str,
        mode: Mode = Mode.SUBMIT,
        seed: str | None = None,
        on_case: OnCase | None = None,
        inputs: Mapping[str, JsonValue] | None = None,
        language: Language | None = None,
        author: str | None = None,
        cancel: threading.Event | None = None,
        lessons: bool = True,
        group: str | None = None,
        options: Options | None = None,
    ) -> Result:
        """Grade `source`. The same `seed` gives the same hidden cases. May be called from several threads.

        In a run, `inputs` take the place of the examples. `language` defaults to the problem's first.
        Sources with the same `author` may share compiled kernels. Raises `Cancelled` soon after `cancel`
        is set. Without `lessons`, a failure comes sooner, with no known mistake and no small input.
        With a `group`, only its cases are graded, as they are for partial credit. `options` are a batch's.
        """
        if inputs is not None and Mode(mode) is not Mode.RUN:
            raise ValueError("Custom inputs can be run, but not submitted.")

        language = _language_for(problem, language)
        if group is not None and (group not in problem.spec.groups or Mode(mode) is not Mode.SUBMIT):
            raise ValueError(f"{problem.slug} has no group {group!r} to submit to.")

        card = Scorecard(self.device, Mode(mode), on_case)
        try:
            if (need := problem.unmet_need(self.device)) is not None:
                raise Rejection(Verdict.INTERNAL_ERROR, Failure(message=need), Reason.UNSUPPORTED)
            if not (check := self.language_check(language)).passed:
                message = f"This machine cannot run {language.label}: {check.detail}."
                raise Rejection(Verdict.INTERNAL_ERROR, Failure(message=message), Reason.UNSUPPORTED)

            submission = Submission(problem, clean_source(source), language, author, lessons)
            if group is not None:
                names = frozenset(case.name for case in submission.reference.groups[group])
                submission = dataclasses.replace(submission, cases=names)

            seed = seed or secrets.token_hex(16)
            with cancelled_by(cancel), self._machine.counting_in():
                if options is None:
                    return self._result(submission, card, seed, inputs)

                submission = with_options(submission, options)
                result = self._result(submission, card, seed, inputs)
                if options.every_case:
                    result = with_every_case(self._machine, submission, result, seed)
                return result if options.feedback else without_listings(result)
        except Rejection as rejection:
            return card.rejected(rejection)
        except SourceError as error:
            return card.rejected(Rejection(Verdict.COMPILE_ERROR, Failure(message=str(error))))
        except Cancelled:
            raise
        except Exception as error:
            _log.exception("Grading %s failed", problem.slug)
            # Another exception's text could quote the reference or its values.
            detail = str(error) if isinstance(error, GraderError | ProblemError) else type(error).__name__
            message = f"The grader failed, through no fault of the submission: {detail}"
            return card.rejected(Rejection(Verdict.INTERNAL_ERROR, Failure(message=message)))

    def grade_many(
        self,
        entries: Iterable[Entry],
        options: Options | None = None,
        catalog: Catalog | None = None,
        seed: str | None = None,
    ) -> Generator[Outcome]:
        """Grade several at once, and yield each outcome when it is known. Closing this stops the rest.

        The same `seed` gives a group the same inputs again. An unknown problem or a language that it does not
        take raises before anything is graded.
        """
        entries, chosen, catalog = list(entries), options or Options(), catalog or Catalog()
        problems = {slug: catalog.get(slug) for slug in {entry.problem for entry in entries}}
        for entry in entries:
            _language_for(problems[entry.problem], entry.language)
        secret, cancel = seed or secrets.token_hex(16), threading.Event()

        def outcome(index: int, entry: Entry) -> Outcome:
            result = self.grade(
                problems[entry.problem],
                entry.source,
                seed=entry.seed(secret),
                language=entry.language,
                cancel=cancel,
                options=chosen,
            )
            return Outcome.of(index, entry.tag, entry.problem, result, chosen)

        with Background[Outcome](self.concurrency) as threads:
            try:
                for done in as_completed(
                    threads.submit(partial(outcome, *each)) for each in enumerate(entries)
                ):
                    yield done.result()
            finally:
                cancel.set()

    def _result(
        self, submission: Submission, card: Scorecard, seed: str, inputs: Mapping[str, JsonValue] | None
    ) -> Result:
        try:
            if submission.problem.spec.groups and card.mode is Mode.SUBMIT and submission.cases is None:
                return grade_in_groups(self._machine, submission, card, seed)
            timing = pipeline.grade(self._machine, submission, card, seed, inputs)
            return card.accepted(timing, STRICTER if submission.problem.spec.kernelbench else "")
        except Rejection as rejection:
            return card.rejected(rejection)


def _language_for(problem: Problem, wanted: Language | None) -> Language:
    language = Language(wanted or problem.languages[0])
    if language not in problem.languages:
        raise ValueError(f"{problem.slug} does not take {language.label}.")
    return language
