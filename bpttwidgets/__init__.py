"""Learn, teach and debug backpropagation through time."""

from bpttwidgets.engine.trace import Trace, trace
from bpttwidgets.training.sunspots import sunspots
from bpttwidgets.widgets.forget_gate import ForgetGateWidget
from bpttwidgets.widgets.gamma import GammaWidget
from bpttwidgets.widgets.truncation import TruncationWidget

__all__ = ["ForgetGateWidget", "GammaWidget", "Trace", "TruncationWidget", "sunspots", "trace"]
