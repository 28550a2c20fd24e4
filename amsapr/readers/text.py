"""Files as bytes or text, gzipped or not."""

import gzip
import io
import math
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import charset_normalizer

from amsapr.errors import InputError
from amsapr.readers.cells import tidy

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_ENCODING_SAMPLE = 1 << 22


def suffix(path: Path) -> str:
    """The extension in lower case, apart from `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def stem(path: Path) -> str:
    return Path(path.stem if path.suffix.lower() == ".gz" else path.name).stem


def is_gzipped(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


@contextmanager
def open_bytes(path: Path) -> Iterator[Any]:
    try:
        with gzip.open(path) if is_gzipped(path) else path.open("rb") as file:
            yield file
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path}: the gzip file is cut off or damaged ({error})") from None


@contextmanager
def unzipped(path: Path) -> Iterator[Path]:
    """A path for libraries that map or seek a file. A mapping outlives the temporary copy."""
    if not is_gzipped(path):
        yield path
        return
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        copy = Path(folder, "unzipped" + suffix(path))
        with open_bytes(path) as packed, copy.open("wb") as plain:
            shutil.copyfileobj(packed, plain)
        yield copy


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """The file's text, with every kind of line end read as a newline."""
    with open_bytes(path) as file:
        encoding = _encoding(path, file.read(_ENCODING_SAMPLE))
        file.seek(0)
        try:
            yield io.TextIOWrapper(file, encoding)
        except UnicodeDecodeError as error:
            raise InputError(
                f"{path} starts as {error.encoding} text but later holds other bytes, "
                f"{error.object[error.start : error.end]!r}; save it as UTF-8"
            ) from None


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped, with their numbers from 1."""
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            if line := tidy(line):
                yield number, line


def _encoding(path: Path, head: bytes) -> str:
    if not head.strip():
        raise InputError(f"{path} is empty")
    if head.isascii() and b"\0" not in head:
        return "utf_8"
    if len(head) == _ENCODING_SAMPLE:
        head = head[: head.rfind(b"\n")]  # never in the middle of a character
    # Any text that decodes is accepted, however unlike prose; the first encoding that fits wins.
    matches = charset_normalizer.from_bytes(head, cp_isolation=_ENCODINGS, threshold=math.inf)
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None or "\0" in str(match):
        odd = max(head.find(b"\0"), 0)
        line, column = head.count(b"\n", 0, odd) + 1, odd - head.rfind(b"\n", 0, odd)
        raise InputError(
            f"{path}, line {line}, column {column}: this is a binary file, not text in UTF-8, "
            "UTF-16 or Windows-1252"
        )
    return "utf_8_sig" if match.encoding == "utf_8" else match.encoding
