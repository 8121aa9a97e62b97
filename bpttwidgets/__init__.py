"""Learn, teach and debug backpropagation through time."""

from bpttwidgets.engine.trace import Trace, trace
