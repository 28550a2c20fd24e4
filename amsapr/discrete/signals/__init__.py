"""Conditions on numeric signals, as a `Source` for the search."""

from amsapr.discrete.signals.source import SignalSource

__all__ = ["SignalSource"]
