"""Rewrites what an earlier release saved into today's format."""

from typing import Any

import numpy as np

from amsapr.data.calibration import two_classes

Manifest = dict[str, Any]
Arrays = dict[str, np.ndarray]


def upgraded(manifest: Manifest, arrays: Arrays) -> tuple[Manifest, Arrays]:
    if manifest["format"] == 1:
        return _from_format_1(manifest, arrays)
    return manifest, arrays


def _from_format_1(manifest: Manifest, arrays: Arrays) -> tuple[Manifest, Arrays]:
    """Format 1 knew two classes, and one threshold between them."""
    labels = manifest["labels"]
    changes = {
        "labels": {
            "classes": [labels["negative"], labels["positive"]],
            "positive_values": labels["positive_values"],
        },
        "offsets": two_classes(manifest["threshold"]),
    }
    return manifest | changes, arrays
