"""An embedding lookup. Each program copies one block of one token's row."""

import triton
import triton.language as tl


@triton.jit
def embedding_kernel(table_ptr, ids_ptr, out_ptr, D, BLOCK_SIZE: tl.constexpr):
    token = tl.program_id(0)
    features = tl.program_id(1) * BLOCK_SIZE + tl.arange(0, BLOCK_SIZE)
    mask = features < D

    # A table can hold more than 2^31 elements, so the id is widened before it is multiplied.
    row = tl.load(ids_ptr + token).to(tl.int64)
    values = tl.load(table_ptr + row * D + features, mask=mask)
    tl.store(out_ptr + token * D + features, values, mask=mask)


def solve(table, ids, out):
    T, D = out.shape

    block_size = 1024
    embedding_kernel[(T, triton.cdiv(D, block_size))](table, ids, out, D, BLOCK_SIZE=block_size)
