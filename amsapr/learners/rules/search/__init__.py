"""The exact discrete stage: a search for the rule of least description length, on bitsets.

`search` works with any `ConditionSpace`; `symbols` and `signals` hold one each.
"""
