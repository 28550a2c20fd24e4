"""`amsapr scan`."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from amsapr import scanning
from amsapr.cli import live, thresholds
from amsapr.cli.alarm_lines import alarm_lines, csv_columns
from amsapr.cli.console import account, tell
from amsapr.cli.flags.data import read_flags
from amsapr.data.clock import duration
from amsapr.data.sequences import Sequences
from amsapr.errors import InputError, notify
from amsapr.readers import read_whole
from amsapr.readers.reading import Reading
from amsapr.storage import load_model


def scan(args: Namespace) -> None:
    if args.normal and args.false_alarms is None:
        raise InputError("--normal is only of use with --false-alarms")
    model = load_model(args.model)
    if not model.labels.has_ordinary:
        notify("no class is ordinary, so each stretch of one is an alarm; fit with `negative`")
    if args.follow or args.state or "-" in map(str, args.data):
        return live.watch(model, args)
    reading = read_whole(*args.data, like=model.like, split_at_gaps=False, **read_flags(args))
    tell(account(reading.summary))
    found = thresholds.scanned(model, reading, args)
    incidents, lead = _incidents(reading, found)
    left_out = None if incidents is None else found.with_lead(incidents, lead)
    threshold = thresholds.threshold(found.plan, args, found, left_out)
    alarms = (found.changes if args.json else found.alarms)(threshold, args.persistence)
    _print(alarms, found.data, args)
    ended = [alarm for alarm in alarms if alarm.end is not None]
    doubts = sum(alarm.label is None for alarm in ended)
    tell(f"alarms {thresholds.in_words(found.plan, threshold, args)}: {len(ended) - doubts:,}")
    if doubts:
        tell(f"stretches unlike the training data, where an alarm could be missed: {doubts:,}")
    if found.plan.kind == "letters" or not model.labels.has_ordinary:
        return
    if incidents is None:
        result = found.detection(threshold, persistence=args.persistence)
        tell(f"in alarm for {result.in_alarm:.1%} of the {_watched(found)} watched")
        return
    if thresholds.is_training_data(found, args):
        notify("the model was trained on this recording, so these figures flatter it")
    result = found.detection(threshold, incidents, lead, args.persistence)
    tell(*_summary(result, found, left_out, is_warning=bool(lead)))


def _incidents(reading: Reading, found: scanning.Scan) -> tuple[np.ndarray | None, int]:
    """With the lead in steps. A running case's incident is its event, and its lead all before."""
    if found.plan.endings and (is_cut := found.data.lengths < reading.data.lengths).any():
        rows = (found.data.starts + found.data.lengths)[is_cut]
        return np.stack([rows, rows + 1], axis=1), int(reading.data.lengths.max())
    return reading.incidents, reading.lead or 0


def _summary(
    result: scanning.Detection,
    found: scanning.Scan,
    left_out: np.ndarray | None,
    *,
    is_warning: bool,
) -> Iterator[str]:
    line = f"caught {result.caught} of {result.incidents} incidents; "
    line += f"false alarms: {result.false_alarms}"
    if found.plan.kind == "signal" and found.seconds_a_step:
        hours = found.hours(left_out)
        line += f" in {hours:,.4g} h, {result.false_alarms / hours:.3g} per hour"
    yield line
    yield (
        f"in alarm for {result.in_alarm:.1%} of ordinary time, at which chance alone would catch "
        f"{result.by_chance:.1f} of the {result.incidents}"
    )
    if result.delay is not None:
        name = "warning time" if is_warning else "delay"
        yield f"median {name}: {_length(abs(result.delay), found)}"


def _watched(found: scanning.Scan) -> str:
    return _length(int(np.diff(found.watched).sum()), found)


def _length(steps: float, found: scanning.Scan) -> str:
    if found.plan.kind != "signal":
        return duration(steps, None, "event")
    return duration(steps, found.seconds_a_step and steps and 1 / found.seconds_a_step)


def _print(alarms: list[scanning.Alarm], data: Sequences, args: Namespace) -> None:
    is_one_file = len(args.data) == 1 and args.data[0].is_file()
    names = [data.name(index) for index in range(len(data))]
    if not is_one_file and data.sources is not None:
        sources = data.sources.tolist()
        is_shared = len(set(sources)) < len(sources)
        names = [f"{s}:{n}" if is_shared else s for s, n in zip(sources, names, strict=True)]
    is_named = len(set(names)) > 1
    columns = None if args.json else csv_columns(is_named=is_named, is_live=False)
    if columns:
        print(",".join(columns))
    named = (replace(a, recording=names[a.recording] if is_named else None) for a in alarms)
    sys.stdout.write(alarm_lines(named, columns))
