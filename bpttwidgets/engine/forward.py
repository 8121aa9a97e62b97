"""Forward mode, or real-time recurrent learning, for a tanh RNN under a softmax.

It carries ∂h_t/∂θ forward in place of carrying dL/dh back, and ends at the same gradient.
"""

from collections.abc import Iterator, Mapping

import torch
from torch import Tensor

from bpttwidgets.engine.cells.rnn import TanhRNN

# A step's largest tensor, ω for U or W, may have this many values.
MAX_VALUES = 1 << 27


def forward_mode(
    weights: Mapping[str, Tensor], inputs: Tensor, classes: Tensor
) -> Iterator[dict[str, Tensor]]:
    """Yield every tensor of each step, by name. Only the latest step is held in memory.

    The network is h_t = tanh(W h_(t−1) + U x_t + b) from h_0 = 0, with ŷ_t = softmax(V h_t + c)
    and the loss Σ_t −log ŷ_t[class_t].

    Args:
        weights: `U` (d, n), `W` (d, d), `b` (d,), `V` (m, d) and `c` (m,).
        inputs: One sequence, (T, n).
        classes: The right class at each step, (T,).

    In the names below, θ is a parameter's letter, and S is its shape.

    | Name | Shape | What it is |
    |---|---|---|
    | `z`, `h`, `slope` | (d,) | the pre-activation, the state and f′(z) |
    | `o`, `y_hat` | (m,) | the logits and their softmax |
    | `loss` | () | L_t |
    | `delta2` | (m, m) | diag(ŷ − y), whose first axis is summed at the end |
    | `dL_dh`, `delta1` | (m, d) | δ⁽²⁾V, and δ⁽¹⁾ = δ⁽²⁾V diag(f′) |
    | `do_dV`, `do_dc` | (m, *S) | the derivative of the logits |
    | `immediate_θ` | (d, *S) | ∂z_t/∂θ with h_(t−1) held fixed, for U, W and b |
    | `omega_θ` | (d, *S) | that plus W ∂h_(t−1)/∂θ; ω₁ is `omega_W` and ω₂ is `omega_U` |
    | `dh_dθ` | (d, *S) | the sensitivity that is carried to the next step |
    | `dL_dθ` | (m, *S) | L_t's gradient, with the leading axis |
    | `total_θ` | S | the gradient of all the losses so far |
    """
    _check(weights, inputs, classes)
    return _steps({name: weights[name].detach().clone() for name in "UWbVc"}, inputs, classes)


def _steps(p: Mapping[str, Tensor], inputs: Tensor, classes: Tensor) -> Iterator[dict[str, Tensor]]:
    cell, (m, d) = TanhRNN(), p["V"].shape
    one, one_hot = p["b"].new_ones(()), torch.eye(m).to(p["b"])
    last = {"h": torch.zeros_like(p["b"])}
    last |= {f"dh_d{name}": p[name].new_zeros(d, *p[name].shape) for name in "UWb"}
    last |= {f"total_{name}": torch.zeros_like(p[name]) for name in p}

    for x, y in zip(inputs.detach().to(p["b"]), one_hot[classes.long()], strict=True):
        z = p["W"] @ last["h"] + p["U"] @ x + p["b"]
        h, slope = cell.f(z), cell.slope(z)
        o = p["V"] @ h + p["c"]
        now = {"z": z, "h": h, "slope": slope, "o": o, "y_hat": o.softmax(0)}
        now["loss"] = -(y @ o.log_softmax(0))
        now["delta2"] = torch.diag(now["y_hat"] - y)
        now["dL_dh"] = now["delta2"] @ p["V"]
        now["delta1"] = now["dL_dh"] * slope

        for name, read in {"V": h, "c": one}.items():
            now[f"do_d{name}"] = _immediate(m, read)
            now[f"dL_d{name}"] = _into(now["delta2"], now[f"do_d{name}"])
        for name, read in {"U": x, "W": last["h"], "b": one}.items():
            now[f"immediate_{name}"] = _immediate(d, read)
            omega = now[f"immediate_{name}"] + _into(p["W"], last[f"dh_d{name}"])
            now[f"omega_{name}"] = omega
            now[f"dh_d{name}"] = (slope[:, None] * omega.flatten(1)).view_as(omega)
            now[f"dL_d{name}"] = _into(now["delta1"], omega)
        for name in p:
            now[f"total_{name}"] = last[f"total_{name}"] + now[f"dL_d{name}"].sum(0)

        last = dict(now)
        yield now


def _immediate(rows: int, read: Tensor) -> Tensor:
    """∂(M v)/∂M for v = `read`: the Kronecker product I ⊗ vᵀ, reshaped row by row."""
    identity = torch.eye(rows, dtype=read.dtype, device=read.device)
    return torch.kron(identity, read.reshape(1, -1).contiguous()).view(rows, rows, *read.shape)


def _into(matrix: Tensor, tensor: Tensor) -> Tensor:
    """Multiply a matrix into a tensor's first axis: flatten the others, multiply, unflatten."""
    return (matrix @ tensor.flatten(1)).view(-1, *tensor.shape[1:])


def _check(weights: Mapping[str, Tensor], inputs: Tensor, classes: Tensor) -> None:
    if not isinstance(weights, Mapping) or set(weights) != set("UWbVc"):
        found = list(weights) if isinstance(weights, Mapping) else type(weights).__name__
        raise ValueError(f"weights must be a dict with the keys U, W, b, V and c, not {found}")
    given = {**weights, "inputs": inputs, "classes": classes}
    for name, tensor in given.items():
        if not isinstance(tensor, Tensor):
            raise TypeError(f"{name} must be a tensor, not {type(tensor).__name__}")
    if (
        len({weight.dtype for weight in weights.values()}) > 1
        or not weights["b"].is_floating_point()
    ):
        raise TypeError("weights must all have the same floating-point dtype")

    if inputs.ndim != 2:
        raise ValueError(f"inputs must have the shape (T, n), not {tuple(inputs.shape)}")
    (steps, n), d, m = inputs.shape, weights["b"].numel(), weights["c"].numel()
    shapes = {"U": (d, n), "W": (d, d), "b": (d,), "V": (m, d), "c": (m,), "classes": (steps,)}
    for name, shape in shapes.items():
        if given[name].shape != shape:
            raise ValueError(f"{name} must have the shape {shape}, not {tuple(given[name].shape)}")
    if classes.is_floating_point() or ((classes < 0) | (classes >= m)).any():
        raise ValueError(f"classes must be whole numbers from 0 to {m - 1}")
    if (size := max(d, m) ** 2 * max(d, n)) > MAX_VALUES:
        raise ValueError(
            f"forward mode would hold tensors of {size:,} values, and takes at most "
            f"{MAX_VALUES:,} (512 units); use a smaller network, or bw.trace"
        )
