"""The model file: a ZIP archive of JSON documents and NumPy arrays."""

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from amsapr.errors import InputError
from amsapr.storage.arrays import index_of, read_arrays, read_orbax_arrays, write_arrays
from amsapr.storage.atomic import check_target, replacing

FORMAT = 2
MANIFEST = "amsapr-model.json"
MAX_EXPANDED_BYTES = 1 << 30


def check_model_target(path: Path) -> None:
    # A ZIP archive opens with the name of its first member.
    check_target(path, "model", MANIFEST.encode())


def write_archive(
    path: Path, manifest: dict[str, Any], arrays: dict[str, np.ndarray], documents: dict[str, Any]
) -> None:
    check_model_target(path)
    arrays = {name: np.asarray(array) for name, array in arrays.items()}
    index = index_of(arrays)
    with (
        replacing(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        documents = {MANIFEST: {"format": FORMAT, **manifest, "arrays": index}, **documents}
        for name, document in documents.items():
            archive.writestr(name, json.dumps(document, default=_plain))
        write_arrays(archive, arrays)


class Archive:
    """An open model file whose checksums and format have been checked."""

    def __init__(self, path: Path, members: zipfile.ZipFile) -> None:
        self._members = members
        if sum(member.file_size for member in members.infolist()) > MAX_EXPANDED_BYTES:
            raise InputError(f"{path} expands past {MAX_EXPANDED_BYTES >> 30} GiB, the limit")
        if broken := members.testzip():
            raise ValueError(f"the checksum of {broken} is wrong")
        self.manifest = json.loads(members.read(MANIFEST))
        if self.manifest["format"] > FORMAT:
            raise InputError(
                f"{path} is in a newer format ({self.manifest['format']}) than this amsapr reads "
                f"({FORMAT}); upgrade amsapr"
            )

    def document(self, name: str) -> Any:
        return json.loads(self._members.read(name)) if name in self._members.namelist() else None

    def arrays(self) -> dict[str, np.ndarray]:
        read = read_orbax_arrays if self.manifest["format"] == 1 else read_arrays
        return read(self._members, self.manifest["arrays"])


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    """Whatever goes wrong while the archive is in use is reported as damage."""
    if not path.is_file():
        raise InputError(f"there is no model file at {path}")
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as members:
                yield Archive(path, members)
        except (InputError, ImportError):
            raise
        except Exception as error:
            raise InputError(f"{path} is damaged or is not an amsapr model: {error}") from error


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, range):
        return list(value)
    raise InputError(f"{value!r} cannot be saved: options and labels must be text or numbers")
