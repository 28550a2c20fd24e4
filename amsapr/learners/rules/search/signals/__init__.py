"""Conditions on numeric signals, as a `Source` for the search."""

from amsapr.learners.rules.search.signals.source import SignalSource

__all__ = ["SignalSource"]
