"""The `Source` of conditions for symbol sequences."""

from amsapr.discrete.symbols.source import SymbolSource

__all__ = ["SymbolSource"]
