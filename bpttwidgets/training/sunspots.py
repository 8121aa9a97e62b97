"""The yearly sunspot series."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor


def sunspots() -> tuple[Tensor, Tensor]:
    """The years 1700 to 2008, and the mean sunspot number of each as float32.

    The data is in the public domain. It comes from NOAA's National Geophysical Data Center, in
    the copy that statsmodels distributes.
    """
    table = np.loadtxt(Path(__file__).with_suffix(".csv"), delimiter=",", skiprows=1)
    years, counts = torch.from_numpy(table).T
    return years.long(), counts.float()
