"""The `ConditionSpace` of conditions for symbol sequences."""

from amsapr.learners.rules.search.symbols.space import SymbolSpace

__all__ = ["SymbolSpace"]
