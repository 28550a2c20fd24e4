import gzip

import pytest


@pytest.fixture
def write(tmp_path):
    """Writes text, lines or bytes to a named file, gzipped if the name says so."""

    def write(name, content):
        if isinstance(content, list):
            content = "".join(f"{line}\n" for line in content)
        data = content.encode() if isinstance(content, str) else content
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return path

    return write
