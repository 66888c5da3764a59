"""Replays with a step left out or put in, or some scratch spoiled. Any device can do them."""

import secrets
from collections.abc import Sequence

import torch

from grader.devices.protocol import Action, Program
from grader.devices.replay import movement, static_memory
from grader.messages import WORD_BYTES, Experiment, Experimented
from grader.recording.recorder import SCRATCH_POISON
from grader.recording.schema import Launch, Recording


class Experiments:
    def __init__(self, program: Program, recording: Recording, arguments: Sequence[torch.Tensor]) -> None:
        self._program = program
        self._arguments = arguments
        self._recording = recording
        self._written: list[torch.Tensor] = []
        """For each buffer of scratch, the numbers of the words that kernels wrote."""

    def run(self, request: Experiment) -> Experimented:
        scratch, actions = self._program.steps()
        buffers = [*scratch, *static_memory(self._recording, self._program.modules)]
        spoiled = self._bytes_to_spoil(buffers, request.spoiled_words)

        is_whole = not (request.skipped or request.spoiled_words)
        watched = buffers if is_whole else []
        changed = [torch.zeros_like(buffer, dtype=torch.bool) for buffer in watched]

        def launch(action: Action) -> None:
            before = [buffer.clone() for buffer in watched]
            action()
            for buffer, old, flags in zip(watched, before, changed, strict=True):
                flags |= buffer != old
            for buffer, places in zip(buffers, spoiled, strict=True):
                buffer[places] = SCRATCH_POISON

        for number, (step, action) in enumerate(zip(self._recording.steps, actions, strict=True)):
            if number not in request.skipped:
                launch(action) if isinstance(step, Launch) else action()
            for inserted in (inserted for after, inserted in request.inserted if after == number):
                movement(inserted, [*self._arguments, *scratch])()

        if is_whole:
            self._written = list(map(_words_with, changed))
        return Experimented(written_words=sum(map(len, self._written)))

    def _bytes_to_spoil(self, buffers: Sequence[torch.Tensor], count: int) -> list[torch.Tensor]:
        total = sum(map(len, self._written))
        picks = secrets.SystemRandom().sample(range(total), min(count, total))

        places, first = [], 0
        for number, buffer in enumerate(buffers):
            written = self._written[number] if picks else torch.empty(0)
            words = [int(written[pick - first]) for pick in picks if 0 <= pick - first < len(written)]
            offsets = [word * WORD_BYTES + byte for word in words for byte in range(WORD_BYTES)]
            places.append(torch.tensor([each for each in offsets if each < len(buffer)], dtype=torch.long))
            first += len(written)
        return places


def warm_up_experiments(device: torch.device) -> None:
    """Use each of torch's kernels that an experiment does."""
    buffer = torch.zeros(1 << 16, dtype=torch.uint8, device=device)
    flags = torch.zeros_like(buffer, dtype=torch.bool)
    flags |= buffer == buffer.clone()
    buffer[_words_with(flags).cpu()] = SCRATCH_POISON


def _words_with(flags: torch.Tensor) -> torch.Tensor:
    words: torch.Tensor = (flags.nonzero()[:, 0] // WORD_BYTES).unique_consecutive()
    return words
