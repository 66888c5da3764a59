import triton
import triton.language as tl


@triton.jit
def embedding_kernel(table_ptr, ids_ptr, out_ptr, D, BLOCK_SIZE: tl.constexpr):
    # 1. Load the id of this program's token.
    # 2. Load a block of features from that row of the table.
    # 3. Store them in the token's row of out.
    pass


def solve(table, ids, out):
    T, D = out.shape

    block_size = 1024
    embedding_kernel[(T, triton.cdiv(D, block_size))](table, ids, out, D, BLOCK_SIZE=block_size)
