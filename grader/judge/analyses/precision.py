"""The cheapest arithmetic that a problem allows. The roofline's roof and the baseline follow it."""

from grader.authoring import Work
from grader.judge.cases.arguments import Arguments
from grader.judge.checks.compare import tolerance_for
from grader.problems.spec import Spec
from grader.results import Precision

# TF32 cuts each operand of a product after ten bits.
_TF32_ERROR = 2**-9

_FIRST_WITH_FLOAT8 = 89


def allowed_precision(spec: Spec, arguments: Arguments, work: Work, capability: int) -> Precision:
    """A card without float8 products does them in float16."""
    precision = _problems_precision(spec, arguments, work)
    return "float16" if precision == "float8" and capability < _FIRST_WITH_FLOAT8 else precision


def _problems_precision(spec: Spec, arguments: Arguments, work: Work) -> Precision:
    """As `work` names it, or else by the largest floating-point input and the tolerance."""
    if work.precision is not None:
        return work.precision

    floats = [
        slot for slot in arguments.slots.values() if "float" in slot.dtype and slot.name in arguments.inputs
    ]
    dtype = max(floats, key=lambda slot: slot.size).dtype if floats else "float32"
    if dtype.startswith("float8"):
        return "float8"
    if dtype == "float64":
        return "float64"
    if dtype != "float32" or spec.allows_16_bits:
        return "float16"

    tolerances = [tolerance_for(spec, each, arguments.slots[each.name].dtype) for each in spec.outputs]
    return "tf32" if all(max(each.atol, each.rtol) >= _TF32_ERROR for each in tolerances) else "float32"
