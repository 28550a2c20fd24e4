"""The `.ts` format of aeon and sktime."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from amsapr.data.buffer import Buffer
from amsapr.data.sequences import Sequences
from amsapr.errors import InputError, listing
from amsapr.readers.channels import with_chosen_channels
from amsapr.readers.parts import Part, line_details
from amsapr.readers.request import Request
from amsapr.readers.source import Source
from amsapr.readers.tables.cells import is_missing, to_numbers
from amsapr.readers.tables.clock import Clock
from amsapr.readers.text import Text
from amsapr.readers.timing import rate_of


def read(source: Source, request: Request) -> Part:
    lines = Text(source.origin, source.name, request).numbered_lines()
    tags = _tags(lines, source)
    is_labelled, *classes = tags.get("classlabel", ["false"])
    has_target = tags.get("targetlabel", ["false"])[0] == "true"
    if has_target and request.training:
        raise InputError(
            f"{source.name} holds a regression problem (@targetLabel true): "
            "its targets are numbers, not classes"
        )
    has_label = is_labelled == "true" or has_target
    clock = Clock("", None, request) if tags.get("timestamps", [""])[0] == "true" else None
    values, ends, numbers, labels, width = Buffer(), [], [], [], 0
    for line, text in lines:
        place = f"{source.name}, line {line}"
        if has_label:
            text, _, label = text.rpartition(":")
            labels.append(_label(label.strip(), text, classes, place))
        case = _case(text, clock, place)
        if case.shape[1] != (width := width or case.shape[1]):
            raise InputError(
                f"{place}: the case has {case.shape[1]} channels, the first has {width}"
            )
        present = np.flatnonzero(~np.isnan(case).all(axis=1))  # NaN at the end is padding
        values.append(case if clock or not present.size else case[: present[-1] + 1])
        ends.append(values.rows)
        numbers.append(line)
    if not ends:
        raise InputError(f"{source.name} has no cases after @data")
    data = Sequences.packed(
        values.array(),
        np.diff(ends, prepend=0),
        labels=np.array(labels, object) if is_labelled == "true" else None,
        **line_details(source, np.array(numbers)),
    )
    if clock:
        times = clock.times()
        data = replace(data, times=times, zone=clock.zone, rate=rate_of(times, data.starts))
    return with_chosen_channels(Part("series", data), request)


def _tags(lines: Iterator[tuple[int, str]], source: Source) -> dict[str, list[str]]:
    tags: dict[str, list[str]] = {}
    for line, text in lines:
        tag, *words = text.split()
        if tag.lower() == "@data":
            return tags
        if tag.startswith("@") and words:
            tags[tag[1:].lower()] = [words[0].lower(), *words[1:]]
        elif not tag.startswith(("#", "%", "@")):
            raise InputError(
                f"{source.name}, line {line}: expected an @ tag or @data, got {text[:40]!r}"
            )
    raise InputError(f"{source.name} has no @data line; is the file cut off?")


def _label(label: str, values: str, classes: list[str], place: str) -> str:
    if not values or "," in label or is_missing(label):
        raise InputError(f"{place}: the label is missing; is the file cut off?")
    if classes and label not in classes and label.lower() not in map(str.lower, classes):
        raise InputError(f"{place}: {label!r} is not among the classes, {listing(classes)}")
    return label


def _case(text: str, clock: Clock | None, place: str) -> np.ndarray:
    """`[time, channels]`; a channel that is shorter than the others ends in NaN."""
    if clock:
        parts = re.split(r"(?<=\))\s*:", text)
        pairs = [re.findall(r"\(([^()]*),([^(),]*)\)", part) for part in parts]
        stamps = [[stamp.strip() for stamp, _ in channel] for channel in pairs]
        if not stamps[0] or any(other != stamps[0] for other in stamps):
            raise InputError(
                f"{place}: expected (time,value) pairs, at the same times in each channel"
            )
        clock.add(stamps[0], lambda _: place)
        channels = [[value for _, value in channel] for channel in pairs]
    else:
        channels = [channel.split(",") for channel in text.split(":")]
    case = np.full((max(map(len, channels)), len(channels)), np.nan)
    for index, cells in enumerate(channels):
        case[: len(cells), index] = _numbers(cells, f"{place}, channel {index + 1}")
    return case


def _numbers(cells: list[str], place: str) -> np.ndarray:
    return to_numbers(cells, None, lambda index: f"{place}, value {index + 1}")
