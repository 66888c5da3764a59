import pytest
import torch
from torch.nn import functional


@pytest.fixture(scope="module")
def prefill(load_reference):
    return load_reference("conv1d-prefill")


def token_by_token(
    x, weight, bias, seq_len, has_initial_state, load_idx, snap_slots, snap_offsets, silu, state
):
    P, R = weight.shape[1] - 1, state.shape[1]
    history = [state[load_idx, R - P + j] * has_initial_state for j in range(P)]
    histories = [history]

    out = torch.zeros(x.shape, dtype=torch.float64)
    for t in range(seq_len):
        window = [*histories[-1], x[t]]
        total = bias.double() + sum(weight[:, j].double() * row.double() for j, row in enumerate(window))
        out[t] = functional.silu(total) if silu else total
        histories.append(window[1:])

    new_state = state.clone()
    for slot, offset in zip(snap_slots.tolist(), snap_offsets.tolist(), strict=True):
        for j in range(P if slot >= 0 else 0):
            new_state[slot, R - P + j] = histories[offset][j]
    return out, new_state


def test_reference_is_the_loop_over_tokens(prefill, draw):
    for case in (case for case in prefill.CASES if case.cpu):
        inputs = case.inputs(draw)
        out, state = token_by_token(**inputs)

        result = prefill.reference(**inputs)

        torch.testing.assert_close(result["out"], out, atol=1e-12, rtol=0)
        assert torch.equal(result["state"], state)


@pytest.mark.parametrize("W", [1, 2, 5])
@pytest.mark.parametrize("offset", [0, 1, 7])
def test_resuming_from_a_snapshot_continues_torchs_causal_convolution(prefill, draw, W, offset):
    T, C = 12, 5
    x, weight, bias, state = draw.normal(T, C), draw.normal(C, W), draw.normal(C), draw.normal(3, 6, C)
    padded = functional.pad(x.double().T, (W - 1, 0))
    expected = functional.conv1d(padded, weight.double()[:, None], bias.double(), groups=C).T
    slot, skip, offsets = torch.tensor([[2], [-1], [offset]], dtype=torch.int32)

    whole = prefill.reference(x, weight, bias, T, False, 0, slot, offsets, False, state)
    rest = prefill.reference(
        x[offset:], weight, bias, T - offset, True, 2, skip, offsets, False, whole["state"]
    )

    torch.testing.assert_close(whole["out"], expected, atol=1e-12, rtol=0)
    torch.testing.assert_close(rest["out"], expected[offset:], atol=1e-12, rtol=0)


@pytest.mark.parametrize(
    ("load_idx", "snapshots", "seq_len", "W", "message"),
    [
        (0, [(1, 1), (1, 2)], 3, 3, "same slot"),
        (0, [(3, 1)], 3, 3, "less than 3"),
        (-1, [(1, 1)], 3, 3, "must not be negative"),
        (0, [(1, 4)], 3, 3, "between 0 and seq_len"),
        (0, [(1, 1)], 5, 3, "seq_len must be between 1 and 4"),
        (0, [(1, 1)], 3, 4, "at least W - 1 = 3 rows"),
    ],
)
def test_check_refuses(prefill, draw, load_idx, snapshots, seq_len, W, message):
    inputs = prefill.prompt(
        draw,
        load_idx,
        snapshots,
        seq_len,
        T=4,
        C=2,
        W=W,
        S=3,
        R=2,
        dtype=torch.float32,
        resume=True,
        silu=False,
    )

    with pytest.raises(ValueError, match=message):
        prefill.check(**inputs)
