"""Forward mode against published values, autograd and the backward sweep."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

import bpttwidgets as bw
from bpttwidgets.widgets.sensitivity import CLASSES, INPUTS, NETWORK
from tests.engine.oracle import assert_close

WEIGHTS = {name: torch.tensor(values, dtype=torch.float64) for name, values in NETWORK.items()}
X, Y = torch.tensor(INPUTS, dtype=torch.float64), torch.tensor(CLASSES)
REFERENCE = {
    "U": [[0.43449527, 0.36893512], [-0.34120624, 0.14853601], [-0.03814798, -0.3793181]],
    "W": [
        [0.22615677, -0.00557575, -0.43331929],
        [-0.14997016, 0.29157483, 0.4517879],
        [-0.09747043, -0.18753733, 0.05740084],
    ],
    "b": [-0.00393809, 0.31422612, -0.17355692],
    "V": [[0.15936605, 0.51840798, -0.16087977], [-0.15936605, -0.51840798, 0.16087977]],
    "c": [-0.54725618, 0.54725618],
}


def test_the_2_3_2_network():
    steps = list(bw.forward_mode(WEIGHTS, X, Y))
    assert sum(step["loss"] for step in steps) == pytest.approx(2.1554592790, abs=1e-10)
    shown = bw.SensitivityWidget().result
    for name, expected in REFERENCE.items():
        assert_close(steps[-1][f"total_{name}"], expected, 2e-8)
        assert_close(shown["steps"][f"total_{name}"][-1], expected, 2e-8)
        assert_close(shown["backward"][name], expected, 2e-8)
    shapes = {"delta2": (2, 2), "delta1": (2, 3), "do_dV": (2, 2, 3), "omega_U": (3, 3, 2)}
    shapes |= {"omega_W": (3, 3, 3), "dL_dW": (2, 3, 3), "dL_db": (2, 3), "dL_dc": (2, 2)}
    assert {name: steps[0][name].shape for name in shapes} == shapes


@given(sizes=st.tuples(*[st.integers(1, 4)] * 4), seed=st.integers(0, 2**16))
def test_any_size(device, sizes, seed):
    torch.manual_seed(seed)
    steps, n, d, m = sizes
    shapes = {"U": (d, n), "W": (d, d), "b": (d,), "V": (m + 1, d), "c": (m + 1,)}
    p = {name: torch.randn(shape).to(device, torch.float64) for name, shape in shapes.items()}
    x, y = torch.randn(steps, n).to(p["b"]), torch.randint(m + 1, (steps,), device=device)
    *_, last = bw.forward_mode(p, x, y)

    def run(p):
        h, loss = torch.zeros_like(p["b"]), 0
        for x_t, y_t in zip(x, y, strict=True):
            z = p["W"] @ h + p["U"] @ x_t + p["b"]
            h = z.tanh()
            o = p["V"] @ h + p["c"]
            loss = loss + nn.functional.cross_entropy(o, y_t)
        return {"omega_": z, "dh_d": h, "do_d": o, "total_": loss}

    jacobians = torch.func.jacrev(run)(p)
    for prefix, names in {"omega_": "UWb", "dh_d": "UWb", "do_d": "Vc", "total_": "UWbVc"}.items():
        for name in names:
            assert_close(last[prefix + name], jacobians[prefix][name])

    rnn = nn.RNN(n, d).to(p["b"])
    for parameter, value in zip(rnn.parameters(), [*map(p.get, "UWb"), 0 * p["b"]], strict=True):
        parameter.data = value

    def loss(result):
        return nn.functional.cross_entropy(result[0] @ p["V"].T + p["c"], y, reduction="sum")

    for name, swept in zip("UWb", bw.trace(rnn, x, loss=loss).gradients().values(), strict=False):
        assert_close(last[f"total_{name}"], swept)


@pytest.mark.parametrize(
    ("weights", "x", "y", "message"),
    [
        ({"W": WEIGHTS["W"]}, X, Y, "keys U, W, b, V and c"),
        (WEIGHTS | {"V": WEIGHTS["V"].T}, X, Y, r"V must have the shape \(2, 3\)"),
        (WEIGHTS | {"c": WEIGHTS["c"].float()}, X, Y, "same floating-point dtype"),
        (WEIGHTS, X[None], Y, r"inputs must have the shape \(T, n\)"),
        (WEIGHTS, X, Y[:2], "classes must have the shape"),
        (WEIGHTS, X, Y - 1, "from 0 to 1"),
        (WEIGHTS, INPUTS, Y, "inputs must be a tensor"),
    ],
)
def test_bad_arguments_are_refused_at_the_call(weights, x, y, message):
    with pytest.raises((TypeError, ValueError), match=message):
        bw.forward_mode(weights, x, y)


def test_a_large_network_is_refused():
    shapes = {"U": (513, 2), "W": (513, 513), "b": (513,), "V": (2, 513), "c": (2,)}
    with pytest.raises(ValueError, match="512 units"):
        bw.forward_mode({name: torch.zeros(shape) for name, shape in shapes.items()}, X, Y)
