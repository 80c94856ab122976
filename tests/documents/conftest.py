import math

import pytest

from agentsteps.documents import progress


@pytest.fixture(autouse=True)
def no_progress_bar(monkeypatch):
    """It would appear on a slow machine, in the output that the tests compare."""
    monkeypatch.setattr(progress, "DELAY_SECONDS", math.inf)


@pytest.fixture
def folder(tmp_path):
    """Writes {name: text or bytes} into one folder, and returns the folder."""

    def write(files):
        root = tmp_path / "내 문서 (1)"
        root.mkdir(exist_ok=True)
        for name, content in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return root

    return write
