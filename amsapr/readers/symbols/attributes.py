"""The attributes of an event log: which belong to a case, and which are numbers."""

import re
from dataclasses import replace

import numpy as np

from amsapr.data.sequences import Sequences
from amsapr.readers.names import may_be_id, words
from amsapr.readers.request import Request
from amsapr.readers.tables.cells import MISSING, kind, number
from amsapr.readers.tables.table import Coded

# An export writes these on every row of a case, though they are known only once it is over.
_HINDSIGHT = {"final", "last", "end", "closed", "result", "outcome", "duration", "total", "variant"}
_NAMES_SOMEONE = re.compile(r"resource|code$|group$|role$")


def with_attributes(data: Sequences, request: Request) -> Sequences:
    """`data` has all its attributes as text on each step. New data follows the training data."""
    known, of_cases, of_steps = request.facts.get("attributes"), {}, {}
    found = {}
    for name, texts in (data.step_attributes or {}).items():
        text = Coded.of(texts.tolist())
        if known is not None and name not in known:
            continue
        scope, form = found[name] = (
            known[name] if known else [_scope(text, data), _form(name, text)]
        )
        values = (
            np.array([_number(v) for v in text.values])
            if form == "number"
            else np.array(text.values, object)
        )
        if scope == "step":
            of_steps[name] = values[text.codes]
        else:
            of_cases[name] = values[text.codes[data.starts]]
    request.infer(attributes=None if known else found or None)
    data = replace(data, case_attributes=of_cases or None, step_attributes=of_steps or None)
    return without_telling_attributes(data, request)


def without_telling_attributes(data: Sequences, request: Request) -> Sequences:
    """In training, a case keeps no attribute that seems to have been written after its end."""
    kept = dict(data.case_attributes or {})
    for name in list(kept) if request.training else ():
        if why := _tells(name, kept[name], data):
            del kept[name], request.inferred["attributes"][name]
            request.leave_out(name, why, "an attribute")
    return replace(data, case_attributes=kept or None)


def _scope(text: Coded, data: Sequences) -> str:
    """A case's attribute is there from its first event, and never changes."""
    firsts = np.repeat(text.codes[data.starts], data.lengths)
    is_missing = np.array([value == "" for value in text.values])[text.codes]
    return "case" if ((text.codes == firsts) | is_missing).all() else "step"


def _form(name: str, text: Coded) -> str:
    present = [value for value in text.values if value not in MISSING]
    are_numbers = all(
        kind(v) == "number" and not v.isalpha() and not np.isnan(_number(v)) for v in present
    )
    is_name = may_be_id(name) or _NAMES_SOMEONE.search(name.lower())
    return "number" if present and are_numbers and not is_name else "text"


def _tells(name: str, values: np.ndarray, data: Sequences) -> str | None:
    if _HINDSIGHT.intersection(words(name)):
        return "seems to be known only at a case's end"
    codes = Coded.of(values.astype(str).tolist()).codes
    distinct = len(set(codes.tolist()))
    if data.labels is None or not 1 < distinct <= len(data) // 10:
        return None
    pairs = set(zip(codes.tolist(), data.labels.tolist(), strict=True))
    return (
        "gives the label away"
        if len(pairs) == distinct and len({p[1] for p in pairs}) > 1
        else None
    )


def _number(text: str) -> float:
    try:
        return number(text, "," if "," in text and "." not in text else ".")
    except ValueError:
        return np.nan
