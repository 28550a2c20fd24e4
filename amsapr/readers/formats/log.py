"""Raw logs: a message on each line, perhaps after a label and a time."""

import re
from dataclasses import replace

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.errors import InputError
from amsapr.readers.parts import Part, Runs, repeated
from amsapr.readers.source import Source
from amsapr.readers.symbols.sessions import sessions_of
from amsapr.readers.symbols.templates import masked
from amsapr.readers.tables.clock import Clock
from amsapr.readers.tables.coded import Coded
from amsapr.readers.tables.column import MOST_CLASSES
from amsapr.readers.text import Text
from amsapr.readers.timing import in_seconds

_OF_DAY = r"\d\d?:\d\d:\d\d(?:[.,]\d+)?(?: ?[AP]M\b)?"
_ZONE = r"(?:Z\b| ?[-+]\d\d:?\d\d\b| UTC\b)?"
# Each way to write a time, and how `Clock` is to be given it. Syslog has no year.
_TIMES = {
    rf"\b(\d{{1,4}}[-/.]\w{{1,3}}[-/.]\d{{2,4}}[T :_-]{_OF_DAY}{_ZONE})": r"\1",
    rf"\b([A-Z][a-z]{{2}} +\d\d? {_OF_DAY} \d{{4}})\b": r"\1",
    rf"\b([A-Z][a-z]{{2}}) +(\d\d?) ({_OF_DAY})": r"2000 \1 \2 \3",
    r"^(\d\d)(\d\d)(\d\d) (\d\d)(\d\d)(\d\d)\b": r"20\1-\2-\3 \4:\5:\6",
    r"(?<![\w.])(1\d{9}(?:\d{3}|\.\d+)?)\b": r"\1",
    rf"\b({_OF_DAY})": r"\1",
    r"^\[ *(\d+\.\d+)\]": r"\1",
}
_TAG = re.compile(r"-|[A-Za-z]\w*")
_TIME_WITHIN = 120  # characters


def read(text: Text, source: Source) -> Part:
    request, options = text.request, text.request.options
    numbers, lines = map(list, zip(*text.numbered_lines(), strict=True))
    labels, lines = _without_labels(lines, text)
    times, zone = None, None
    try:
        times, zone = _times(lines, numbers, text)
    except InputError as error:
        if not request.whole and in_seconds(options.window or "1", "window"):
            raise
        request.remark("the lines' times are not used", str(error))
    rows, cases, names = np.arange(len(lines)), np.zeros(len(lines), np.int64), [source.short]
    if options.session:
        rows, cases, names = sessions_of(lines, request, source.name)
        rows = rows[np.argsort(cases, kind="stable")]
    symbols, places = Coded.of(masked(lines)), np.array(numbers)[rows]
    data = Sequences.packed(
        symbols.codes[rows, None],
        np.bincount(cases),
        vocabulary=tuple(symbols.values),
        times=None if times is None else times[rows],
        zone=zone,
        ids=np.array(names, object),
        sources=repeated(source.name, len(names)),
        lines=places,
    )
    request.infer(layout="log")
    return Part(
        "events",
        replace(data, positions=places[data.starts]),
        runs=Runs.of(Coded(labels.codes[rows], labels.values)) if labels else None,
        has_messages=True,
        is_stream=not options.session,
    )


def _without_labels(lines: list[str], text: Text) -> tuple[Coded | None, list[str]]:
    """A label is a line's first word, if `label` is 1, or if that is "-" or else a tag."""
    request = text.request
    pairs = [[*line.split(None, 1), ""] for line in lines]
    labels = Coded.of(pair[0] for pair in pairs)
    are_tags = "-" in labels.values and all(map(_TAG.fullmatch, labels.values))
    is_known = not set(labels.values).isdisjoint(request.facts.get("tags", ()))
    if "label" in request.given and request.options.label == "1":
        request.use("label")
    elif not (is_known or are_tags):
        return None, lines
    elif request.training:
        request.remark("the first word of each line is taken for its label", text.name)
    if request.training:
        request.infer(tags=labels.values[:MOST_CLASSES])
    request.show("label", "the first word of each line")
    return labels, [pair[1] for pair in pairs]


def _times(
    lines: list[str], numbers: list[int], text: Text
) -> tuple[np.ndarray | None, str | None]:
    """In the form that most lines have. A line with none, as in a stack trace, has the last one."""
    top = [line[:_TIME_WITHIN] for line in lines[:100]]
    form = max(_TIMES, key=lambda form: sum(bool(re.search(form, line)) for line in top))
    pattern = re.compile(form)
    matches = [pattern.search(line, 0, _TIME_WITHIN) for line in lines]
    rows = [row for row, match in enumerate(matches) if match]
    if not rows:
        return None, None
    clock = Clock("", ".", text.request)
    text.request.use("dates")
    stamps = [match.expand(_TIMES[form]) for match in matches if match]
    clock.add(stamps, lambda index: f"{text.name}, line {numbers[rows[index]]}")
    times = clock.times()
    if _TIMES[form].startswith("2000"):  # a fall of months is the new year
        text.request.show("time", "the lines give no year, so 2000 stands in for the first")
        years = np.cumsum(np.diff(times, prepend=times[0]) < np.timedelta64(-180, "D"))
        times = times + years * np.timedelta64(366, "D")
    latest = np.searchsorted(rows, np.arange(len(lines)), "right") - 1
    return times[np.maximum(latest, 0)], clock.zone
