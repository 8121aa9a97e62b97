"""The engine, from `bw.trace` to the result, beside autograd doing the same job.

Run with `python -m tests.benchmarks.engine [cpu|cuda]`.
"""

import statistics
import sys
import time

import torch
from torch import nn

import bpttwidgets as bw

SIZES = [(50, 1, 16), (173, 5, 37), (300, 16, 96)]  # T, B, H; the input is H wide too
LONG = [10_000, 100_000]
CELLS = {nn.RNN: nn.RNNCell, nn.GRU: nn.GRUCell, nn.LSTM: nn.LSTMCell}


def step_losses(output):
    return output.square().sum((1, 2))


def unroll(module, x):
    """The module as a loop over its cell, which lets autograd see every h."""
    cell = CELLS[type(module)](module.input_size, module.hidden_size, device="meta")
    cell.weight_ih, cell.weight_hh, cell.bias_ih, cell.bias_hh = module.parameters()
    state, outputs = None, []
    for x_t in x:
        state = cell(x_t, state)
        outputs.append(state[0] if isinstance(state, tuple) else state)
    return outputs, step_losses(torch.stack(outputs))


def fused_gradients(module, x, chunk=None):
    state, total = None, 0
    for part in x.split(chunk or len(x)):
        output, state = module(part, state)
        state = tuple(s.detach() for s in state) if isinstance(state, tuple) else state.detach()
        total = total + step_losses(output).sum()
    return torch.cat([g.flatten() for g in torch.autograd.grad(total, list(module.parameters()))])


def autograd_profile(module, x):
    outputs, losses = unroll(module, x)
    return torch.stack(torch.autograd.grad(losses.sum(), outputs)).flatten(1).norm(dim=1)


def autograd_flow(module, x):
    outputs, losses = unroll(module, x)
    seeds = torch.eye(len(x), device=x.device)
    grads = torch.autograd.grad(losses, outputs, seeds, is_grads_batched=True)
    return torch.stack([grad.flatten(1).norm(dim=1) for grad in grads], 1)


def autograd_chunks(module, x):
    full = fused_gradients(module, x)
    errors = [(fused_gradients(module, x, k + 1) - full).norm() for k in range(len(x))]
    return torch.stack(errors) / full.norm()


# Each job: the engine's answer, and autograd's, where it has a direct way to one.
JOBS = {
    "gradients": (
        lambda t: torch.cat([g.flatten() for g in t.gradients().values()]),
        fused_gradients,
    ),
    "profile": (lambda t: 10 ** t.profile(), autograd_profile),
    "flow": (lambda t: 10 ** t.flow(), autograd_flow),
    "truncation, chunked": (lambda t: t.truncation("chunked").error, autograd_chunks),
    "truncation, sliding": (lambda t: t.truncation().error, None),
    "contributions": (lambda t: t.contributions("weight_hh_l0"), None),
    "jacobian_norms": (lambda t: t.jacobian_norms(), None),
}


def timed(job, *arguments):
    """The result, and the best time in ms: of up to nine runs, and at least two."""
    times = []
    while len(times) < 2 or (len(times) < 9 and sum(times) < 500):
        start = time.perf_counter()
        result = job(*arguments).cpu()
        times.append(1000 * (time.perf_counter() - start))
    return result.double(), min(times)


def through_engine(answer, module, x):
    return answer(bw.trace(module, x, loss=lambda result: step_losses(result[0]).sum()))


def main(device="cpu"):
    torch.manual_seed(0)
    # By default cuDNN rounds products to 10 bits, and the answers would not agree.
    torch.backends.cudnn.allow_tf32 = False
    print("| Job | " + " | ".join(map(str, SIZES)) + " |\n" + "|---" * (len(SIZES) + 1) + "|")
    for name, (answer, peer) in JOBS.items():
        row = []
        for steps, batch, hidden in SIZES:
            ours, theirs = [], []
            for kind in CELLS:
                module = kind(hidden, hidden, device=device)
                x = torch.randn(steps, batch, hidden, device=device)
                result, took = timed(through_engine, answer, module, x)
                ours.append(took)
                if peer:
                    expected, took = timed(peer, module, x)
                    assert (result - expected).norm() < 1e-3 * expected.norm(), (name, kind)
                    theirs.append(took)
            mean = statistics.geometric_mean(ours)
            ratio = f" ({statistics.geometric_mean(theirs) / mean:.2g}×)" if peer else ""
            row.append(f"{mean:,.{int(mean < 10)}f} ms{ratio}")
        print(f"| {name} | {' | '.join(row)} |", flush=True)

    print("\n| Steps | " + " | ".join(f"{steps:,}" for steps in LONG) + " |\n|---|---|---|")
    lstm = nn.LSTM(16, 16, device=device)
    inputs = [torch.randn(steps, 1, 16, device=device) for steps in LONG]
    times = [timed(through_engine, bw.Trace.profile, lstm, x)[1] / 1000 for x in inputs]
    print("| profile | " + " | ".join(f"{took:.2f} s" for took in times) + " |")


if __name__ == "__main__":
    main(*sys.argv[1:])
