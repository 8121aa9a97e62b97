"""Find the recurrent module in a model, and refuse by name what the engine does not cover."""

from torch import nn

from bpttwidgets.engine.tape import Weights


def find_module(model: nn.Module, module: str | nn.Module | None) -> nn.RNNBase:
    if not isinstance(model, nn.Module):
        raise TypeError(f"model must be a torch.nn.Module, not {type(model).__name__}")
    found = {name: sub for name, sub in model.named_modules() if isinstance(sub, nn.RNNBase)}
    if not found:
        raise ValueError(
            f"{type(model).__name__} holds no nn.RNN, nn.GRU or nn.LSTM; "
            "cells called in a loop and scripted modules cannot be traced"
        )
    chosen = [sub for name, sub in found.items() if module in (None, name, sub)]
    if len(chosen) != 1:
        problem = "the model has several" if module is None else f"{module!r} is none of them"
        raise ValueError(
            f"module must pick one of the recurrent modules {list(found)}, "
            f"by name or instance: {problem}"
        )
    _check_covered(chosen[0])
    return chosen[0]


def _check_covered(module: nn.RNNBase) -> None:
    kind = type(module).__name__
    for option, covered in {"num_layers": 1, "bidirectional": False, "proj_size": 0}.items():
        if (value := getattr(module, option)) != covered:
            raise NotImplementedError(
                f"{kind} with {option}={value} cannot be traced: "
                "the engine covers one layer, in one direction, without a projection"
            )
    names = set(dict(module.named_parameters()))
    if names != {f"{field}_l0" for field in Weights._fields[: 4 if module.bias else 2]}:
        raise NotImplementedError(
            f"{kind} with reparametrised, tied or extra weights cannot be traced: "
            f"its parameters are {sorted(names)}"
        )
