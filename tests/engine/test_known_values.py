"""Small networks whose answers can be worked out by hand."""

import pytest
import torch
from torch import nn

import bpttwidgets as bw
from tests.engine.oracle import assert_close


def zeroed(module):
    for parameter in module.parameters():
        nn.init.zeros_(parameter)
    return module.double().requires_grad_(False)


def halving(**options):
    """h ← relu(x + h/2). Fed four ones, it gives 1, 1.5, 1.75, 1.875."""
    rnn = zeroed(nn.RNN(1, 1, nonlinearity="relu", bias=False, **options))
    rnn.weight_ih_l0 += 1
    rnn.weight_hh_l0 += 0.5
    return rnn


ONES = torch.ones(4, 1, 1, dtype=torch.float64)
ZEROS = torch.zeros(10, 1, 1, dtype=torch.float64)


@pytest.mark.parametrize("loss", [lambda r: r[0][-1].sum(), lambda r: r[1].sum()])
def test_the_last_loss_reaches_every_step(loss):
    trace = bw.trace(halving(), ONES, loss=loss)
    assert trace.state_gradients().flatten().tolist() == [0.125, 0.25, 0.5, 1]
    assert_close(10 ** trace.contributions("weight_hh_l0")[-1], [0, 0.25, 0.75, 1.75])
    assert trace.gradients()["weight_hh_l0"] == 2.75


def test_a_loss_at_every_step_hides_vanishing_from_the_profile_but_not_from_the_flow():
    trace = bw.trace(halving(), ONES, loss=lambda r: r[0].sum())
    assert_close(10 ** trace.profile(), [1.875, 1.75, 1.5, 1])
    assert_close(10 ** trace.flow()[2], [0.25, 0.5, 1, 0])


@pytest.mark.parametrize(
    ("scheme", "expected"),
    [
        ("sliding", {None: 5.75, 0: 4.25, 1: 5.5, 2: 5.75, 99: 5.75}),
        ("chunked", {None: 5.75, 1: 4.25, 2: 5.0, 3: 4.75, 99: 5.75}),
    ],
)
def test_the_two_meanings_of_truncated(scheme, expected):
    trace = bw.trace(halving(), ONES, loss=lambda r: r[0].sum())
    assert {k: trace.gradients(k, scheme)["weight_hh_l0"].item() for k in expected} == expected


@pytest.mark.parametrize(("biases", "expected"), [(0, 0.000977), (1, 0.0436), (2, 0.281)])
def test_both_bias_vectors_count(biases, expected):
    lstm = zeroed(nn.LSTM(1, 1))
    for bias in [lstm.bias_ih_l0, lstm.bias_hh_l0][:biases]:
        bias[1] = 1
    trace = bw.trace(lstm, ZEROS, loss=lambda r: r[1][1].sum())
    # From c₀, h = tanh(c)/2 moves too: the Jacobian's one column is (1/2, 1) · dc₁₀/dc₀.
    assert 10 ** trace.jacobian_norms()[10].item() / 1.25**0.5 == pytest.approx(expected, rel=1e-3)


def test_the_gru_is_pytorchs_and_not_the_textbooks():
    gru, seen = zeroed(nn.GRU(1, 1)), []
    gru.bias_hh_l0[2] = 1
    bw.trace(gru, ZEROS, loss=lambda r: seen.append(r[0][0].item()) or r[0].sum())
    assert seen == [pytest.approx(0.2311, abs=1e-4)]


def test_time_is_first_whatever_batch_first_is():
    x = torch.ones(2, 4, 1, dtype=torch.float64)
    trace = bw.trace(halving(batch_first=True), x, loss=lambda r: r[0][1, -1].sum())
    assert trace.state_gradients()[..., 0].T.tolist() == [[0] * 4, [0.125, 0.25, 0.5, 1]]
    assert "T=4 steps, B=2 sequences" in repr(trace)


def test_a_bound_of_1_2_does_not_explode_a_tanh_unit():
    rnn = zeroed(nn.RNN(1, 1))
    rnn.weight_hh_l0 += 1.2
    trace = bw.trace(rnn, ZEROS.repeat(5, 1, 1), ONES[:1] / 2, loss=lambda r: r[1].sum())
    assert 10 ** trace.jacobian_norms()[50].item() == pytest.approx(9.90e-9, rel=1e-3)
