"""Rewrites what an earlier release saved into today's format."""

from typing import Any

import numpy as np

from amsapr.data.calibration import two_classes

Manifest = dict[str, Any]
Arrays = dict[str, np.ndarray]


def from_format_1(manifest: Manifest, arrays: Arrays) -> tuple[Manifest, Arrays]:
    """Format 1 knew two classes, and one threshold between them."""
    labels, scorer = manifest["labels"], manifest["scorer"]
    if scorer["kind"] == "pyramid":
        settings, arrays = _pyramid_from_format_1(scorer["settings"], arrays)
        scorer = scorer | {"settings": settings}
    ignores_case = (manifest["read_options"] or {}).get("keep_case") is False
    changes = {
        "schema": manifest["schema"] | {"ignores_case": ignores_case},
        "labels": {
            "classes": [labels["negative"], labels["positive"]],
            "positive_values": labels["positive_values"],
        },
        "offsets": two_classes(manifest["threshold"]),
        "paging": None,
        "scorer": scorer,
    }
    return manifest | changes, arrays


def _pyramid_from_format_1(settings: Manifest, arrays: Arrays) -> tuple[Manifest, Arrays]:
    """Its head gave one score, and its constant term and its calibration were kept apart."""
    line, arrays = settings["calibration"], dict(arrays)
    arrays.pop("bank.rows", None)
    curves = np.vstack([-arrays.pop("head.offset"), arrays["head.weights"]]) * line["slope"]
    arrays["head.weights"] = np.stack([0 * curves, curves], axis=2, dtype=np.float32)
    arrays["head.bias"] = np.array([0, line["intercept"]], np.float32)
    return settings | {"sharpness": 1.0, "stage": None, "network_share": 0.0}, arrays
