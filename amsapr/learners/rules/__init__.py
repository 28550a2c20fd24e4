"""Fitting a rule: the network proposes, and the discrete stage decides."""
