"""The replayer's part of a grading: with none of the learner's code, the steps must be right again."""

from grader.judge.checks.dependence import check_dependence
from grader.judge.checks.hard_values import check_hard_values
from grader.judge.checks.replays import check_replay
from grader.judge.checks.sampled_blocks import check_sampled_blocks
from grader.judge.checks.stalled_warps import check_stalled_warps
from grader.judge.compiling.compilers import Compilers
from grader.judge.machine import Machine
from grader.judge.recorded import Recordings
from grader.judge.scorecard import Scorecard
from grader.judge.sessions.replayer import ReplayerSession
from grader.judge.submission import Submission


def replay(
    machine: Machine,
    submission: Submission,
    replayer: ReplayerSession,
    recordings: Recordings,
    compilers: Compilers,
    card: Scorecard,
    seed: str,
) -> None:
    for trial, steps, configuration, _ in recordings.calls:
        with card.blaming(trial, configuration):
            check_replay(submission, replayer, trial, steps, card.exhibits.of(trial, configuration))
            used = check_hard_values(submission, replayer, trial, steps.recording)
        card.note_tolerance(trial, used)

    check_dependence(submission, replayer, recordings.calls, card)

    if replayer.has_left_unfenced:
        card.note_unchecked("The card could not look for stray accesses around every buffer.")
    if replayer.is_card:
        check_stalled_warps(machine, submission, replayer, recordings.calls, compilers, card)

    if recordings.tiled is not None:
        benchmark, steps = recordings.tiled
        with card.blaming(card.trial_named(benchmark.tile.name)):
            check_sampled_blocks(machine, submission, replayer, benchmark, steps, seed)
