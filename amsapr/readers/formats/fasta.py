"""FASTA."""

import re

import numpy as np

from amsapr.errors import InputError
from amsapr.readers.labels.headers import header_labels
from amsapr.readers.layouts.sequences import unsplit
from amsapr.readers.parts import Part, line_details
from amsapr.readers.request import Request
from amsapr.readers.source import Source
from amsapr.readers.text import Text


def read(source: Source, request: Request) -> Part:
    lines, headers, pieces = [], [], list[list[str]]()
    for line, text in Text(source.origin, source.name, request).numbered_lines():
        if text[0] == ">":
            lines.append(line)
            headers.append(text[1:].strip())
            pieces.append([])
        elif text[0] not in ";#":
            if not pieces or (" " in text and re.search(r"[\d,:]", text)):
                expected = "a FASTA record starts with '>', and then holds only its sequence"
                raise InputError(f"{source.name}, line {line}: {expected}; save it as plain FASTA")
            pieces[-1] += text.split()
    if not pieces:
        raise InputError(f"{source.name} has no FASTA records")
    if request.is_partial and len(pieces) > 1:
        del lines[-1], headers[-1], pieces[-1]
    if [] in pieces:
        line = lines[pieces.index([])]
        raise InputError(
            f"{source.name}, line {line}: the record has no sequence; is the file cut off?"
        )
    labels = header_labels(headers, lines, source, request)
    ids = None if labels == headers else [next(iter(h.split()), "") for h in headers]
    request.infer(tokens=request.options.tokens if "tokens" in request.given else "characters")
    return unsplit(
        # Only some databases end a protein with a stop mark, which would give its source away.
        ["".join(record).removesuffix("*") for record in pieces],
        labels=labels and np.array(labels, object),
        **line_details(source, np.array(lines), ids),
    )
