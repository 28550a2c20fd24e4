"""SPMF's sequences, one a line: -1 ends each set of items, and -2 ends the sequence."""

import numpy as np

from amsapr.errors import InputError
from amsapr.readers.layouts.sequences import read_lines, unsplit
from amsapr.readers.parts import Part, line_details
from amsapr.readers.request import Request
from amsapr.readers.source import Source
from amsapr.readers.tables.separator import BLANKS
from amsapr.readers.text import Text


def read(source: Source, request: Request) -> Part:
    text = Text(source.origin, source.name, request)
    if request.options.layout == "lines":  # a model may take the marks for tokens
        return read_lines(text, BLANKS, source)
    lines = {number: line.split() for number, line in text.numbered_lines() if line[0] not in "@#%"}
    if not lines:
        raise InputError(f"{source.name} has no sequences")
    for number, words in lines.items():
        if words[-1] != "-2":
            raise InputError(
                f"{source.name}, line {number}: SPMF's sequences end in -2; if this is another "
                "format, set `layout` to 'lines'"
            )
        if 2 * words.count("-1") < len(words) - 2:
            request.remark("the items of one set are read in the file's order", source.name)
    request.infer(tokens="words")
    texts = [" ".join(word for word in words[:-1] if word != "-1") for words in lines.values()]
    return unsplit(texts, **line_details(source, np.array(list(lines))))
