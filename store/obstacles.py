"""Why no live worker can take a submission, in words for its author. `store.scheduling.suits` is the rule."""

from collections.abc import Sequence
from typing import Protocol

from grader.languages import Language
from store.abilities import Abilities, unmet_need


class Demands(Protocol):
    """What a submission asks of a worker."""

    @property
    def problem(self) -> str: ...
    @property
    def problem_version(self) -> str: ...
    @property
    def language(self) -> Language: ...
    @property
    def wanted_gpu(self) -> str | None: ...


def obstacle(submission: Demands, workers: Sequence[Abilities]) -> str | None:
    """None if one of the workers can take it."""
    if not workers:
        return "No worker is up, so this waits until one starts."

    if submission.wanted_gpu:
        workers = [worker for worker in workers if worker.device.name == submission.wanted_gpu]
        if not workers:
            return f"No worker with the GPU {submission.wanted_gpu} is up."

    problem, language = submission.problem, submission.language
    workers = [worker for worker in workers if language in worker.languages]
    if not workers:
        return f"No worker that can run {language.label} is up."

    if any((problem, submission.problem_version) in worker.earlier_versions for worker in workers):
        return None

    workers = [worker for worker in workers if problem in worker.problem_versions]
    if not workers:
        return f"No worker that can run {language.label} has this problem."

    if need := unmet_need(workers, problem):
        return need

    versions = {worker.problem_versions[problem] for worker in workers if problem not in worker.unmet_needs}
    if submission.problem_version not in versions:
        return (
            f"This was submitted to version {submission.problem_version} of the problem, and the workers for "
            f"{language.label} have version {' or '.join(sorted(versions))}. "
            "Submit again, and tell an instructor if it recurs."
        )
    return None
