"""Every source read, labelled and joined into one part."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from amsapr.data.clock import duration
from amsapr.data.schema import RATE_TOLERANCE
from amsapr.errors import InputError, listing
from amsapr.readers import formats, labelling
from amsapr.readers.cells import spelling
from amsapr.readers.incidents import from_annotations
from amsapr.readers.leaks import without_leaks
from amsapr.readers.marking import UNANNOTATED, labelled_by
from amsapr.readers.parts import Part, Runs, joined, repeated
from amsapr.readers.request import Request
from amsapr.readers.sources import Source
from amsapr.readers.timing import on_even_ticks, spacing_of
from amsapr.readers.tokens import split_texts


def gather(sources: list[Source], request: Request) -> Part:
    options = request.options
    part = joined(_labelled_parts(sources, request), request)
    wants_annotations = options.incidents is not None or (options.positive and request.training)
    if part.runs is not None and set(part.runs.labels) == {UNANNOTATED} and not wants_annotations:
        part = replace(part, runs=None)
    if part.kind == "events" and len(set(np.asarray(part.data.ids))) < len(part.data):
        request.remark("cases of the same name in different files are kept apart", part.name)
    if part.texts is not None:
        data = split_texts(part.texts, part.data, request)
        part = Part("sequences" if data.is_symbolic else "series", data)
    if options.labels is not None:
        table = formats.side_table(options.labels, "labels", request)
        part = labelling.from_second_table(part, table)
    if request.training and not options.channels:
        part = without_leaks(part, request)
    return part


def _labelled_parts(sources: list[Source], request: Request) -> Iterator[Part]:
    places = {source.folder or source.stem for source in sources} - {None}
    incidents = None
    if request.options.incidents is not None:
        incidents = formats.read_incidents(request.options.incidents, request)
        request.show("label", f"the incidents in {incidents.name}")
    for named in sources:
        for source, part in formats.parts_of(named, request):
            part = _at_model_spacing(_at_given_rate(part, request), request)
            if source.group is not None and part.data.groups is None:
                part = part.with_data(groups=repeated(source.group, len(part.data)))
            elif (
                part.texts
                and len(part.data) > 1
                and source.folder
                and len(sources) > 2 * len(places)
            ) and part.data.groups is None:  # the lines of one file are not independent
                part = part.with_data(groups=repeated(source.short, len(part.data)))
            alone = len(sources) == 1 and source is named
            if incidents:
                yield labelled_by(part, incidents, request, alone=alone)
            else:
                yield _with_own_labels(part, source, places, request)
    if incidents and not incidents.is_complete:
        for name in sorted(incidents.unclaimed):
            request.remark("incidents name a recording that was not read", repr(name))


def _with_own_labels(part: Part, source: Source, places: set[Any], request: Request) -> Part:
    """By a manifest, else the file's content, else its annotations, its folder or its name.

    `places` are the classes that all the files' folders or names suggest.
    """
    options = request.options
    if source.label is not None:
        return replace(part, runs=None).with_data(labels=repeated(source.label, len(part.data)))
    if part.is_labelled or options.event or options.labels is not None:
        return part
    if part.annotations is not None and _goes_by_annotations(part, source, places, request):
        own = from_annotations(part.annotations, part.name)
        if own.texts:
            request.show("label", "the annotations")
        return labelled_by(part, own, request, alone=True)
    # The names of many recordings are no classes, unless the user says so.
    is_class = part.kind != "recordings" or len(places) == 2 or options.positive
    label = source.folder or (source.stem if is_class else None)
    if label is None or not (
        request.training or spelling(label) in request.facts.get("classes", ())
    ):
        return part
    request.show("label", "the folder's name" if source.folder else "the file's name")
    return part.with_data(labels=repeated(label, len(part.data)))


def _goes_by_annotations(part: Part, source: Source, places: set[Any], request: Request) -> bool:
    annotations = part.annotations or []
    if request.options.positive:
        return places.isdisjoint(request.options.positive)
    texts = {text for _, _, text in annotations}
    if len(texts) > 1 and all(start == end for start, end, _ in annotations):
        request.show("annotations", f"{listing(sorted(texts))}; `positive` makes one a label")
        return False
    are_names_classes = len({place.rstrip("0123456789") for place in places}) == 2
    return source.folder is None and not are_names_classes


def _at_model_spacing(part: Part, request: Request) -> Part:
    """Uneven samples on a model's even clock. Samples at quite another spacing are refused."""
    data, rate = part.data, request.facts.get("sampled")
    if part.kind != "recordings" or data.times is None or (data.rate and rate):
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
    if not rate:
        return part
    request.remark("uneven samples are resampled, each held until the next", part.name)
    rows, times = on_even_ticks(data.times, data.starts, rate)
    starts = np.searchsorted(rows, data.starts)
    runs = part.runs and Runs(np.searchsorted(rows, part.runs.starts), part.runs.labels)
    return replace(part, runs=runs).with_data(
        values=data.values[rows],
        times=times,
        rate=rate,
        starts=starts,
        lengths=np.diff(starts, append=len(rows)),
    )


def _at_given_rate(part: Part, request: Request) -> Part:
    rate, found = request.options.rate, part.data.rate
    wrong, right = request.facts.get("rates", (None, None))
    if not rate and found and wrong and abs(found / wrong - 1) <= RATE_TOLERANCE:
        rate = right
    if not rate or part.data.is_symbolic or part.texts:
        return part
    if found and abs(found / rate - 1) > RATE_TOLERANCE:
        request.infer(rates=[found, rate])
        request.remark("`rate` overrides the rate in the file", f"{found:g} Hz in {part.name}")
        if part.data.times is not None and part.data.times.dtype.kind == "f":
            part = part.with_data(times=None)
    return part.with_data(rate=float(rate))
