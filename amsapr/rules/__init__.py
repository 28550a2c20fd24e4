"""The rule language: parse, print, evaluate and export rules. It needs only NumPy."""

from amsapr.rules.conditions import Clause, Condition, Count, Event, Found, Length, Not, Window
from amsapr.rules.patterns import Element, Pattern
from amsapr.rules.rule import Rule
from amsapr.rules.scorecard import Scorecard

__all__ = [
    "Clause",
    "Condition",
    "Count",
    "Element",
    "Event",
    "Found",
    "Length",
    "Not",
    "Pattern",
    "Rule",
    "Scorecard",
    "Window",
]
