"""Replacing a file so that a crash or a full disk leaves the earlier one whole."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from amsapr.errors import InputError

_HEAD = 256


def check_target(path: Path, kind: str, mark: bytes) -> None:
    """Refuses to overwrite anything but an earlier file of this kind, which has `mark` early on."""
    if path.is_dir():
        if any(path.iterdir()):
            raise InputError(f"{path} is a folder that holds other files; name a new {kind} file")
    elif path.exists() and not (path.is_file() and _is_empty_or_marked(path, mark)):
        raise InputError(f"{path} exists and is not an amsapr {kind}; it was left as it is")
    folder = next(folder for folder in path.resolve().parents if folder.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"{path} cannot be written: {folder} is no folder that you may write to")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A new file beside `path`, which takes its place once it is safely on disk."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".amsapr-{secrets.token_hex(6)}.part")
    try:
        with draft.open("xb") as file:
            if path.is_file():
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        if path.is_dir():
            path.rmdir()
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _is_empty_or_marked(path: Path, mark: bytes) -> bool:
    with path.open("rb") as file:
        head = file.read(_HEAD)
    return not head or mark in head
