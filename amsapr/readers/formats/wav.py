"""WAV audio and vibration, scaled so that full scale is 1."""

import warnings

import numpy as np
from scipy.io import wavfile

from amsapr.data.buffer import blocks, gathered
from amsapr.errors import InputError
from amsapr.readers.channels import with_chosen_channels
from amsapr.readers.files import refusing_damage, unzipped
from amsapr.readers.parts import Part, recording
from amsapr.readers.request import Request
from amsapr.readers.source import Source


def read(source: Source, request: Request) -> Part:
    with (
        unzipped(source.origin) as path,
        refusing_damage(source.name, "WAV"),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore")  # of chunks with tags and the like
        warnings.filterwarnings("error", "Reached EOF prematurely|Incomplete chunk")
        rate, values = wavfile.read(path)
    if not (values.size and rate > 0):
        raise InputError(f"{source.name} has no samples")
    values = values.reshape(len(values), -1)
    if values.dtype.kind != "f":  # 24 bits come in the upper part of 32, and 8 bits have no sign
        full = np.float32(2.0 ** (8 * values.itemsize - 1))
        middle = np.float32(values.dtype.kind == "u")
        values = gathered(values[b].astype(np.float32) / full - middle for b in blocks(values))
    return with_chosen_channels(recording(values, source, rate=float(rate)), request)
