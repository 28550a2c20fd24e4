"""What the default model sees in symbol sequences."""

from amsapr.learners.multiscale.symbols.bank import SymbolBank

__all__ = ["SymbolBank"]
