"""FASTQ, four lines to a read. The qualities are not used."""

import numpy as np

from amsapr.errors import InputError
from amsapr.readers.layouts.sequences import unsplit
from amsapr.readers.parts import Part, line_details
from amsapr.readers.request import Request
from amsapr.readers.source import Source
from amsapr.readers.text import Text


def read(source: Source, request: Request) -> Part:
    numbered = list(Text(source.origin, source.name, request).numbered_lines())
    end = len(numbered) - len(numbered) % 4 * request.is_partial
    lines, texts = [line for line, _ in numbered[:end:4]], [text for _, text in numbered[:end]]
    if not texts:
        raise InputError(f"{source.name} has no FASTQ records")
    for index, line in enumerate(lines):
        name, letters, plus, qualities = [*texts[4 * index : 4 * index + 4], "", "", ""][:4]
        if name[0] != "@" or plus[:1] != "+" or len(qualities) != len(letters):
            raise InputError(
                f"{source.name}, line {line}: expected @name, a sequence, + and as many "
                "qualities; is the file cut off?"
            )
    request.infer(tokens=request.options.tokens if "tokens" in request.given else "characters")
    ids = [name.split()[0][1:] for name in texts[::4]]
    return unsplit(texts[1::4], **line_details(source, np.array(lines), ids))
