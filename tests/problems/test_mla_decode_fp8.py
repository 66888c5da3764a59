import ml_dtypes
import numpy as np
import pytest
import torch
from torch.nn import functional


@pytest.fixture(scope="module")
def mla(load_reference):
    return load_reference("mla-decode-fp8")


def decode(fp8):
    return torch.from_numpy(fp8.view(torch.uint8).numpy().view(ml_dtypes.float8_e4m3fn).astype(np.float64))


def with_torchs_attention(q_c, q_r, q_scale, kv_c, kv_r, kv_scale, page_table, seq_lens, sm_scale):
    values = decode(kv_c) * kv_scale[..., None]
    keys = torch.cat([values, kv_r.double() * kv_scale[..., None]], dim=2)

    out = torch.zeros(q_c.shape, dtype=torch.float64)
    for b, length in enumerate(seq_lens.tolist()):
        if length:
            tokens = torch.arange(length)
            places = (page_table[b, tokens // 64], tokens % 64)
            queries = torch.cat([decode(q_c[b]), q_r[b].double()], dim=1) * q_scale[b]
            out[b] = functional.scaled_dot_product_attention(
                queries, keys[places], values[places], scale=sm_scale
            )
    return out


def test_reference_is_torchs_attention_over_the_decoded_tokens(mla, draw):
    for case in (case for case in mla.CASES if case.cpu):
        inputs = case.inputs(draw)

        out = mla.reference(**inputs)["out"]

        torch.testing.assert_close(out, with_torchs_attention(**inputs), atol=1e-11, rtol=0)


@pytest.mark.parametrize("shared", [0, 2])
def test_exactly_the_unused_rows_hold_nan(mla, draw, shared):
    inputs = mla.batch(draw, H=1, lengths=[0, 1, 64, 65, 200], shared=shared)
    unused = torch.ones(inputs["kv_scale"].shape, dtype=torch.bool)
    for pages, length in zip(inputs["page_table"].tolist(), inputs["seq_lens"].tolist(), strict=True):
        assert set(pages[(length + 63) // 64 :]) <= {-1}
        for t in range(length):
            unused[pages[t // 64], t % 64] = False

    assert int((~unused).sum()) == (200 if shared else 330)
    for cache in (inputs["kv_c"], inputs["kv_r"], inputs["kv_scale"][..., None]):
        assert torch.equal(cache.float().isnan(), unused[..., None].expand(cache.shape))


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("seq_lens", 129, "between 0 and 128"),
        ("seq_lens", 71, "must be finite"),
        ("page_table", -1, "pages of sequence 0"),
        ("page_table", 3, "pages of sequence 0"),
        ("q_scale", 0, "must be positive"),
    ],
)
def test_check_refuses(mla, draw, name, value, message):
    inputs = mla.batch(draw, H=1, lengths=[70])
    inputs[name][0] = value

    with pytest.raises(ValueError, match=message):
        mla.check(**inputs)
