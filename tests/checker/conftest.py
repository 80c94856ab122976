"""These tests use the sources and the checks, and never the files that a learner edits."""

import shutil

import pytest

from agentsteps.base.folders import CHECKOUT
from agentsteps.checker import course

if not all((CHECKOUT / "exercises" / part).is_dir() for part in ("solutions", "checks")):
    collect_ignore_glob = ["test_*.py"]  # the whole folder was deleted: there is nothing to prove


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A checkout of its own, with fresh starters."""
    root = tmp_path / "내 course"
    for part in ("solutions", "checks"):
        shutil.copytree(CHECKOUT / "exercises" / part, root / "exercises" / part)
    monkeypatch.setattr(course, "CHECKOUT", root)
    monkeypatch.chdir(root)
    for exercise in course.exercises():
        exercise.path.write_bytes(exercise.starter.encode())
    return root
