import pytest
import torch
from torch.nn import functional


@pytest.fixture(scope="module")
def conv(load_reference):
    return load_reference("conv1d-update")


def row_by_row(x, weight, bias, load_idx, store_idx, silu, state):
    W, R = weight.shape[1], state.shape[1]
    out = torch.zeros(x.shape, dtype=torch.float64)
    new_state = state.clone()

    for row, (load, store) in enumerate(zip(load_idx.tolist(), store_idx.tolist(), strict=True)):
        if load < 0:
            continue
        window = [*(state[load, R - back] for back in range(W - 1, 0, -1)), x[row]]
        total = bias.double() + sum(weight[:, j].double() * window[j].double() for j in range(W))
        out[row] = functional.silu(total) if silu else total

        if store >= 0:
            for back in range(1, W):
                new_state[store, R - back] = window[-back]
    return out, new_state


def test_reference_is_the_loop_over_rows(conv, draw):
    for case in conv.CASES:
        inputs = case.inputs(draw)
        out, state = row_by_row(**inputs)

        result = conv.reference(**inputs)

        torch.testing.assert_close(result["out"], out, atol=1e-12, rtol=0)
        assert torch.equal(result["state"], state)


@pytest.mark.parametrize("W", [1, 2, 3, 4, 5])
def test_steps_add_up_to_torchs_causal_convolution(conv, draw, W):
    B, C, T = 2, 7, 9
    sequence, weight, bias = draw.normal(B, C, T), draw.normal(C, W), draw.normal(C)
    padded = functional.pad(sequence.double(), (W - 1, 0))
    expected = functional.conv1d(padded, weight.double()[:, None], bias.double(), groups=C)

    # The sequences move to the other pair of slots at every step.
    state = torch.zeros(4, 6, C)
    loads, stores = torch.tensor([[3, 0], [1, 2]], dtype=torch.int32)
    for t in range(T):
        result = conv.reference(sequence[..., t], weight, bias, loads, stores, False, state)
        state, loads, stores = result["state"], stores, loads

        torch.testing.assert_close(result["out"], expected[..., t], atol=1e-12, rtol=0)


@pytest.mark.parametrize(
    ("loads", "stores", "W", "message"),
    [
        ([0, 1], [2, 2], 3, "Two rows store to slot 2"),
        ([0, 1], [1, 2], 3, "Row 0 stores to slot 1, which another row loads"),
        ([0, 3], [0, 1], 3, "less than 3"),
        ([0, 1], [0, 1], 4, "at least W - 1 = 3 rows"),
        ([0, 1], [0, 1], 6, "W must be between 1 and 5"),
    ],
)
def test_check_refuses(conv, draw, loads, stores, W, message):
    rows = list(zip(loads, stores, strict=True))
    inputs = conv.step(draw, rows, S=3, R=2, C=4, W=W, dtype=torch.float32, silu=False)

    with pytest.raises(ValueError, match=message):
        conv.check(**inputs)
