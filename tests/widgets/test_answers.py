"""The widgets' numbers, against published values and against autograd."""

import math

import pytest
import torch
from torch import nn

import bpttwidgets as bw
from bpttwidgets.widgets import forget_gate, gamma
from bpttwidgets.widgets.clipping import wall
from bpttwidgets.widgets.problems import problems, trace_problem
from tests.engine.oracle import assert_close, assert_log_close


def measured(**settings):
    return bw.GammaWidget(**settings).result["measured"]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"gamma": 0.45, "steps": 100}, math.log10(2.0953e-35)),
        ({"gamma": 1.2, "steps": 50}, math.log10(9100.438)),
        ({"gamma": 2, "steps": 1100}, 331.133),
        ({"gamma": 0.5 + 0.5**0.5, "steps": 50, "matrix": "non-normal"}, math.log10(8.88e-14)),
    ],
)
def test_linear_networks(settings, expected):
    assert_log_close(measured(activation="linear", **settings)[-1], expected, 2e-4)


@pytest.mark.parametrize("matrix", bw.GammaWidget.matrix.choices)
@pytest.mark.parametrize("activation", bw.GammaWidget.activation.choices)
def test_the_measurement_is_autograds_and_stays_under_the_bound(matrix, activation):
    network = gamma._network()
    f = {"linear": torch.clone, "tanh": torch.tanh, "relu": torch.relu}[activation]

    def run(h):
        for x in network["inputs"][-30:]:
            h = f(1.3 * network[matrix] @ h + 0.7 * x * network["weight_ih"][:, 0])
        return h

    jacobian = torch.autograd.functional.jacobian(run, torch.zeros(8, dtype=torch.float64))
    curve = measured(gamma=1.3, steps=30, matrix=matrix, activation=activation, input_strength=0.7)
    assert_log_close(curve[-1], torch.linalg.matrix_norm(jacobian, 2).log10())
    assert (curve <= torch.arange(31).double() * math.log10(1.3) + 1e-12).all()


def test_the_bound_explodes_and_the_network_does_not():
    widget = bw.GammaWidget().set_scene("The bound explodes, the network does not")
    assert widget.steps * math.log10(widget.gamma) > 3
    assert widget.result["measured"][-1] < -3


def test_without_feedback_the_gradient_is_the_product_of_the_gates():
    gates = torch.tensor([0.3, 0.0, 0.999, 1.0, 0.5], dtype=torch.float64)
    expected = torch.cat([gates.flip(0).cumprod(0).flip(0), torch.ones(1)]).log10()
    assert_log_close(bw.ForgetGateWidget(forget=gates).result["lstm"], expected)


def test_the_indirect_path_wins():
    widget = bw.ForgetGateWidget().set_scene("The indirect path wins")
    assert 10 ** widget.result["lstm"][0].item() == pytest.approx(57.665, abs=1e-3)


def test_with_feedback_the_gradient_is_that_of_pytorchs_lstm():
    gates = torch.linspace(0.2, 0.99, 12, dtype=torch.float64)
    network = forget_gate._network()
    lstm = nn.LSTM(2, 5, bias=False).double()
    lstm.weight_ih_l0.data = network["lstm"]["weight_ih"]
    lstm.weight_hh_l0.data = 3 * network["lstm"]["weight_hh"]
    x = torch.stack([0.5 * network["inputs"][-12:], gates.logit()], 1)

    def run(c):
        return lstm(x, (c.tanh()[None] / 2, c[None]))[1][1][0]

    jacobian = torch.autograd.functional.jacobian(run, torch.zeros(5, dtype=torch.float64))
    result = bw.ForgetGateWidget(forget=gates, feedback=3).result
    assert_log_close(result["lstm"][0], torch.linalg.matrix_norm(jacobian, 2).log10())


@pytest.mark.parametrize(("name", "module"), [("rnn", nn.RNN(1, 8)), ("lstm", nn.LSTM(1, 4))])
def test_the_built_in_problems_have_autograds_gradient(name, module):
    problem = problems()[name]
    for key, parameter in module.double().named_parameters():
        parameter.data = problem.get(key.removesuffix("_l0"), 0 * parameter.data)
    predictions = module(problem["series"][:20, None])[0] @ problem["readout"]
    ((predictions - problem["series"][1:21]).square().sum() / 2).backward()
    for key, gradient in trace_problem(name, 20, "cpu").gradients().items():
        assert_close(gradient, getattr(module, key).grad)


def test_influence_balancing_flips_the_sign_below_a_window_of_40():
    result = bw.TruncationWidget().set_scene("Influence balancing").result
    assert result["sliding"]["cosine"].tolist() == [-1] * 40 + [1] * 80
    # Each of the 200 losses has ∂L/∂s₁ = −1, and in the steady state ds₁/dθ = −6.
    assert trace_problem("influence", 400, "cpu").gradients()["theta"] / 200 == pytest.approx(6)


def test_in_the_steady_state_chunks_flip_the_sign_below_110():
    for window, sign in [(109, -1), (111, 1)]:
        # The losses fill exactly the second chunk.
        trace = trace_problem("influence", 2 * window, "cpu")
        assert trace.gradients(window, "chunked")["theta"].sign() == sign


def traced(steps, hidden=3):
    return bw.trace(nn.GRU(2, hidden), torch.randn(steps, 4, 2), loss=lambda r: r[0].square().sum())


def test_a_users_trace_is_shown_and_can_be_swapped():
    widget = bw.TruncationWidget(trace=traced(12), window=3)
    for trace in (widget.trace, traced(12), traced(1001)):
        widget.trace = trace
        assert widget.steps == widget.result["steps"] == trace.steps
        assert_close(widget.result["chunked"]["cosine"], trace.truncation("chunked").cosine, 1e-6)
    assert widget.result["state_values"] == 4 * 3
    with pytest.raises(ValueError, match="steps must be 1001, as in the trace"):
        widget.steps = 5
    widget.set_scene("Chunks")
    assert (widget.trace, widget.result["traced"], widget.result["steps"]) == (None, None, 40)


def test_a_long_trace_is_binned_by_its_largest_terms():
    trace = traced(161)
    result, table = bw.TruncationWidget(trace=trace).result, trace.contributions().float()
    assert (result["bin"], len(result["terms"])) == (2, 81 * 82 // 2)
    assert result["terms"][1] == table[2:4, :2].max()
    assert result["terms"][-1] == table[160, 160]


def test_a_trace_that_is_too_large_is_refused_and_the_old_one_stays():
    widget = bw.TruncationWidget(trace=traced(5))
    with pytest.raises(ValueError, match=r"trace is too large.* at most 4,096 steps"):
        widget.trace = traced(4097, hidden=1)
    assert widget.trace.steps == widget.steps == 5


@pytest.mark.parametrize(
    ("losses", "dh", "shares"),
    [
        ("many-to-one", [0.125, 0.25, 0.5, 1], [0, 0.25, 0.75, 1.75]),
        ("many-to-many", [1.875, 1.75, 1.5, 1], [0, 1.75, 2.25, 1.75]),
    ],
)
def test_the_case_to_check_by_hand(losses, dh, shares):
    result = bw.UnrollWidget(losses=losses).result
    assert result["h"].tolist() == [0, 1, 1.5, 1.75, 1.875]
    assert result["dh"].tolist() == dh
    assert result["terms"].view(4, 4).sum(0).tolist() == shares


def test_the_wall_is_autograds_and_peaks_at_6773():
    biases = -2.612341 + 1e-6 * torch.arange(-50, 51, dtype=torch.float64)
    points = torch.stack([torch.full_like(biases, 5), biases], 1)
    error, gradient = wall(points)
    w, b = points.requires_grad_().T
    x = torch.full_like(b, 0.5)
    for _ in range(50):
        x = w * x.sigmoid() + b
    expected = (x.sigmoid() - 0.7) ** 2
    assert_close(error, expected.detach())
    assert_close(gradient, torch.autograd.grad(expected.sum(), points)[0])
    norms = gradient.norm(dim=1)
    assert (norms.argmax(), norms.max().item()) == (50, pytest.approx(6773, abs=1))


def test_at_the_wall_clipped_descent_always_arrives_and_plain_descent_mostly_does_not():
    torch.manual_seed(0)
    starts = torch.tensor([4.8, -2.45]) + torch.rand(100, 2).double() * torch.tensor([0.4, 0.25])
    points, threshold = starts.repeat(2, 1), torch.tensor([math.inf, 0.1]).repeat_interleave(100)
    for _ in range(1000):
        error, gradient = wall(points)
        points -= 0.3 * gradient * (threshold / gradient.norm(dim=1)).clamp(max=1)[:, None]
    plain, clipped = (error < 0.01).double().view(2, -1).mean(1)
    assert clipped == 1
    assert plain == pytest.approx(0.42, abs=0.15)


def test_clipping_does_nothing_for_a_vanishing_gradient():
    result = bw.ClippingWidget().set_scene("Vanishing gradient").result
    torch.testing.assert_close(result["plain"], result["clipped"], rtol=0, atol=0)
    assert result["plain"]["log_error"][-1] > math.log10(0.48)


def test_sunspots():
    years, counts = bw.sunspots()
    assert years.tolist() == list(range(1700, 2009))
    assert (years[counts.argmax()], counts.max().item()) == (1957, pytest.approx(190.2))
