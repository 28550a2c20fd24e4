"""The attributes of an event log: which belong to a case, and which are numbers."""

import re
from dataclasses import replace

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.errors import InputError, listing
from amsapr.readers.names import may_be_id, words
from amsapr.readers.request import Request
from amsapr.readers.tables import cells
from amsapr.readers.tables.coded import Coded

# An export writes these on every row of a case, though they are known only once it is over.
_HINDSIGHT = {"final", "last", "end", "closed", "result", "outcome", "duration", "total", "variant"}
_NAMES_SOMEONE = re.compile(r"resource|code$|group$|role$")


def with_attributes(data: Sequences, request: Request) -> Sequences:
    """`data` has all its attributes as text on each step. New data follows the training data."""
    known, found = request.facts.get("attributes"), {}
    scopes: dict[str, dict[str, np.ndarray]] = {"case": {}, "step": {}}
    for name, texts in (data.step_attributes or {}).items():
        if known is not None and name not in known:
            continue
        scope, form = known[name] if known else (None, None)
        coded = Coded.of(texts.tolist())
        distinct = None if form == "text" else _numbers(name, coded.values, request, bool(form))
        if distinct is None:
            distinct = np.array(
                ["" if cells.is_missing(text) else text for text in coded.values], object
            )
        values = distinct[coded.codes]
        scope = scope or _scope(values, data)
        scopes[scope][name] = values[data.starts] if scope == "case" else values
        found[name] = [scope, "text" if values.dtype == object else "number"]
    if request.training and (unknown := sorted(set(request.options.keep) - set(found))):
        raise InputError(f"`keep` names {listing(unknown)}, but there is no such attribute")
    request.use("keep")
    request.infer(attributes=None if known else found or None)
    data = replace(data, case_attributes=scopes["case"], step_attributes=scopes["step"] or None)
    return without_telling_attributes(data, request)


def without_telling_attributes(data: Sequences, request: Request) -> Sequences:
    """In training, a case keeps no attribute that seems to have been written after its end."""
    attributes = (data.case_attributes or {}) if request.training else {}
    reasons = {name: _tells(name, values, data) for name, values in attributes.items()}
    return without(data, {name: why for name, why in reasons.items() if why}, request)


def without(data: Sequences, reasons: dict[str, str], request: Request) -> Sequences:
    """Leaves out those attributes, here and in new data, unless `keep` names them."""
    dropped = [name for name in reasons if name not in request.options.keep]
    for name in dropped:
        del request.inferred["attributes"][name]
        request.leave_out(name, reasons[name], "an attribute", ", unless `keep` names it")

    def rest(attributes: dict[str, np.ndarray] | None) -> dict[str, np.ndarray] | None:
        return {k: v for k, v in (attributes or {}).items() if k not in dropped} or None

    return replace(
        data, case_attributes=rest(data.case_attributes), step_attributes=rest(data.step_attributes)
    )


def _scope(values: np.ndarray, data: Sequences) -> str:
    """A case's attribute is there from its first event, and never changes."""
    is_blank = values == "" if values.dtype == object else np.isnan(values)
    is_as_first = values == np.repeat(values[data.starts], data.lengths)
    return "case" if (is_as_first | is_blank).all() else "step"


def _numbers(name: str, texts: list[str], request: Request, is_sure: bool) -> np.ndarray | None:
    """The texts as numbers, if they all are and they name nothing."""
    present = [value.replace(" ", "") for value in texts if value not in cells.MISSING]
    are_numbers = present and all(cells.kind(v) == "number" and not v.isalpha() for v in present)
    if not is_sure and (not are_numbers or may_be_id(name) or _NAMES_SOMEONE.search(name.lower())):
        return None
    try:
        decimal = request.options.decimal or cells.decimal_mark(present, name)
        unit = cells.without_unit(present[0])[1] if present else ""
        return cells.to_numbers(texts, decimal, lambda _: f"attribute {name!r}", unit)
    except InputError:
        if is_sure:
            raise
        return None


def _tells(name: str, values: np.ndarray, data: Sequences) -> str | None:
    if _HINDSIGHT.intersection(words(name)):
        return "seems to be known only at a case's end"
    texts = values.astype(str).tolist()
    if data.labels is None or not 1 < len(set(texts)) <= len(data) // 10:
        return None
    pairs = set(zip(texts, data.labels.tolist(), strict=True))
    is_settled = len(pairs) == len(set(texts)) and len(set(data.labels.tolist())) > 1
    return "gives the label away" if is_settled else None
