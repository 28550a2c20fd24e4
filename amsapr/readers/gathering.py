"""Every source read, labelled and joined into one part."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from amsapr.errors import listing
from amsapr.progress import counted
from amsapr.readers.joining import joined
from amsapr.readers.labels.incidents import Incidents, from_annotations
from amsapr.readers.labels.marking import UNANNOTATED, Marker
from amsapr.readers.labels.second_table import labelled_by_table
from amsapr.readers.opening import parts_of, read_incidents, side_table
from amsapr.readers.parts import Part, repeated
from amsapr.readers.rates import at_given_rate, at_model_spacing
from amsapr.readers.request import Request
from amsapr.readers.roles.bookkeeping import without_bookkeeping
from amsapr.readers.source import Source
from amsapr.readers.symbols.templates import as_templates
from amsapr.readers.symbols.tokens import split_texts
from amsapr.readers.tables.cells import spelling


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
    if part.has_messages:
        part = replace(part, data=as_templates(part.data, request))
    if options.labels is not None:
        part = labelled_by_table(part, side_table(options.labels, "labels", request))
    return part if options.channels else without_bookkeeping(part, request)


def _labelled_parts(sources: list[Source], request: Request) -> Iterator[Part]:
    places, marker = {source.folder or source.stem for source in sources} - {None}, None
    if request.options.incidents is not None and not request.incidents_folder:
        marker = Marker(incidents := read_incidents(request.options.incidents, request), request)
        request.show("label", f"the incidents in {incidents.name}")
    for named in counted("reading files", sources):
        for source, part in parts_of(named, request):
            part = at_model_spacing(at_given_rate(part, request), request)
            # The lines of one of a class's many files are not independent.
            is_one_of_many = source.folder and len(sources) > 2 * len(places)
            is_one_unit = is_one_of_many and part.texts and len(part.data) > 1
            group = source.group or (source.short if is_one_unit else None)
            if group is not None and part.data.groups is None:
                part = part.with_data(groups=repeated(group, len(part.data)))
            if marker:
                yield marker.labelled(part, alone=len(sources) == 1 and source is named)
            else:
                yield _with_own_labels(part, source, places, request)
    if marker:
        marker.report()


def _with_own_labels(part: Part, source: Source, places: set[Any], request: Request) -> Part:
    """By a manifest, else the file's content, else its annotations, its folder or its name.

    `places` are the classes that all the files' folders or names suggest.
    """
    if request.incidents_folder:
        notes = _annotations(part, source, request) or from_annotations([], part.name)
        return _annotated(part, notes, request)
    if source.label is not None:
        return replace(part, runs=None).with_data(labels=repeated(source.label, len(part.data)))
    is_labelled = part.is_labelled or request.options.event or request.has_side_labels
    if source.annotations and (is_labelled or part.kind != "recordings"):
        request.remark("a file that seems to hold annotations is not used", str(source.annotations))
    if is_labelled:
        return part
    own = _annotations(part, source, request)
    if own and _goes_by_annotations(own, source, places, request):
        return _annotated(part, own, request)
    # The names of many recordings are no classes, unless the user says so.
    is_class = part.kind != "recordings" or len(places) == 2 or request.named_classes
    label = source.folder or (source.stem if is_class or not request.training else None)
    if not label or not (request.training or spelling(label) in request.facts.get("classes", ())):
        return part
    request.show("label", "the folder's name" if source.folder else "the file's name")
    return part.with_data(labels=repeated(label, len(part.data)))


def _annotations(part: Part, source: Source, request: Request) -> Incidents | None:
    """Those of the file that is paired with the recording, else its own."""
    if source.annotations is None or part.kind != "recordings":
        return part.annotations
    found = read_incidents(source.annotations, request)
    texts = repeated("1", len(found.starts)) if found.texts is None else found.texts
    return replace(found, texts=texts, recordings=None)


def _annotated(part: Part, notes: Incidents, request: Request) -> Part:
    if len(notes.starts):
        where = "" if notes.name == part.name else f" beside each file, such as {notes.name}"
        request.show("label", f"the annotations{where}")
    marker = Marker(notes, request)
    part = marker.labelled(part, alone=True)
    marker.report()
    return part


def _goes_by_annotations(
    notes: Incidents, source: Source, places: set[Any], request: Request
) -> bool:
    if asked := request.named_classes:
        return places.isdisjoint(asked)
    texts = Counter(() if notes.texts is None else notes.texts.tolist())
    are_remarks = len(texts) > 1 and sum(count > 1 for count in texts.values()) < 2
    if are_remarks and (notes.starts == notes.ends).all() and "points" not in request.facts:
        request.show("annotations", f"{listing(sorted(texts))}; `positive` makes one a label")
        return False
    are_names_classes = len({place.rstrip("0123456789") for place in places}) == 2
    return source.folder is None and (source.annotations is not None or not are_names_classes)
