"""Planted rules, and whether the learner finds them."""
