"""Files as bytes, gzipped or not, within the limits on expansion."""

import gzip
import os
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from amsapr.errors import InputError

CHUNK_BYTES = 1 << 22
MOST_NESTING, MOST_KEYS = 32, 2000
_FIRST_CHUNK_BYTES = 1 << 18  # small, since a look at the top reads no more
_FREE_BYTES, _MOST_EXPANSION = 1 << 25, 250


def suffix(path: Path) -> str:
    """The extension in lower case, apart from `.gz`."""
    return os.path.splitext(path.name.lower().removesuffix(".gz"))[1]


def stem(path: Path) -> str:
    return os.path.splitext(path.stem if path.suffix.lower() == ".gz" else path.name)[0]


def existing(path: Path) -> Path:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if not (path.is_file() or path.is_dir()):
        raise InputError(f"{path} is a pipe or a device; save the data to a file first")
    return path


def byte_chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as raw:
        file = gzip.GzipFile(fileobj=raw) if _is_gzipped(path) else raw
        size = 0
        try:
            while data := file.read(CHUNK_BYTES if size else min(_FIRST_CHUNK_BYTES, CHUNK_BYTES)):
                size += len(data)
                check_expansion(path, size, raw.tell())
                yield data
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"{path}: the gzip file is cut off or damaged ({error})") from None


@contextmanager
def unzipped(path: Path) -> Iterator[Path]:
    """A path for libraries that map or seek a file. A mapping outlives the temporary copy."""
    if path.is_dir() or not _is_gzipped(path):
        yield path
        return
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        copy = Path(folder, stem(path) + suffix(path))
        with copy.open("wb") as plain:
            plain.writelines(byte_chunks(path))
        yield copy


@contextmanager
def refusing_damage(path: object, kind: str, note: str = "") -> Iterator[None]:
    """Libraries raise whatever a damaged field leads to."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        reason = str(error).split(". ")[0] or "it is damaged, or of a version that is not read"
        raise InputError(f"{path} is not a whole {kind} file: {reason}{note}") from None


def check_archive(path: Path) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        check_expansion(path, size, path.stat().st_size)


def check_expansion(path: Path, expanded: int, stored: int) -> None:
    if expanded > max(_FREE_BYTES, _MOST_EXPANSION * stored):
        raise InputError(
            f"{path} expands to over {_MOST_EXPANSION} times its size, which is the limit past "
            f"{_FREE_BYTES >> 20} MB; if it is sound, save it uncompressed"
        )


def too_deep(place: str) -> InputError:
    return InputError(f"{place}: the nesting is deeper than the limit, {MOST_NESTING} levels")


def _is_gzipped(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def top_bytes(path: Path) -> bytes:
    """Enough to search for a name in ASCII, whatever the encoding."""
    return next(byte_chunks(path), b"")[:4000].replace(b"\0", b"")
