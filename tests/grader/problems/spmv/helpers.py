import torch


def sparse(draw, M, N):
    starts = torch.nn.functional.pad(draw.integers(M, low=0, high=3).cumsum(0), (1, 0))
    columns = draw.integers(3 * M, low=0, high=N - 1)
    return {"starts": starts.int(), "columns": columns.int(), "x": draw.normal(N), "scale": 2.0}
