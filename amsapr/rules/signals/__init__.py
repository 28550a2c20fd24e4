"""Conditions on numeric signals, such as `mean of Pressure over 30 s > 0.42`."""

from amsapr.rules.signals.amounts import Amount, Band
from amsapr.rules.signals.conditions import Always, Crossing, Overall, Sometime
from amsapr.rules.signals.measures import Measure

__all__ = ["Always", "Amount", "Band", "Crossing", "Measure", "Overall", "Sometime"]
