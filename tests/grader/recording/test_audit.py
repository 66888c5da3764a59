import pytest

from grader.recording.audit import ForgedRecordingError, audit
from grader.recording.schema import (
    MAX_CONSTANT_BYTES,
    Code,
    Configuration,
    Copy,
    Fill,
    Kernel,
    Launch,
    Operator,
    Plain,
    Pointer,
    Recording,
    Scratch,
    Variable,
    View,
)

SIZES = [64, 64]
VIEW = View(buffer=1, dtype="float32", offset=0, shape=(4, 4), strides=(4, 1))
POINTER = Pointer(parameter=0, position=0, buffer=2, offset=8)
LAUNCH = Launch(
    line=5,
    kernel=0,
    configuration=Configuration(
        grid=(2, 1, 1), block=(128, 1, 1), shared_bytes=0, parameters=(bytes(8), b"\xff\xfe\xfd\xfc")
    ),
    pointers=(POINTER,),
)
RECORDING = Recording(
    steps=(Fill(line=3, target=VIEW, value="-inf"), Copy(line=4, source=VIEW, target=VIEW), LAUNCH),
    scratch=(Scratch(size=8, contents=bytes(8)),),
    kernels=(Kernel(name="k", symbol="k", code=0),),
    code=(Code(ptx=b".version 8.0\xff"),),
)


def changed(model, **changes):
    return model.model_copy(update=changes)


def copying(**changes):
    return {"steps": (Copy(line=4, source=changed(VIEW, **changes), target=VIEW),)}


def launching(**changes):
    return {"steps": (changed(LAUNCH, configuration=changed(LAUNCH.configuration, **changes)),)}


def pointing(**changes):
    return {"steps": (changed(LAUNCH, pointers=(changed(POINTER, **changes),)),)}


def calling(name, overload, results=(), **arguments):
    def operand(value):
        if isinstance(value, tuple):
            return tuple(map(operand, value))
        is_plain = isinstance(value, int | float | str)
        return Plain(type=type(value).__name__, text=str(value)) if is_plain else value

    operands = {key: operand(value) for key, value in arguments.items()}
    return {"steps": (Operator(line=4, name=name, overload=overload, arguments=operands, results=results),)}


def holding(**fields):
    return {"scratch": (*RECORDING.scratch, Scratch(**fields))}


FORGERIES = [
    ("a table of the wrong size", holding(size=8, contents=bytes(7))),
    ("too many tables", holding(size=MAX_CONSTANT_BYTES, contents=bytes(MAX_CONSTANT_BYTES))),
    ("a pointer outside the parameters", holding(size=8, pointers=(POINTER,))),
    ("a variable without code", holding(size=8, variable=Variable(code=1, symbol="v"))),
    ("a kernel without code", {"code": ()}),
    ("an unknown kernel", {"kernels": ()}),
    ("an unknown buffer", copying(buffer=3)),
    ("an unknown buffer", copying(dtype="load")),
    ("too few strides", copying(strides=(1,))),
    ("a view outside its buffer", copying(offset=1)),
    ("a view outside its buffer", copying(dtype="float64")),
    ("an impossible grid", launching(grid=(0, 1, 1))),
    ("an impossible grid", launching(grid=(1, 65536, 1))),
    ("an impossible block", launching(block=(32, 33, 1))),
    ("an impossible launch", launching(shared_bytes=1 << 21)),
    ("an impossible launch", launching(cluster=(17, 1, 1))),
    ("too many parameters", launching(parameters=(bytes(33 << 10),))),
    ("a pointer outside the parameters", pointing(position=1)),
    ("a pointer outside the parameters", pointing(parameter=2)),
    ("a pointer outside its buffer", pointing(offset=9)),
    ("a pointer outside its buffer", pointing(buffer=3)),
    ("an unknown operator", calling("normal_", "default", self=VIEW)),
    ("an unknown operator", calling("set_", "source_Tensor", self=VIEW, source=VIEW)),
    ("an unknown operator", calling("add", "overloads", self=VIEW)),
    ("no tensor of a known shape", calling("add", "str", a="a", b="b")),
    ("no tensor of a known shape", calling("where", "default", condition=VIEW)),
    ("a view outside its buffer", calling("exp", "default", self=changed(VIEW, offset=1))),
    ("a view outside its buffer", calling("exp", "default", (changed(VIEW, offset=1),), self=VIEW)),
    ("a view outside its buffer", calling("cat", "default", tensors=(VIEW, changed(VIEW, offset=1)))),
    ("an argument device", calling("exp", "default", self=VIEW, device="cpu")),
    ("an argument dtype", calling("sum", "default", self=VIEW, dtype=99)),
    ("an argument dim", calling("sum", "dim_IntList", self=VIEW, dim=(VIEW,))),
    ("an argument self", calling("exp", "default", self=None)),
    ("no dtype", calling("sum", "default", self=VIEW, dtype=Plain(type="dtype", text="load"))),
    ("tensors of a type", calling("exp", "default", self=changed(VIEW, dtype="qint32"))),
    ("tensors of a type", calling("add", "Tensor", self=1, other=2)),
    ("a mask as an index", calling("index", "Tensor", self=VIEW, indices=(changed(VIEW, dtype="bool"),))),
    ("random numbers", calling("scaled_dot_product_attention", "default", query=VIEW, dropout_p=0.5)),
]


@pytest.mark.parametrize(("fault", "changes"), FORGERIES, ids=[fault for fault, _ in FORGERIES])
def test_one_change_makes_an_honest_recording_a_forgery(fault, changes):
    audit(RECORDING, SIZES)

    with pytest.raises(ForgedRecordingError, match=fault):
        audit(changed(RECORDING, **changes), SIZES)
