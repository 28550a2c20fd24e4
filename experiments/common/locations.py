"""Where data sets are looked for."""

import os
from pathlib import Path

from amsapr.errors import InputError

BESIDE_CHECKOUT = Path(__file__).resolve().parents[3] / "shared" / "data"


def find(name: str, data_dir: str | Path | None) -> Path | None:
    """`data_dir` if given, else `$AMSAPR_DATA/name` or `../shared/data/name` if there."""
    if data_dir is not None:
        if not Path(data_dir).expanduser().is_dir():
            raise InputError(f"--data_dir={data_dir} is not a folder")
        return Path(data_dir).expanduser()
    roots = filter(None, [os.environ.get("AMSAPR_DATA"), str(BESIDE_CHECKOUT)])
    return next((Path(root, name) for root in roots if Path(root, name).is_dir()), None)
