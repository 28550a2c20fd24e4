"""`amsapr scan`."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

import numpy as np

from amsapr import scanning
from amsapr.cli.apply import like
from amsapr.cli.console import account, as_text, print_csv, tell
from amsapr.cli.flags.data import read_flags
from amsapr.data.calibration import probability
from amsapr.data.clock import moment
from amsapr.errors import InputError, notify
from amsapr.model import Model
from amsapr.readers import read_whole
from amsapr.readers.reading import Reading
from amsapr.storage import load_evaluation, load_model

_WINDOWS_COMPARED = 500


def scan(args: Namespace) -> None:
    if args.normal and args.false_alarms is None:
        raise InputError("--normal is only of use with --false-alarms")
    model = load_model(args.model)
    reading = read_whole(*args.data, like=like(model), **read_flags(args))
    tell(account(reading.summary))
    found = _scanned(model, reading)
    threshold = _threshold(model, reading, found, args)
    alarms = found.alarms(threshold)
    _print(alarms, found)
    tell(f"alarms above a probability of {probability(np.array(threshold)):.6g}: {len(alarms):,}")
    if reading.incidents is not None:
        if _was_trained_on(args.model, found):
            notify("the model was trained on this recording, so these figures flatter it")
        result = found.detection(threshold, reading.incidents, reading.lead or 0)
        line = f"caught {result.caught} of {result.incidents} incidents; "
        line += f"false alarms: {result.false_alarms}"
        if found.data.rate:
            hours = found.hours(_not_ordinary(reading, found))
            line += f" in {hours:,.4g} h, {result.false_alarms / hours:.3g} per hour"
        tell(line)


def _scanned(model: Model, reading: Reading) -> scanning.Scan:
    return scanning.scan(model, reading.data, window=reading.window, stride=reading.stride)


def _was_trained_on(path: Path, found: scanning.Scan) -> bool:
    from amsapr.evaluation.result import digests

    evaluation = load_evaluation(path)
    if evaluation is None:
        return False
    some = slice(None, None, 1 + len(found.starts) // _WINDOWS_COMPARED)
    windows = found.data[found.recording[some]]
    starts, lengths = windows.starts + found.starts[some], (found.stops - found.starts)[some]
    own = digests(replace(windows, starts=starts, lengths=lengths))
    # Flat windows are alike in any recording, so one match proves nothing.
    return len(np.intersect1d(own, evaluation.digests)) > 1


def _not_ordinary(reading: Reading, found: scanning.Scan) -> np.ndarray | None:
    if reading.incidents is None:
        return None
    return found.with_lead(reading.incidents, reading.lead or 0)


def _threshold(model: Model, reading: Reading, found: scanning.Scan, args: Namespace) -> float:
    if args.threshold is not None:
        with np.errstate(divide="ignore"):
            return float(np.log(args.threshold) - np.log1p(-args.threshold))
    if args.false_alarms is None:
        return model.threshold
    if args.normal:
        flags = read_flags(args) | {"incidents": None, "labels": None}
        reading = read_whole(*args.normal, like=like(model), **flags)
        found = _scanned(model, reading)
    elif reading.incidents is None:
        notify("with no incidents and no --normal recording, every alarm counts against the budget")
    else:
        notify("the threshold is set on this same recording, so its false alarms are no test of it")
    return found.threshold_for(args.false_alarms, _not_ordinary(reading, found))


def _print(alarms: list[scanning.Alarm], found: scanning.Scan) -> None:
    data = found.data
    sources = [] if data.sources is None else data.sources.tolist()
    columns = ("start", "end", "score", "recording")[: 4 if len(set(sources)) > 1 else 3]

    def row(alarm: scanning.Alarm) -> list[str]:
        ends = [moment(data, alarm.recording, step) for step in (alarm.start, alarm.stop - 1)]
        source = as_text(sources[alarm.recording]) if sources else ""
        return [*ends, f"{alarm.score:.9g}", source][: len(columns)]

    print_csv(columns, map(row, alarms))
