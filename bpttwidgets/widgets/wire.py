"""Tensors on their way to the browser. They travel as bytes, since JSON has no NaN or infinity."""

from collections.abc import Mapping
from typing import Any

import torch


def pack(value: Any, _widget: object = None) -> Any:
    """Replace every tensor in a tree of dicts and lists by its dtype and its bytes."""
    if isinstance(value, Mapping):
        return {key: pack(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return [pack(entry) for entry in value]
    if isinstance(value, torch.Tensor):
        array = value.numpy(force=True)
        return {"dtype": array.dtype.name, "bytes": array.tobytes()}
    return value
