"""From sequences as text to symbols."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from amsapr.data.convert import from_series, from_strings, from_tokens
from amsapr.data.sequences import Sequences
from amsapr.readers.request import Request
from amsapr.readers.tables.cells import kind, to_numbers

_BETWEEN = ("\t", "->", ",", ";", "|", ">")
_LIST_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s,]+)""")
_NUCLEOTIDES, _AMINO_ACIDS = "ACGTUN", "ACDEFGHIKLMNPQRSTVWYX"
_SAMPLE = 2000


def split_texts(texts: list[str], details: Sequences, request: Request) -> Sequences:
    """`details` with the symbols of `texts`, or with their numbers if they are measurements."""
    sample = texts[:: len(texts) // _SAMPLE + 1]
    how = _how(sample, request)
    if how == "characters":
        data = from_strings(_in_one_case(texts, sample, request))
    else:
        tokens = [_split(text, how) for text in texts]
        if not (request.options.tokens or details.chains) and are_measurements(tokens):
            return _with_values(details, _numbers(tokens, details))
        data = from_tokens(tokens)
    request.use("tokens")
    request.infer(tokens=how)
    named = {"characters": "characters", "words": "words between blanks", "list": "items of a list"}
    request.show("tokens", named.get(how, f"text between {how!r}"))
    return _with_values(details, data)


def _with_values(details: Sequences, data: Sequences) -> Sequences:
    """`data` has a case for each text, which may be one of a case's chains."""
    lengths = data.lengths.reshape(len(details), -1)
    return replace(
        details,
        values=data.values,
        starts=data.starts[:: lengths.shape[1]],
        lengths=lengths.sum(axis=1),
        vocabulary=data.vocabulary,
        chain_lengths=lengths if details.chains else None,
    )


def _how(sample: list[str], request: Request) -> str:
    """A model's way of splitting holds, unless new text plainly has another separator."""
    known = request.inferred.get("tokens", request.options.tokens)
    if known and (known == "characters" or "tokens" in request.given):
        return known
    if all(text[:1] + text[-1:] == "[]" for text in sample):
        return "list"
    known = "words" if known == "list" or request.options.layout == "events" else known
    if known and any(len(_split(text, known)) > 1 for text in sample):
        return known
    for between in _BETWEEN:
        if 2 * sum(between in text for text in sample) >= len(sample):
            return between
    has_blanks = 10 * sum(len(text.split()) > 1 for text in sample) >= len(sample)
    return known or ("words" if has_blanks else "characters")


def _split(text: str, how: str) -> list[str]:
    if how == "words":
        return text.split()
    if how == "list":
        return ["".join(groups) for groups in _LIST_ITEM.findall(text.strip("[]"))]
    return [token for piece in text.split(how) if (token := piece.strip())]


def _in_one_case(texts: list[str], sample: list[str], request: Request) -> list[str]:
    """In DNA and peptides lower case marks repeats or the like, which can give the label away."""
    keep_case = request.options.keep_case
    if keep_case is None:
        keep_case = not _is_biological("".join(text[:1000] for text in sample).upper())
    request.use("keep_case")
    request.infer(keep_case=keep_case)
    if keep_case:
        return texts
    upper = [text.upper() for text in texts]
    if upper != texts:
        request.show("letter case", "ignored, as in DNA and peptides; set `keep_case` to keep it")
    return upper


def _is_biological(text: str) -> bool:
    counts = Counter(text.replace("-", ""))
    total = counts.total()
    if sum(counts[letter] for letter in _NUCLEOTIDES) >= 0.9 * total:
        return True
    return len(counts) >= 10 and sum(counts[letter] for letter in _AMINO_ACIDS) >= 0.98 * total


def are_measurements(tokens: list[list[str]]) -> bool:
    cells = [token.strip("[]") for case in tokens[:20] for token in case[:50]]
    fractions = sum(kind(cell) == "number" and "." in cell for cell in cells)
    return 2 * fractions > len(cells) and all(kind(cell) != "text" for cell in cells)


def _numbers(tokens: list[list[str]], details: Sequences) -> Sequences:
    def numbers(index: int) -> np.ndarray:
        return to_numbers(
            tokens[index], ".", lambda at: f"case {details.name(index)}, value {at + 1}"
        )

    return from_series([numbers(index) for index in range(len(tokens))])
