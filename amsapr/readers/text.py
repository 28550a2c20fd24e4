"""Text, from a file or from memory, as chunks of whole lines."""

import codecs
import io
import itertools
import math
import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from amsapr.errors import InputError
from amsapr.readers.files import byte_chunks
from amsapr.readers.request import Request

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_LONGEST_LINE = 1 << 28
_TOP_LINES, _FEWEST_TOP_LINES, _TOP_CHARACTERS = 2000, 12, 1 << 17


class Text:
    """Lines end in a newline, and are numbered from 1. Those that `skip` names are blank."""

    def __init__(self, origin: Path | str, name: str, request: Request) -> None:
        self.origin, self.name, self.request = origin, name, request
        self._whole: str | None = None

    @cached_property
    def top(self) -> list[str]:
        """The first lines, without their ends."""
        skip, text = self.request.options.skip or 0, ""
        for chunk in self.chunks():
            text += chunk
            if len(text) > _TOP_CHARACTERS and text.count("\n") > _FEWEST_TOP_LINES + skip:
                break
        else:
            self._whole = text
        if not text.strip():
            raise InputError(f"{self.name} is empty" + " after `skip`" * bool(skip))
        return text.split("\n", _TOP_LINES + skip)[:-1]

    @property
    def is_all_in_top(self) -> bool:
        lines = len(self.top)
        return self._whole is not None and self._whole.count("\n") == lines

    @cached_property
    def size(self) -> int:
        return len(self.origin) if isinstance(self.origin, str) else self.origin.stat().st_size

    def chunks(self) -> Iterator[str]:
        return iter([self._whole]) if self._whole else self._chunks()

    def numbered_lines(self) -> Iterator[tuple[int, str]]:
        """The lines that are not blank, stripped."""
        lines = itertools.chain.from_iterable(chunk[:-1].split("\n") for chunk in self.chunks())
        return ((number, text) for number, line in enumerate(lines, 1) if (text := tidy(line)))

    def _chunks(self) -> Iterator[str]:
        skip, size = self.request.options.skip or 0, 0
        self.request.use("skip")
        for chunk in self._whole_lines():
            if self.request.has_seen_enough(size):
                return
            if skip:
                *skipped, rest = chunk.split("\n", skip)
                chunk, skip = "\n" * len(skipped) + rest, skip - len(skipped)
            size += len(chunk)
            yield chunk

    def _whole_lines(self) -> Iterator[str]:
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        pieces = [self.origin] if isinstance(self.origin, str) else _decoded(self.origin)
        begun: list[str] = []
        for piece in map(newlines.decode, pieces):
            if end := piece.rfind("\n") + 1:
                yield "".join([*begun, piece[:end]])
                begun = []
            begun.append(piece[end:])
            if sum(map(len, begun)) > _LONGEST_LINE:
                raise InputError(f"{self.name} has a line past the limit, {_LONGEST_LINE >> 20} MB")
        if last := "".join(begun):
            yield last + "\n"


def tidy(text: str) -> str:
    """One form for texts that look the same."""
    if "\x1b" in text:
        text = re.sub(r"\x1b\[[\d;]*[mK]", "", text)  # a terminal's colours
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ")
    return text.strip()


def _decoded(path: Path) -> Iterator[str]:
    """The first chunk that is not plain ASCII settles the encoding."""
    decoder = None
    try:
        for data in byte_chunks(path):
            if decoder is None and not (data.isascii() and b"\0" not in data):
                decoder = codecs.getincrementaldecoder(_encoding(path, data))()
            yield decoder.decode(data) if decoder else data.decode()
        yield decoder.decode(b"", final=True) if decoder else ""
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} starts as {error.encoding} text but later holds other bytes, "
            f"{error.object[error.start : error.end]!r}; save it as UTF-8"
        ) from None


def _encoding(path: Path, data: bytes) -> str:
    import charset_normalizer

    # A chunk may end inside a character, so the sample ends with its last whole line.
    end = data.rfind(b"\n") + 1 + data.startswith(codecs.BOM_UTF16_LE)
    sample = data[:end] if end > 1 and not data[:end].isascii() else data
    # Any text that decodes is accepted, however unlike prose; the first encoding that fits wins.
    matches = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS, threshold=math.inf)
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None or "\0" in str(match):
        odd = max(data.find(b"\0"), 0)
        line, column = data.count(b"\n", 0, odd) + 1, odd - data.rfind(b"\n", 0, odd)
        raise InputError(
            f"{path}, line {line}, column {column}: this is a binary file, not text in UTF-8, "
            "UTF-16 or Windows-1252"
        )
    return "utf_8_sig" if match.encoding == "utf_8" else match.encoding
