"""How grading ends early."""

from grader.results import Failure, Verdict


class Rejection(Exception):
    def __init__(self, verdict: Verdict, failure: Failure) -> None:
        super().__init__(failure.message)
        self.verdict = verdict
        self.failure = failure

    def amended(self, **changes: object) -> "Rejection":
        return Rejection(self.verdict, self.failure.model_copy(update=changes))


def violation(rule: str, message: str, line: int | None = None) -> Rejection:
    return Rejection(Verdict.RULE_VIOLATION, Failure(message=message, rule=rule, line=line))
