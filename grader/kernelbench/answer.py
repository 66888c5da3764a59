"""An answer's model, called with the reference's weights in place of its own."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch

from grader.kernelbench.own_weights import OwnWeights
from grader.kernelbench.substitution import Substitution


class AnswerModel:
    def __init__(
        self, build: Callable[[], torch.nn.Module], substitution: Substitution | None = None
    ) -> None:
        self._substitution = substitution or Substitution()
        self._own = OwnWeights(build, self._substitution)

    def __call__(self, inputs: Sequence[Any], given: Mapping[str, torch.Tensor]) -> object:
        with torch.no_grad():
            return self._substitution.call(self._own.model, inputs, self._own.replaced_by(given))
