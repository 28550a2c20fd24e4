"""Conditions on numeric signals, as a `ConditionSpace` for the search."""

from amsapr.learners.rules.search.signals.space import SignalSpace

__all__ = ["SignalSpace"]
