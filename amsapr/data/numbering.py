"""Whole numbers in place of names."""

import numpy as np


def numbered(keys: np.ndarray | list) -> np.ndarray:
    """Equal keys get equal numbers, from 0 in order of appearance."""
    seen: dict[object, int] = {}
    items = keys.tolist() if isinstance(keys, np.ndarray) else keys
    return np.array([seen.setdefault(key, len(seen)) for key in items], np.int64)
