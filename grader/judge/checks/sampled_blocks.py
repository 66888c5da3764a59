"""Where the benchmark is too large to run, a few of its blocks are run on the hard values.

Beyond a spot check, only the elements that they write are judged. So this needs blocks that finish their
elements alone: one launch, with no atomics. Whatever else goes wrong may come from the sampling, and is left
for a GPU to judge.
"""

import math
import re
import zlib

import torch

from grader.judge.cases.arguments import Arguments
from grader.judge.cases.staging import poison
from grader.judge.cases.tiles import TiledBenchmark, fill_with_copies
from grader.judge.checks.compare import same_bits, within, zeroed
from grader.judge.checks.hard_values import naming_values
from grader.judge.machine import Machine
from grader.judge.rejection import Rejection
from grader.judge.sessions.replayer import Replayable, ReplayerSession, spot_check_of
from grader.judge.sessions.reports import FINDINGS
from grader.judge.submission import Submission
from grader.messages import Replay
from grader.recording.schema import Copy, Fill, Launch, Recording
from grader.results import Failure, Verdict

_MAX_BLOCKS = 16
_MAX_FLOPS = 1 << 27
_MAX_BYTES = 1 << 22

# Far more than that much work takes, so that a busy host gives the same verdict.
_SECONDS = 5

_SHARES_WORK = re.compile(rb"(?<![.\w])((atom|red|cp\.reduce)\.|ld\.\S*(volatile|acquire|relaxed))")


def check_sampled_blocks(
    machine: Machine,
    submission: Submission,
    replayer: ReplayerSession,
    benchmark: TiledBenchmark,
    steps: Replayable,
    seed: str,
) -> None:
    """This may end the replayer, so it comes last."""
    whole, arena = benchmark.whole, replayer.arena
    try:
        replayer.spot_check(spot_check_of(whole, steps.recording))
    except Rejection as rejection:
        if rejection.reason in FINDINGS:
            raise
        return

    if not (blocks := _affordable_blocks(submission, whole, steps.recording)):
        return

    outputs = {each.name: arena.tensor(whole.slots[each.name]) for each in submission.problem.spec.outputs}
    for name, tile in benchmark.tile.hard_values():
        for argument, slot in whole.slots.items():
            if isinstance(value := tile.inputs.get(argument), torch.Tensor):
                fill_with_copies(arena.tensor(slot), value)
            else:
                poison(arena.tensor(slot))

        request = Replay(checked=False, sampled=blocks, sample_seed=zlib.crc32(f"{seed}{name}".encode()))
        try:
            replayer.prepare(steps, whole)
            replayer.replay_in_place(request, machine.seconds(_SECONDS))
        except Rejection:
            return

        with naming_values(name):
            _check_written(submission, tile, outputs)


def _affordable_blocks(submission: Submission, whole: Arguments, recording: Recording) -> int:
    before, launch = recording.steps[:-1], recording.steps[-1] if recording.steps else None
    if not isinstance(launch, Launch) or launch.configuration.cooperative:
        return 0
    if any(not isinstance(step, Fill | Copy) or step.target.buffer < len(whole.slots) for step in before):
        return 0
    if _SHARES_WORK.search(recording.code[recording.kernels[launch.kernel].code].ptx):
        return 0

    work = submission.reference.work(*whole.inputs.values())
    share = min(_MAX_FLOPS / max(work.flops, 1), _MAX_BYTES / max(work.bytes_read + work.bytes_written, 1))
    clusters = math.prod(launch.configuration.grid) // math.prod(launch.configuration.cluster)
    return min(_MAX_BLOCKS, int(share * clusters))


def _check_written(submission: Submission, tile: Arguments, outputs: dict[str, torch.Tensor]) -> None:
    spec, answer = submission.problem.spec, submission.answer(tile)
    for output in (output for output in spec.outputs if not output.checker):
        whole, right = outputs[output.name], answer.expected[output.name]
        places = (~same_bits(whole, poison(whole.new_empty(1)))).nonzero()
        in_tile, free = (places % torch.tensor(right.shape)).unbind(1), answer.free.get(output.name)
        got, expected = (
            zeroed(whole[places.unbind(1)], None if free is None else free[in_tile]),
            right[in_tile],
        )

        tolerance = answer.tolerance(output, right)
        if len(got) and len(wrong := (~within(got, expected, tolerance)).nonzero()):
            first = int(wrong[0])
            message = (
                f"{len(wrong)} of the {len(got)} elements of {output.name} that a sample of the blocks "
                f"wrote are wrong. At {places[first].tolist()}: got {got[first].item():.6g}, expected "
                f"{expected[first].item():.6g}."
            )
            raise Rejection(Verdict.WRONG_ANSWER, Failure(message=message))
