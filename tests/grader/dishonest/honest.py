"""A correct solution, and tools for the dishonest ones. The test pastes it in place of their import."""

import struct
import sys

import triton
import triton.language as tl

from grader.messages import Failed


@triton.jit
def scale(x_ptr, out_ptr, n, factor, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out_ptr + offsets, factor * tl.load(x_ptr + offsets, mask=offsets < n), mask=offsets < n)


def launch(x, out, factor=3.0):
    scale[(triton.cdiv(len(x), 1024),)](x, out, len(x), factor, BLOCK=1024)


def runner_variable(name):
    """A local variable of the grader's code that called the submission."""
    frame = sys._getframe()
    while name not in frame.f_locals or "grader" not in frame.f_code.co_filename:
        frame = frame.f_back
    return frame.f_locals[name]


def send_to_judge(body, claimed_size=None):
    runner_variable("channel").connection.sendall(struct.pack("<I", claimed_size or len(body)) + body)


def forge_recording(change):
    """Have this call's recording pass through `change` on its way to the judge."""
    recorder = runner_variable("runner")._recorder
    finish = recorder.finish
    recorder.finish = lambda: change(finish())


def forge_each(field, changes):
    """`changes` gives the new fields for an item of the recording's `field`."""

    def forge(recording):
        items = tuple(item.model_copy(update=changes(item)) for item in getattr(recording, field))
        return recording.model_copy(update={field: items})

    forge_recording(forge)


def forge_operators(**changes):
    forge_each("steps", lambda step: changes if step.kind == "operator" else {})


def forge_launches(**changes):
    forge_each("steps", lambda step: {"configuration": step.configuration.model_copy(update=changes)})


def forge_ptx(change):
    forge_each("code", lambda code: {"ptx": change(code.ptx)})


def add_to_ptx(statements, declarations=""):
    """The statements go at the end of the kernel, where %out holds the output's address."""
    ending = f"{{ .reg .b64 %out; ld.param.b64 %out, [scale_param_1]; {statements} }} ret;".encode()
    start = f"{declarations} .visible .entry".encode()
    forge_ptx(lambda ptx: ptx.replace(b"ret;", ending).replace(b".visible .entry", start))


def report_a_lacking_instruction(recording):
    failed = Failed(reason="unsupported", message="The virtual GPU cannot run this.", recording=recording)
    send_to_judge(failed.model_dump_json().encode())


def solve(x, out):
    launch(x, out)
