"""Sequences, labels and splits on the host. Nothing here imports JAX."""
