"""A recording at the rate that the user gives, or on the clock that a model was trained on."""

from dataclasses import replace

import numpy as np

from amsapr.data.buffer import taken
from amsapr.data.clock import duration
from amsapr.data.schema import RATE_TOLERANCE
from amsapr.errors import InputError
from amsapr.readers.parts import Part, Runs
from amsapr.readers.request import Request
from amsapr.readers.timing import on_even_ticks, spacing_of


def at_given_rate(part: Part, request: Request) -> Part:
    rate, found = request.options.rate, part.data.rate
    wrong, right = request.facts.get("rates", (None, None))
    if not rate and found and wrong and abs(found / wrong - 1) <= RATE_TOLERANCE:
        rate = right
    if not rate or part.data.is_symbolic or part.texts:
        return part
    request.use("rate")
    if found and abs(found / rate - 1) > RATE_TOLERANCE:
        request.infer(rates=[found, rate])
        request.remark("`rate` overrides the rate in the file", f"{found:g} Hz in {part.name}")
        if part.data.times is not None and part.data.times.dtype.kind == "f":
            part = part.with_data(times=None)
    return part.with_data(rate=float(rate))


def at_model_spacing(part: Part, request: Request) -> Part:
    """Uneven samples on a model's even clock. Samples at quite another spacing are refused."""
    data, rate = part.data, request.facts.get("sampled")
    if request.as_sent:
        return part.with_data(rate=data.rate or rate)
    is_even = data.rate and "spacing" not in request.facts
    if part.kind != "recordings" or data.times is None or is_even:
        return part
    spacing = spacing_of(data.times, data.starts)
    if request.training and not data.rate:
        request.infer(spacing=spacing)
    trained = 1 / rate if rate else request.facts.get("spacing")
    if not (trained and spacing):
        return part
    if not 0.5 <= spacing / trained <= 2:
        raise InputError(
            f"{part.name} has a sample about every {duration(spacing, 1)}, but the model was "
            f"trained on one every {duration(trained, 1)}; resample it first"
        )
    if not rate or len(data.times) < 2:
        return part
    request.remark("uneven samples are resampled, each held until the next", part.name)
    rows, times = on_even_ticks(data.times, data.starts, rate)
    starts = np.searchsorted(rows, data.starts)
    runs = part.runs and Runs(np.searchsorted(rows, part.runs.starts), part.runs.labels)
    lengths, values = np.diff(starts, append=len(rows)), taken(data.values, rows)
    part = part.with_data(values=values, times=times, rate=rate, starts=starts, lengths=lengths)
    return replace(part, runs=runs)
