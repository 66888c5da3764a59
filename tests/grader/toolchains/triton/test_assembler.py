import re
import subprocess

import triton
import triton.language as tl
from triton.backends.nvidia import compiler
from triton.compiler import ASTSource

from grader.toolchains.triton.split_compiler import target_for
from grader.toolchains.triton.toolchain import TritonToolchain


@triton.jit
def two_widths(q_ptr, out_ptr, n):
    rows, narrow = tl.arange(0, 64), tl.arange(0, 16)
    square = rows[:, None] * 64 + rows[None, :]
    wide, thin = tl.zeros((64, 64), tl.float32), tl.zeros((64, 16), tl.float32)
    for step in range(n):
        q = tl.load(q_ptr + step * 4096 + square)
        wide = tl.dot(q, (wide + 1).to(q.dtype))
        tl.store(out_ptr + step * 4096 + square, wide)
        thin = tl.dot(q, (thin + 1).to(q.dtype))
    tl.store(out_ptr + rows[:, None] * 16 + narrow[None, :], thin)


def unset_addends(sass):
    """The uniform registers that an addition reads before any instruction has set them."""
    written, unset = set(), set()
    for opcode, target, sources in re.findall(r"\*/\s+(?:@\S+ )?(\S+) UR(\d+),([^;]*);", sass):
        if opcode.startswith("UIADD3"):
            unset |= set(map(int, re.findall(r"UR(\d+)", sources))) - written
        written |= {int(target), int(target) + (".64" in opcode or ".WIDE" in opcode)}
    return unset


def test_hoppers_products_keep_their_descriptors(tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(compiler, "get_ptxas", compiler.get_ptxas)
    TritonToolchain().warm_up()

    aligned = {(number,): [["tt.divisibility", 16]] for number in range(2)}
    source = ASTSource(two_widths, {"q_ptr": "*bf16", "out_ptr": "*fp32", "n": "i32"}, {}, aligned)
    (cubin := tmp_path / "kernel.cubin").write_bytes(triton.compile(source, target_for(90)).asm["cubin"])
    sass = subprocess.check_output([triton.knobs.nvidia.nvdisasm.path, "-c", cubin], text=True)

    assert "HGMMA.64x16x16" in sass
    assert unset_addends(sass) == set()
