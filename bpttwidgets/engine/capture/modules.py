"""Find the recurrent module in a model."""

import torch
from torch import nn


def find_module(model: nn.Module, module: str | nn.Module | None) -> nn.Module:
    if not isinstance(model, nn.Module):
        raise TypeError(f"model must be a torch.nn.Module, not {type(model).__name__}")
    every = dict(model.named_modules(remove_duplicate=False))
    known = {n: m for n, m in model.named_modules() if isinstance(m, nn.RNNBase | nn.RNNCellBase)}
    if module is None:
        if len(known) > 1:
            raise ValueError(
                f"the model has several recurrent modules, {list(known)}; "
                "pick one with module=, by name or instance"
            )
        if not known:
            raise ValueError(
                f"{type(model).__name__} holds no nn.RNN, nn.GRU or nn.LSTM, nor one of their "
                "cells; if it calls a cell of your own in a loop, name that cell with module="
            )
        return next(iter(known.values()))

    chosen: list[nn.Module] = [sub for name, sub in every.items() if module in (name, sub)]
    if not chosen:
        raise ValueError(
            f"module must be one of the model's modules, such as {list(known or every)[:8]}, "
            f"by name or instance, not {module!r}"
        )
    if isinstance(chosen[0], torch.jit.ScriptModule):
        raise NotImplementedError("a scripted module cannot be traced; pass the original")
    return chosen[0]
