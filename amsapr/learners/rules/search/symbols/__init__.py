"""The `Source` of conditions for symbol sequences."""

from amsapr.learners.rules.search.symbols.source import SymbolSource

__all__ = ["SymbolSource"]
