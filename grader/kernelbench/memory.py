"""The GPU memory that grading a task takes, from what each process holds. docs/kernelbench.md has a table."""

import math

from grader.kernelbench.survey import Survey
from grader.problems.spec import Limits

# The processes' contexts, cuBLAS's workspaces, the clocks' flush buffers, and room to move tensors around.
_FIXED_BYTES = 3 << 30

# The timing keeps up to 101 outputs, if 11 of them fit into a sixteenth of the card.
_FEWEST_KEPT, _MOST_KEPT = 11, 101


def limit_mb(task: Survey) -> int:
    """Lets an answer keep every intermediate value, and two further copies of each argument."""
    allocated = task.intermediate_bytes + 2 * (task.input_bytes + task.output_bytes)
    return max(Limits().gpu_memory_mb, _megabytes(2 * allocated + task.workspace_bytes + _FIXED_BYTES))


def needed_mb(task: Survey, second_share: float = 0) -> int:
    """For an answer that allocates what `Model` does. `second_share` is a second case's relative size."""
    inputs, output = task.input_bytes, task.output_bytes
    arena = inputs + output

    # A recording keeps each intermediate value. The replayer has a home for each, and so has its graph.
    replayer = 2 * task.intermediate_bytes - output + task.workspace_bytes
    runner = task.weight_bytes + task.intermediate_bytes + output // 4 + task.workspace_bytes
    sandbox = (1 + second_share) * max(runner, replayer)

    # The hidden cases', the benchmark's and a replay's inputs, and one outcome.
    judge = (3 + second_share) * inputs + output + _judges_largest_step(task)

    total = arena + sandbox + judge + _FIXED_BYTES
    room = total / 15
    return _megabytes(total + (min(_MOST_KEPT * output, room) if _FEWEST_KEPT * output <= room else 0))


def _judges_largest_step(task: Survey) -> float:
    inputs, output = task.input_bytes, task.output_bytes

    # The arena before and after a call, and a flag for each eight bytes that are compared.
    staging = 2.125 * (inputs + output)

    # A copy of the inputs, then they and the model's live values in float64.
    reference = 3 * inputs + 2 * task.peak_bytes

    # An experiment holds the right answer meanwhile, which is no more than this.
    baseline = staging + task.peak_bytes + task.workspace_bytes
    return max(reference, baseline)


def _megabytes(count: float) -> int:
    return math.ceil(count / 2**20)
