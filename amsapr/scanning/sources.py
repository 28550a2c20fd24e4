"""Whole lines from a pipe or a growing file, as soon as they are there."""

import os
import queue
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

_BYTES_AT_ONCE = 1 << 20
_LONGEST_LINE = 1 << 24  # past this it is passed on in pieces, to keep memory bounded
_BLOCKS_AHEAD = 16
_TICK = 0.1  # seconds
_TAIL = 64  # bytes by which a file is known again


class Text(NamedTuple):
    """No `lines` means that nothing came for a moment. `is_first` lines may hold a header."""

    lines: list[str]
    is_first: bool = False


@dataclass
class Bookmark:
    """How far a file has been read, with the last bytes before that place in hexadecimal."""

    inode: int = 0
    offset: int = 0
    tail: str = ""


def from_pipe(descriptor: int) -> Iterator[Text]:
    blocks: queue.Queue[bytes | OSError] = queue.Queue(_BLOCKS_AHEAD)

    def read() -> None:
        try:
            while block := os.read(descriptor, _BYTES_AT_ONCE):
                blocks.put(block)
            blocks.put(b"")
        except OSError as error:
            blocks.put(error)

    threading.Thread(target=read, daemon=True).start()
    yield Text([], is_first=True)
    rest, is_open = b"", True
    while is_open:
        try:
            waiting = [blocks.get(timeout=_TICK)]
        except queue.Empty:
            waiting = []
        for block in waiting + [blocks.get() for _ in range(blocks.qsize())]:
            if isinstance(block, OSError):
                raise block
            rest, is_open = rest + block, bool(block)
        whole = _whole_lines(rest) if is_open else rest
        rest = rest[len(whole) :]
        yield Text(_decoded(whole))


def from_file(path: Path, bookmark: Bookmark, *, follow: bool) -> Iterator[Text]:
    """From the bookmark on, which moves with each text. A rotated file is finished first."""
    source = _renamed(path, bookmark) or path
    while True:
        with source.open("rb", buffering=0) as file:
            while True:
                is_replaced = _is_replaced(path, file)
                yield from _to_the_end(file, bookmark, is_final=is_replaced)
                if is_replaced:
                    break
                if not follow:
                    return
                time.sleep(_TICK)
        source = path


def _to_the_end(file: BinaryIO, bookmark: Bookmark, *, is_final: bool) -> Iterator[Text]:
    """An unfinished last line is left for the writer to finish, unless the file `is_final`."""
    if not _is_bookmarked(file, bookmark):
        bookmark.inode, bookmark.offset, bookmark.tail = os.fstat(file.fileno()).st_ino, 0, ""
        yield Text([], is_first=True)
    while True:
        file.seek(bookmark.offset)
        block = file.read(_BYTES_AT_ONCE)
        block += b"" if _whole_lines(block) else file.read(_LONGEST_LINE)
        whole = _whole_lines(block) or (block if is_final else b"")
        bookmark.offset += len(whole)
        bookmark.tail = (bookmark.tail + whole[-_TAIL:].hex())[-2 * _TAIL :]
        yield Text(_decoded(whole))
        if not whole:
            return


def _is_bookmarked(file: BinaryIO, bookmark: Bookmark) -> bool:
    """False of another file, and of one that was emptied and written afresh."""
    tail = bytes.fromhex(bookmark.tail)
    file.seek(bookmark.offset - len(tail))
    return os.fstat(file.fileno()).st_ino == bookmark.inode and file.read(len(tail)) == tail


def _is_replaced(path: Path, file: BinaryIO) -> bool:
    """A writer may keep to the old file until it has begun the new one."""
    try:
        named = path.stat()
    except FileNotFoundError:
        return False
    return named.st_size > 0 and not os.path.samestat(named, os.fstat(file.fileno()))


def _renamed(path: Path, bookmark: Bookmark) -> Path | None:
    """The bookmarked file, if it was rotated to a name like `path.1` in the meantime."""
    others = path.parent.iterdir() if bookmark.offset else ()
    alike = (other for other in others if other.name.startswith(path.stem) and other.is_file())
    return next((other for other in alike if other.stat().st_ino == bookmark.inode), None)


def _whole_lines(data: bytes) -> bytes:
    end = max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1
    return data if len(data) - end >= _LONGEST_LINE else data[:end]


def _decoded(data: bytes) -> list[str]:
    return [line.decode(errors="replace").removeprefix("\ufeff") for line in data.splitlines()]
