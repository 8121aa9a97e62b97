"""Cells in the user's own loop, against autograd on that same loop."""

import math
import random

import pytest
import torch
from torch import nn

import bpttwidgets as bw
from tests.engine.oracle import assert_close, assert_log_close, flat, grad


class Leaky(nn.Module):
    """A cell with a tensor for its state."""

    def __init__(self, inputs, hidden):
        super().__init__()
        self.mix, self.norm = nn.Linear(inputs + hidden, hidden), nn.LayerNorm(hidden)

    def forward(self, x, h):
        return 0.5 * h + self.norm(self.mix(torch.cat((x, h), -1))).tanh()


class Spring(nn.Module):
    """A cell with a tuple for its state, whose first part is made from its second."""

    def __init__(self, inputs, hidden):
        super().__init__()
        self.force = nn.Linear(inputs + hidden, hidden)

    def forward(self, x, state):
        speed = 0.9 * state[1] + self.force(torch.cat((x, state[0]), -1)).tanh()
        return state[0] + speed / 2, speed


def each(function, state):
    return tuple(map(function, state)) if isinstance(state, tuple) else function(state)


def parts(state):
    return state if isinstance(state, tuple) else (state,)


class Loop(nn.Module):
    def __init__(self, cell, glue):
        super().__init__()
        self.cell, self.head, self.glue = cell(2, 3), nn.Linear(3, 2), glue

    def forward(self, x, keep=None, chunk=None):
        zeros = x.new_zeros(*x.shape[1:-1], 3)
        state = (zeros, zeros) if isinstance(self.cell, nn.LSTMCell | Spring) else zeros
        outputs = []
        for t, x_t in enumerate(x):
            if (self.glue == "detach" and t % 2 == 0) or (chunk and t % chunk == 0):
                state = each(torch.detach, state)
            if self.glue == "mask":
                state = each(lambda part: part * x.new_tensor([0.5, 1, 0]), state)
            if self.glue == "feedback":
                x_t = x_t + self.head(parts(state)[0])
            state = self.cell(x_t, state)
            outputs.append(self.head(parts(state)[0]))
            if keep is not None:
                keep.append(state)
        return torch.stack(outputs)


def loss(output):
    return output.sin().sum()


@pytest.mark.parametrize("cell", [nn.RNNCell, nn.GRUCell, nn.LSTMCell, Leaky, Spring])
@pytest.mark.parametrize("glue", [None, "detach", "mask", "feedback"])
@pytest.mark.parametrize("shape", [(5, 2, 2), (5, 2)])
def test_against_autograd(device, cell, glue, shape):
    torch.manual_seed(0)
    model = Loop(cell, glue).to(device, torch.float64)
    x = torch.randn(shape).to(device, torch.float64)
    trace = bw.trace(model, x, loss=loss, module="cell")

    states, own = [], dict(model.cell.named_parameters())
    output = model(x, states)
    full = {name: grad(loss(output), [p])[0] for name, p in own.items()}
    cut = flat({name: grad(loss(model(x, chunk=3)), [p])[0] for name, p in own.items()})
    flow = torch.stack([grad(loss(row), [parts(s)[0] for s in states]) for row in output]).cpu()
    # A trace is a snapshot.
    with torch.no_grad():
        for tensor in (x, *model.parameters()):
            tensor += 1

    assert list(trace.gradients()) == list(own)
    assert_close(flat(trace.gradients()), flat(full))
    assert_close(flat(trace.gradients(3, "chunked")), cut)
    error = ((cut - flat(full)).norm() / flat(full).norm()).item()
    assert trace.truncation("chunked").error[2].item() == pytest.approx(error)
    assert_close(trace.state_gradients().flatten(), flow.sum(0).flatten())
    assert_log_close(trace.flow(), flow.flatten(2).norm(dim=2).log10())
    assert ("cut" in [finding.kind for finding in trace.findings()]) == (glue == "detach")
    assert max(trace.agreement() or [0]) < 1e-12


def test_both_routes_give_an_lstm_cell_the_same_answers(device):
    torch.manual_seed(0)
    model, x = Loop(nn.LSTMCell, None).to(device, torch.float64), torch.randn(6, 2, 2)
    model.cell.weight_ih.data.zero_()  # so that feeding the output back changes nothing
    on_tape = bw.trace(model, x.to(device, torch.float64), loss=loss)
    model.glue = "feedback"
    by_autograd = bw.trace(model, x.to(device, torch.float64), loss=loss)
    assert on_tape.agreement() is not None
    assert by_autograd.agreement() is None
    assert_close(by_autograd.state_gradients(state="c"), on_tape.state_gradients(state="c"))
    assert_log_close(by_autograd.jacobian_norms(1), on_tape.jacobian_norms(1).cpu())
    for name in ("weight_hh", "bias_ih"):
        assert_log_close(by_autograd.contributions(name), on_tape.contributions(name).cpu())


class Readout(nn.Module):
    """A frozen cell that returns an output before its state, and halves the gradient each step."""

    def __init__(self):
        super().__init__()
        self.keep = nn.Parameter(torch.tensor(0.5), requires_grad=False)

    def forward(self, x, h):
        h = self.keep * h + x
        return 3 * h.sum(-1, keepdim=True), h


class Last(nn.Module):
    def __init__(self, cell, skip=False):
        super().__init__()
        self.cell, self.skip, self.calls = cell, skip, 0

    def forward(self, x):
        self.calls += random.random()
        history = [torch.zeros_like(x[0])] * 2
        for x_t in x:
            y, h = self.cell(x_t, history[-1] + history[-2] if self.skip else history[-1])
            history.append(h)
        return y


def test_a_users_cell_reaches_far_outside_float_range_and_is_left_as_it_was():
    model, before = Last(Readout()), random.getstate()
    trace = bw.trace(model, torch.ones(400, 1, 1), loss=torch.sum, module=model.cell)
    assert trace.states == ("h",)
    assert_log_close(
        trace.profile()[0], torch.tensor(3 * 0.5**399, dtype=torch.float64).log10(), 1e-5
    )
    assert trace.gradients()["keep"].item() == pytest.approx(12)
    assert_log_close(trace.jacobian_norms(), torch.arange(401).double() * math.log10(0.5), 1e-5)
    assert (model.calls, random.getstate()) == (0, before)
    assert not model.cell.keep.requires_grad
    assert not model.cell._forward_hooks


def test_a_skip_through_time_is_refused():
    model = Last(Readout(), skip=True)
    with pytest.raises(NotImplementedError, match=r"call 2 .* before the previous one"):
        bw.trace(model, torch.ones(4, 1, 1), loss=torch.sum, module="cell")
    assert not model.cell._forward_hooks


class Stepper(nn.Module):
    """Runs `step(cell, x_t, t, state)` over a sequence, and returns the last state."""

    def __init__(self, cell, step):
        super().__init__()
        self.cell, self.step = cell.double(), step

    def forward(self, x):
        state = None
        for t, x_t in enumerate(x):
            state = self.step(self.cell, x_t, t, state)
        return parts(state)[0]


def against_autograd(model, x):
    trace = bw.trace(model, x, loss=loss, module="cell")
    loss(model(x)).backward()
    expected = {name: p.grad for name, p in model.cell.named_parameters()}
    assert_close(flat(trace.gradients()), flat(expected))
    return trace


X = torch.randn(6, 3, 2, dtype=torch.float64, generator=torch.Generator().manual_seed(0))


def test_a_detach_in_place_is_a_cut():
    model = Stepper(nn.GRUCell(2, 4), lambda cell, x, t, h: cell(x, h.detach_() if t == 3 else h))
    assert against_autograd(model, X).cuts == (3,)


class OneStep(nn.Module):
    """A decoder's step, as sequence-to-sequence tutorials write it."""

    def __init__(self):
        super().__init__()
        self.gru = nn.GRU(2, 4, num_layers=2)

    def forward(self, x, h):
        y, h = self.gru(x[None], h)
        return y[0], h


def test_a_cell_that_wraps_a_fused_module():
    model = Stepper(OneStep(), lambda cell, x, t, state: cell(x, state and state[1]))
    trace = against_autograd(model, X)
    assert (trace.batch, trace.hidden) == (3, 2 * 4)
    assert trace.flow()[-1, :-1].isfinite().all()


class Keeper(nn.Module):
    """Keeps a state on itself, beside any that it is given."""

    def __init__(self):
        super().__init__()
        self.mix, self.kept = nn.Linear(2, 2), 0

    def forward(self, x, h=None):
        self.kept = self.mix(x + self.kept).tanh()
        return self.kept * (1 if h is None else h)


@pytest.mark.parametrize("step", [lambda c, x, t, h: c(x), lambda c, x, t, h: c(x, h)])
def test_a_hidden_state_is_refused(step):
    with pytest.raises(NotImplementedError, match="kept on the cell"):
        bw.trace(Stepper(Keeper(), step), X, loss=loss, module="cell")


def test_pytorchs_cells_keep_their_findings_when_autograd_takes_the_steps():
    model = Stepper(nn.GRUCell(2, 4), lambda cell, x, t, h: 1 * cell(x, h))
    assert "saturated" in [f.kind for f in bw.trace(model, 300 * X, loss=loss).findings()]
    (finding,) = bw.trace(model, X.index_fill(0, torch.tensor(2), math.nan), loss=loss).findings()
    assert (finding.step, "The input" in finding.message) == (2, True)


def test_a_short_last_chunk_does_not_hide_an_explosion():
    cell, outputs = nn.RNNCell(2, 1, nonlinearity="relu"), []
    cell.weight_hh.data.fill_(1.5)
    cell.bias_hh.data.fill_(9)

    def step(cell, x, t, h):
        outputs.append(cell(x, h.detach() if t == 28 else h))
        return outputs[-1]

    trace = bw.trace(Stepper(cell, step), X.repeat(5, 1, 1), loss=lambda _: sum(outputs).sum())
    assert [finding.kind for finding in trace.findings()] == ["cut", "exploding"]
