"""The backward pass of causal attention, from the forward pass's output and logsumexp."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from grader.authoring import Case, Draw, Inputs, Work

CHUNK = 256
aten = torch.ops.aten


def causal_scores(q: Tensor, k: Tensor) -> Tensor:
    """The queries are those of the last tokens."""
    keys = torch.arange(k.shape[1], device=k.device)
    return (q / math.sqrt(q.shape[2]) @ k.mT).masked_fill_(keys > keys[-q.shape[1] :, None], -math.inf)


def reference(q: Tensor, k: Tensor, v: Tensor, o: Tensor, lse: Tensor, do: Tensor) -> Inputs:
    q, k, v, o, lse, do = (each.double() for each in (q, k, v, o, lse, do))
    p = causal_scores(q, k).sub_(lse[..., None]).exp_()
    ds = (do @ v.mT).sub_((do * o).sum(dim=2, keepdim=True)).mul_(p)

    scale = q.shape[2] ** -0.5
    return {"dq": ds @ k * scale, "dk": ds.mT @ q * scale, "dv": p.mT @ do}


def backward_alone(
    q: Tensor, k: Tensor, v: Tensor, o: Tensor, lse: Tensor, do: Tensor, *outputs: Tensor
) -> None:
    """The operator that autograd calls for PyTorch's FlashAttention."""
    saved, L = [each[None] for each in (do, q, k, v, o, lse)], q.shape[1]
    if q.is_cuda:
        # Only dropout reads the seed and the offset.
        unused = q.new_empty(2, dtype=torch.int64)
        operator = aten._scaled_dot_product_flash_attention_backward
        gradients = operator(*saved, None, None, L, L, 0.0, True, unused, unused)
    else:
        gradients = aten._scaled_dot_product_flash_attention_for_cpu_backward(*saved, 0.0, True)

    for output, gradient in zip(outputs, gradients, strict=True):
        output.copy_(gradient[0])


@torch.enable_grad()
def by_autograd(
    q: Tensor, k: Tensor, v: Tensor, o: Tensor, lse: Tensor, do: Tensor, *outputs: Tensor
) -> None:
    """It repeats the forward pass, but PyTorch chooses the kernels."""
    leaves = [each[None].detach().requires_grad_() for each in (q, k, v)]
    result = functional.scaled_dot_product_attention(*leaves, is_causal=True)
    for output, gradient in zip(outputs, torch.autograd.grad(result, leaves, do[None]), strict=True):
        output.copy_(gradient[0])


baseline = [backward_alone, by_autograd]


def work(q: Tensor, k: Tensor, v: Tensor, o: Tensor, lse: Tensor, do: Tensor) -> Work:
    # Five products over the lower triangle.
    flops = 5 * q.numel() * (q.shape[1] + 1)
    return Work(flops=flops, bytes_read=5 * q.nbytes + lse.nbytes, bytes_written=3 * q.nbytes)


def check(q: Tensor, k: Tensor, v: Tensor, o: Tensor, lse: Tensor, do: Tensor) -> None:
    H, L, D = q.shape
    if D not in (16, 64, 128):
        raise ValueError(f"D must be 16, 64 or 128, but it is {D}.")
    if not (1 <= H <= 32 and 1 <= L <= 4096):
        raise ValueError("H must be between 1 and 32, and L between 1 and 4096.")
    if not all(tensor.isfinite().all() for tensor in (q, k, v, o, lse, do)):
        raise ValueError("Every input must be finite.")


def after_forward(q: Tensor, k: Tensor, v: Tensor, do: Tensor) -> Inputs:
    q, k, v, do = (each.bfloat16() for each in (q, k, v, do))

    outputs, sums = [], []
    for start in range(0, q.shape[1], CHUNK):
        end = start + CHUNK
        scores = causal_scores(q[:, start:end].float(), k[:, :end].float())
        weights = scores.softmax(dim=2)
        sums.append(scores.amax(dim=2) - weights.amax(dim=2).log())
        outputs.append((weights @ v[:, :end].float()).bfloat16())
    return {"q": q, "k": k, "v": v, "o": torch.cat(outputs, dim=1), "lse": torch.cat(sums, dim=1), "do": do}


def normal(draw: Draw, H: int, L: int, D: int) -> Inputs:
    return after_forward(*draw.normal(4, H, L, D))


def sharp_weights(draw: Draw, H: int, L: int, D: int) -> Inputs:
    """A few keys take most of a row's weight, so the gradients of late tokens are as large as early ones'."""
    q, k, v, do = draw.normal(4, H, L, D)
    return after_forward(q * 2, k * 2, v, do / 8)


def case(make, H: int, L: int, D: int, cpu: bool = True) -> Case:
    return Case(
        f"H={H}, L={L}, D={D}" + ", sharp weights" * (make is not normal), make, H=H, L=L, D=D, cpu=cpu
    )


CASES = [
    case(normal, H=2, L=1, D=16),
    case(normal, H=3, L=7, D=16),
    case(normal, H=2, L=70, D=16),
    case(sharp_weights, H=1, L=333, D=16),
    case(normal, H=1, L=131, D=128),
    case(sharp_weights, H=2, L=192, D=64),
    case(normal, H=32, L=1, D=64, cpu=False),
    case(sharp_weights, H=3, L=1501, D=128, cpu=False),
]
BENCHMARK = case(normal, H=16, L=2048, D=128)
VALUE_KINDS = {"sharp weights": sharp_weights}
