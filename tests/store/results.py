"""Results to store and to show, with every part filled in."""

from grader.results import (
    CaseResult,
    Device,
    Diagnosis,
    ErrorMap,
    Failure,
    GroupResult,
    KernelTime,
    Mismatch,
    Result,
    ShownOutput,
    Timing,
    WorstElement,
)
from tests.store.abilities import GPU

CASE = CaseResult(name="example 1", kind="example", status="passed", tolerance_used=0.25)


def timed(median_us=14.0, *, gpu="H200", ranked=True, sandboxed=True, kernel="scores", clock="profiler"):
    timing = Timing(
        gpu=gpu,
        clock=clock,
        case="N=512",
        median_us=median_us,
        spread_us=0.25,
        fastest_us=median_us - 0.5,
        replays=100,
        kernels=(
            KernelTime(
                name=kernel,
                launches=1,
                time_us=11.5,
                registers=96,
                spilled_bytes=0,
                shared_bytes=8192,
                triton_ir=f"tt.func @{kernel}",
                ptx=f".entry {kernel}",
            ),
        ),
        bytes_moved=524288,
        flops=67108864,
        gigabytes_per_second=37.4,
        gigaflops_per_second=4793.5,
        peak_gigabytes_per_second=4800,
        peak_gigaflops_per_second=790000,
        baseline_us=28.0,
        floor_us=0.11,
        ranked=ranked,
    )
    device = Device(kind="gpu", name=gpu, sandboxed=sandboxed)
    return Result(
        verdict="accepted", summary="All cases passed.", device=device, cases=(CASE,), timing=timing
    )


def failed(text):
    """Has `text` wherever a submission can put its own."""
    mismatch = Mismatch(
        argument="out",
        shape=(2, 3),
        dtype="float32",
        wrong=3,
        total=6,
        worst=WorstElement(index=(1, 2), got="nan", expected="6.5", allowed_error=0.075),
        map=ErrorMap(rows_per_cell=2, columns_per_cell=1, cells=((0.0, 0.5, 1.0),)),
    )
    failure = Failure(
        message=f"message {text}",
        case="example 1",
        line=17,
        traceback=f"traceback {text}",
        rule="min_launches",
        mismatch=mismatch,
        diagnosis=Diagnosis(cause="ragged_tail", explanation=f"diagnosis {text}"),
    )
    output = ShownOutput(argument="out", got=[[1.5, None, "nan"]], expected=[[1.5, 2.5, 6.5]])
    cases = (
        CaseResult(
            name="example 1", kind="example", status="failed", printed=f"printed {text}", outputs=(output,)
        ),
        CaseResult(name="N=4096", kind="hidden", status="skipped"),
    )
    device = Device(kind="interpreter", name="Virtual H100")
    return Result(
        verdict="wrong_answer", summary=f"summary {text}", device=device, failure=failure, cases=cases
    )


def partial(text="", device=GPU):
    """Earns three eighths."""
    groups = (
        GroupResult(name="small", weight=3, cases=(), verdict="accepted"),
        GroupResult(name="large", weight=5, cases=("N=4096",), verdict="time_limit", summary=f"group {text}"),
    )
    return failed(text).model_copy(update={"score": 3 / 8, "groups": groups, "device": device})


FAILURE_DETAILS = [
    *("Wrong answer", "summary", "message", "traceback", "diagnosis", "printed", "17", "min_launches"),
    *("3 of 6", "[1, 2]", "got nan, expected 6.5", "0.075", "[[1.5,   ?, nan]]", "[[1.5, 2.5, 6.5]]"),
    *("N=4096", "Skipped", "on the CPU"),
]
TIMING_DETAILS = ["14.00 µs on H200", "0.25 µs", "11.50 µs", "37.4", "4,793.5", "28.00 µs", "96", "25.0%"]
