import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import bpttwidgets as bw
from tests.engine.oracle import assert_close


@pytest.mark.parametrize(
    ("dtype", "size", "threshold", "scale"),
    [
        (torch.float32, 1e20, 1, 0.2),
        (torch.float32, 1e-25, 1e-30, 2e-31),
        (torch.float32, 1e-25, 1, 1e-25),
        (torch.float64, 1e300, 1e-300, 2e-301),
        (torch.float16, 1e4, 5, 1),
        (torch.float32, 0, 1, 0),
        (torch.float32, 1e30, math.inf, 1e30),
    ],
)
def test_huge_and_tiny_gradients(device, dtype, size, threshold, scale):
    clipped = bw.clip(torch.tensor([3 * size, 4 * size], dtype=dtype, device=device), threshold)
    assert clipped.dtype == dtype
    assert_close(clipped, [3 * scale, 4 * scale], 1e-6)


@given(seed=st.integers(0, 2**16), threshold=st.floats(0.01, 10))
def test_a_dict_shares_one_norm_and_is_left_as_it_was(seed, threshold):
    torch.manual_seed(seed)
    parts = {"a": torch.randn(3, 2).double().T, "b": torch.randn(()).double()}
    factor = min(1, threshold / math.hypot(*(part.norm() for part in parts.values())))
    for name, part in bw.clip(parts, threshold).items():
        assert_close(part, factor * parts[name])
        assert part.data_ptr() != parts[name].data_ptr()


@pytest.mark.parametrize("threshold", [0, -1, math.nan])
def test_a_bad_threshold(threshold):
    with pytest.raises(ValueError, match="threshold must be a number above 0"):
        bw.clip(torch.ones(2), threshold)


@pytest.mark.parametrize("value", [math.inf, math.nan])
def test_a_gradient_that_is_not_finite_is_named(value):
    with pytest.raises(ValueError, match="bias holds NaN or infinity"):
        bw.clip({"weight": torch.ones(2), "bias": torch.tensor([1, value])}, 1)
