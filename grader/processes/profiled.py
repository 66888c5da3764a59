"""What Nsight Compute runs: `python -m grader.processes.profiled REQUEST ARENA`.

It repeats the recorded steps once. It must never start the clock, since CUPTI and Nsight Compute cannot share
a process.
"""

import sys
from contextlib import nullcontext
from pathlib import Path

import torch

from grader.devices.cuda.device import CudaDevice
from grader.messages import ProfileSteps


def main(file: str, arena_descriptor: str) -> None:
    request = ProfileSteps.model_validate_json(Path(file).read_bytes())
    device = CudaDevice(request.device)
    arena = device.attach(request.attach, int(arena_descriptor))

    program = device.program(request.prepare, arena)
    _, actions = program.steps()
    for number, action in enumerate(actions):
        with torch.cuda.profiler.profile() if number in request.steps else nullcontext():
            action()
    device.synchronize()


if __name__ == "__main__":
    main(*sys.argv[1:])
