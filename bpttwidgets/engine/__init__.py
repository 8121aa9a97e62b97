"""Backpropagation through time as one linear sweep over a tape. Knows nothing of widgets."""
