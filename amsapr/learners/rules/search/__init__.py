"""The exact discrete stage: a search for the rule of least description length, on bitsets.

`search` and `learn` work with any `Source` of conditions; `symbols` is the source for symbol
sequences. Nothing here imports JAX.
"""
