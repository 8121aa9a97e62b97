"""The oracle: float64 autograd over PyTorch's own cells, in a loop written out by hand."""

import copy
from dataclasses import dataclass

import torch
from hypothesis import strategies as st
from torch import nn
from torch.func import functional_call

import bpttwidgets as bw

KINDS = ["tanh", "relu", "gru", "lstm"]


def make_module(kind, inputs, hidden, **options):
    if kind in ("tanh", "relu"):
        return nn.RNN(inputs, hidden, nonlinearity=kind, **options)
    return {"gru": nn.GRU, "lstm": nn.LSTM}[kind](inputs, hidden, **options)


@dataclass
class Case:
    """A module, its input, and a loss that is a sum of one part a step."""

    module: nn.RNNBase
    x: torch.Tensor  # (T, B, I)
    initial: tuple | None  # each (B, H)
    mix: torch.Tensor  # (T, B, H): L_t = Σ mix_t sin(h_t)
    final: torch.Tensor  # (states, B, H): the same, on the final states

    @property
    def states(self):
        return "hc"[: len(self.final)]

    def trace(self, device="cpu", dtype=torch.float64):
        first = self.module.batch_first
        inputs = [(self.x.transpose(0, 1) if first else self.x).to(device, dtype)]
        if self.initial:
            initial = tuple(part[None].to(device, dtype) for part in self.initial)
            inputs.append(initial if len(initial) == 2 else initial[0])

        def loss(result):
            output, final = result
            output = output.transpose(0, 1) if first else output
            final = torch.cat(final) if isinstance(final, tuple) else final
            at_steps = (self.mix.to(output) * output.sin()).sum()
            return at_steps + (self.final.to(final) * final.sin()).sum()

        return bw.trace(copy.deepcopy(self.module).to(device, dtype), *inputs, loss=loss)

    def start(self):
        zeros = self.x.new_zeros(self.x.shape[1], self.module.hidden_size)
        return self.initial or (zeros,) * len(self.states)

    def step(self, weights, x, state):
        if len(state) == 1:
            x = x[:, None] if self.module.batch_first else x[None]
            return (functional_call(self.module, weights, (x, state[0][None]))[1][0],)
        # Written out, so that c is a node on the way to h.
        z = x @ weights["weight_ih_l0"].T + state[0] @ weights["weight_hh_l0"].T
        z = z + weights.get("bias_ih_l0", 0) + weights.get("bias_hh_l0", 0)
        i, f, g, o = z.chunk(4, -1)
        c = f.sigmoid() * state[1] + i.sigmoid() * g.tanh()
        return o.sigmoid() * c.tanh(), c

    def unroll(self, chunk=None):
        """Each step's own copy of the weights, its state and its loss."""
        state, copies, states, losses = self.start(), [], [], []
        for t, x in enumerate(self.x):
            if chunk and t % chunk == 0:
                state = tuple(part.detach() for part in state)
            copies.append({name: p.clone() for name, p in self.module.named_parameters()})
            state = self.step(copies[-1], x, state)
            states.append(state)
            losses.append((self.mix[t] * state[0].sin()).sum())
        losses[-1] = losses[-1] + (self.final * torch.stack(state).sin()).sum()
        return copies, states, losses

    def terms(self):
        """name -> (T, T, *shape): the gradient of L_t by the copy used at step k."""
        copies, _, losses = self.unroll()
        return {
            name: torch.stack([grad(loss, [c[name] for c in copies]) for loss in losses])
            for name in copies[0]
        }

    def flow(self, state):
        """(T, T, B, H): dL_t/ds_k."""
        _, states, losses = self.unroll()
        parts = [s[self.states.index(state)] for s in states]
        return torch.stack([grad(loss, parts) for loss in losses])

    def gradients(self, window=None, scheme="sliding"):
        if window is not None and scheme == "sliding":
            lag = torch.arange(len(self.x))[:, None] - torch.arange(len(self.x))
            return {name: terms[lag <= window].sum(0) for name, terms in self.terms().items()}
        total = sum(self.unroll(chunk=window)[2])
        return {name: grad(total, [p])[0] for name, p in self.module.named_parameters()}

    def jacobian_norms(self, sample):
        weights = dict(self.module.named_parameters())
        norms = [torch.tensor(1.0, dtype=torch.float64)]
        history = [self.start(), *self.unroll()[1]]
        for k in reversed(range(len(self.x))):

            def run(flat, k=k):
                state = flat[None].chunk(len(self.states), -1)
                for x in self.x[k:, sample, None]:
                    state = self.step(weights, x, state)
                return torch.cat(state, -1)[0]

            at = torch.cat(history[k], -1)[sample].detach()
            norms.append(torch.linalg.matrix_norm(torch.autograd.functional.jacobian(run, at), 2))
        return torch.stack(norms)


def grad(loss, tensors):
    found = torch.autograd.grad(loss, tensors, retain_graph=True, materialize_grads=True)
    return torch.stack(found).detach()


def make_case(kind, steps, batch, hidden, seed=0, inputs=2, initial=True, fed=None, **options):
    """A random case. `fed` lists the steps that have a loss; the last brings the final states."""
    torch.manual_seed(seed)
    module = make_module(kind, inputs, hidden, **options).double()

    def draw(*shape):
        return torch.randn(*shape, dtype=torch.float64)

    states = 2 if kind == "lstm" else 1
    mask = torch.tensor([fed is None or t in fed for t in range(steps)])
    return Case(
        module,
        draw(steps, batch, inputs),
        tuple(draw(states, batch, hidden)) if initial else None,
        draw(steps, batch, hidden) * mask[:, None, None],
        draw(states, batch, hidden) * mask[-1],
    )


@st.composite
def cases(draw):
    steps = draw(st.integers(1, 7))
    return make_case(
        kind=draw(st.sampled_from(KINDS)),
        steps=steps,
        batch=draw(st.integers(1, 4)),
        hidden=draw(st.integers(1, 5)),
        inputs=draw(st.integers(1, 5)),
        seed=draw(st.integers(0, 2**16)),
        initial=draw(st.booleans()),
        fed=draw(st.none() | st.sets(st.integers(0, steps - 1), min_size=1)),
        bias=draw(st.booleans()),
        batch_first=draw(st.booleans()),
    )


def assert_close(actual, expected, tolerance=1e-9):
    """Compare against the size of the expected tensor, however small that is."""
    expected = torch.as_tensor(expected, dtype=torch.float64).cpu()
    scale = expected.abs().max().item()
    torch.testing.assert_close(actual.cpu().double(), expected, rtol=0, atol=tolerance * scale)


def assert_log_close(actual, expected, tolerance=1e-9):
    """Compare log10 magnitudes, each on its own; -inf matches only -inf."""
    expected = torch.as_tensor(expected, dtype=torch.float64)
    torch.testing.assert_close(actual.cpu(), expected, rtol=0, atol=tolerance)


def flat(gradients):
    return torch.cat([gradient.flatten() for gradient in gradients.values()])
