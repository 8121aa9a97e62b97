"""Random numbers for the teaching networks: the same on every run, and from no shared stream."""

import numpy as np
import torch
from torch import Tensor


class Draws:
    def __init__(self, seed: int) -> None:
        # NumPy promises that this generator's stream never changes, and the lessons quote it.
        self._random = np.random.RandomState(seed)

    def normal(self, *shape: int) -> Tensor:
        return torch.from_numpy(self._random.standard_normal(shape))

    def orthogonal(self, size: int) -> Tensor:
        q, r = torch.linalg.qr(self.normal(size, size))
        rotation: Tensor = q * r.diagonal().sign()
        return rotation


def with_unit_norm(matrix: Tensor) -> Tensor:
    """`matrix`, scaled so that its largest singular value is 1."""
    scaled: Tensor = matrix / torch.linalg.matrix_norm(matrix, 2)
    return scaled
