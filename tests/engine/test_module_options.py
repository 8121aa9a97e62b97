"""Every option of the fused modules, drawn at random, against the module itself and autograd."""

import copy

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn
from torch.nn.utils.parametrizations import orthogonal, weight_norm
from torch.nn.utils.rnn import PackedSequence, pack_padded_sequence, pad_packed_sequence

import bpttwidgets as bw
from bpttwidgets.engine import lanes
from tests.engine.oracle import KINDS, assert_close, assert_log_close, flat, grad, make_module


class Drawn:
    """A module, a batch of sequences, and the same computation one layer and one step at a time."""

    def __init__(self, module, lengths, packed, device):
        self.module, self.lengths, self.packed = module.to(device, torch.float64), lengths, packed
        self.ways, self.device = 1 + module.bidirectional, device
        self.sizes = [module.proj_size or module.hidden_size]
        self.sizes += [module.hidden_size] * isinstance(module, nn.LSTM)
        count, shape = module.num_layers * self.ways, (max(lengths), len(lengths))
        self.x, self.mix = self.draw(*shape, 2), self.draw(*shape, self.ways * self.sizes[0])
        self.initial = [self.draw(count, len(lengths), size) for size in self.sizes]
        self.final = [self.draw(count, len(lengths), size) for size in self.sizes]

    def draw(self, *shape):
        return torch.randn(shape).to(self.device, torch.float64)

    def inputs(self):
        x = self.x.transpose(0, 1) if self.module.batch_first else self.x
        if self.packed:
            x = pack_padded_sequence(self.x, self.lengths, enforce_sorted=False)
        return x, tuple(self.initial) if len(self.initial) == 2 else self.initial[0]

    def loss(self, result):
        output, final = result
        if isinstance(output, PackedSequence):
            output = pad_packed_sequence(output)[0]
        elif self.module.batch_first:
            output = output.transpose(0, 1)
        final = final if isinstance(final, tuple) else [final]
        ends = sum((mix * part.sin()).sum() for mix, part in zip(self.final, final, strict=True))
        return (self.mix * output.sin()).sum() + ends

    def trace(self):
        return bw.trace(self.module, *self.inputs(), loss=self.loss)

    def step(self, p, x, state):
        a = x @ p["weight_ih"].T + p.get("bias_ih", 0)
        r = state[0] @ p["weight_hh"].T + p.get("bias_hh", 0)
        if isinstance(self.module, nn.RNN):
            return [getattr(torch, self.module.nonlinearity)(a + r)]
        if isinstance(self.module, nn.GRU):
            reset, update, _ = (a + r).sigmoid().chunk(3, -1)
            new = (a.chunk(3, -1)[2] + reset * r.chunk(3, -1)[2]).tanh()
            return [(1 - update) * new + update * state[0]]
        i, f, g, o = (a + r).chunk(4, -1)
        c = f.sigmoid() * state[1] + i.sigmoid() * g.tanh()
        h = o.sigmoid() * c.tanh()
        return [h @ p["weight_hr"].T if "weight_hr" in p else h, c]

    def unroll(self, chunk=None):
        """L_t; states[layer, way, k]; and copies[name][k], the weights as step k uses them."""
        steps = len(self.x)
        copies = {n: [p.clone() for _ in self.x] for n, p in self.module.named_parameters()}
        valid = (torch.arange(steps)[:, None] < torch.tensor(self.lengths)).to(self.device)[
            ..., None
        ]
        ends = valid.int().cumsum(0) == valid.sum(0)
        losses, states, below = [0] * steps, {}, self.x
        for layer in range(self.module.num_layers):
            for way in range(self.ways):
                suffix, index = f"_l{layer}" + "_reverse" * way, layer * self.ways + way
                state = [part[index] for part in self.initial]
                for k in range(steps)[:: 1 - 2 * way]:
                    p = {
                        n.removesuffix(suffix): c[k]
                        for n, c in copies.items()
                        if n.endswith(suffix)
                    }
                    state = [s.detach() for s in state] if chunk and k % chunk == 0 else state
                    new = states[layer, way, k] = self.step(p, below[k], state)
                    state = [n.where(valid[k], s) for n, s in zip(new, state, strict=True)]
                    last = valid[k] & (k == 0 if way else ends[k])
                    for mix, part in zip(self.final, new, strict=True):
                        losses[k] = losses[k] + (last * mix[index] * part.sin()).sum()
            below = [
                torch.cat([states[layer, w, k][0] for w in range(self.ways)], -1)
                for k in range(steps)
            ]
        losses = [
            loss + (valid[k] * self.mix[k] * below[k].sin()).sum() for k, loss in enumerate(losses)
        ]
        return losses, states, copies


@st.composite
def options(draw, bidirectional=None, dropout=0.0):
    kind, packed, steps = draw(st.sampled_from(KINDS)), draw(st.booleans()), draw(st.integers(1, 5))
    lengths = draw(
        st.lists(st.integers(1, 5) if packed else st.just(steps), min_size=1, max_size=4)
    )
    torch.manual_seed(draw(st.integers(0, 2**16)))
    module = make_module(
        kind,
        2,
        3,
        num_layers=draw(st.integers(2 if dropout else 1, 3)),
        bidirectional=draw(st.booleans()) if bidirectional is None else bidirectional,
        bias=draw(st.booleans()),
        batch_first=draw(st.booleans()),
        dropout=dropout,
        **({"proj_size": draw(st.integers(0, 2))} if kind == "lstm" else {}),
    )
    return module, lengths, packed


@given(options())
def test_gradients_flow_and_contributions(device, drawn):
    case = Drawn(*drawn, device)
    trace, (losses, states, copies) = case.trace(), case.unroll()
    assert_close(case.loss(case.module(*case.inputs())).detach(), sum(losses).detach())
    assert list(trace.gradients()) == list(copies)
    assert max(trace.agreement()) < 1e-12
    for name, uses in copies.items():
        terms = torch.stack([grad(loss, uses) for loss in losses]).cpu()
        assert_close(trace.gradients()[name], terms.sum((0, 1)))
        assert_log_close(trace.contributions(name), terms.flatten(2).norm(dim=2).log10())
    for layer, way in {key[:2] for key in states}:
        for part, state in enumerate(trace.states):
            where = {"layer": layer, "reverse": bool(way), "state": state}
            at = [states[layer, way, k][part] for k in range(trace.steps)]
            flow = torch.stack([grad(loss, at) for loss in losses]).cpu()
            assert_close(trace.state_gradients(**where), flow.sum(0))
            assert_log_close(trace.flow(**where), flow.flatten(2).norm(dim=2).log10())


@given(options(bidirectional=False), st.integers(1, 4))
def test_truncating_a_stack(device, drawn, window):
    case = Drawn(*drawn, device)
    trace, (losses, _, copies) = case.trace(), case.unroll()
    near = [(loss, slice(max(0, t - window), t + 1)) for t, loss in enumerate(losses)]
    cut = sum(case.unroll(window)[0])
    expected = {
        "sliding": {n: sum(grad(loss, c[k]).sum(0) for loss, k in near) for n, c in copies.items()},
        "chunked": {name: grad(cut, [p])[0] for name, p in case.module.named_parameters()},
    }
    full = flat(trace.gradients())
    for scheme, kept in expected.items():
        assert_close(flat(trace.gradients(window, scheme)), flat(kept))
        result = trace.truncation(scheme)
        error = result.error[result.window <= window][-1].item()
        assert error == pytest.approx(
            ((flat(kept) - full).norm() / full.norm()).nan_to_num().item(), abs=1e-9
        )


@settings(max_examples=15)
@given(options(bidirectional=False))
def test_the_jacobian_of_a_stack(device, drawn):
    case = Drawn(*drawn, device)
    module = copy.deepcopy(case.module)
    module.batch_first = False

    def run(state):
        hx = [part.contiguous() for part in state.split(case.sizes, -1)]
        _, final = module(case.x[: case.lengths[-1], -1], tuple(hx) if hx[1:] else hx[0])
        return torch.cat(final, -1) if hx[1:] else final

    start = torch.cat(case.initial, -1)[:, -1]
    jacobian = torch.autograd.functional.jacobian(run, start).view(start.numel(), -1)
    norms = case.trace().jacobian_norms(-1)
    assert len(norms) == case.lengths[-1] + 1
    assert_log_close(norms[-1], torch.linalg.matrix_norm(jacobian, 2).log10().cpu())


@given(options(dropout=0.4), st.sampled_from([torch.float32, torch.float64]))
def test_dropout_is_the_modules_own_under_the_same_seed(drawn, dtype):
    case = Drawn(*drawn, "cpu")
    case.module.to(dtype)
    case.x, case.initial = case.x.to(dtype), [part.to(dtype) for part in case.initial]
    trace = case.trace()
    case.loss(case.module(*case.inputs())).backward()
    expected = {name: p.grad for name, p in case.module.named_parameters()}
    assert_close(flat(trace.gradients()), flat(expected), 1e-5)
    assert max(trace.agreement()) < 1e-5


def test_dropout_in_eval_mode_is_off_and_repeatable(device):
    lstm, x = nn.LSTM(2, 3, 2, dropout=0.5).to(device).eval(), torch.randn(6, 2, 2).to(device)
    first, second = (bw.trace(lstm, x, loss=lambda r: r[0].sum()) for _ in range(2))
    assert torch.equal(flat(first.gradients()), flat(second.gradients()))
    assert max(first.agreement()) < 1e-5
    assert not lstm.training


def test_two_directions_in_several_blocks(monkeypatch):
    case = Drawn(nn.GRU(2, 3, 2, bidirectional=True), [5, 3], True, "cpu")
    expected = case.trace().flow(layer=0)
    monkeypatch.setattr(lanes, "BOTH_WAYS_VALUES", 130)
    assert_log_close(case.trace().flow(layer=0), expected)


def test_what_two_directions_leave_undefined_is_refused():
    trace = Drawn(nn.GRU(2, 3, bidirectional=True), [4], False, "cpu").trace()
    for question in (trace.truncation, trace.jacobian_norms, lambda: trace.gradients(2)):
        with pytest.raises(NotImplementedError, match="bidirectional"):
            question()


def test_one_saturated_layer_in_a_float32_stack():
    gru, x = nn.GRU(2, 3, 2), 200 * torch.randn(5, 2, 2)
    assert bw.trace(gru, x, loss=lambda r: r[0].sum()).agreement().gradients < 1e-3


@pytest.mark.parametrize("wrap", [orthogonal, weight_norm])
def test_reparametrised_weights(device, wrap):
    lstm = wrap(nn.LSTM(2, 3).to(device, torch.float64), "weight_hh_l0")
    x = torch.randn(5, 2, 2).to(device, torch.float64)

    def loss(result):
        return result[0].sin().sum() + sum(p.square().sum() for p in lstm.parameters())

    trace = bw.trace(lstm, x, loss=loss)
    loss(lstm(x)).backward()
    torch.optim.SGD(lstm.parameters(), 1).step()
    assert list(trace.gradients()) == list(dict(lstm.named_parameters()))
    assert_close(flat(trace.gradients()), flat({n: p.grad for n, p in lstm.named_parameters()}))
