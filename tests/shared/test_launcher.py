"""learn.py makes its environment with the Python that .python-version names."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name == "nt", reason="uses shell scripts")]


def launch(folder):
    """Run a copy that needs Python 3.99, with only the folder's own programs on PATH."""
    shutil.copy(ROOT / "learn.py", folder)
    (folder / ".python-version").write_text("3.99\n")
    command = [sys.executable, str(folder / "learn.py")]
    result = subprocess.run(command, env={"PATH": str(folder)}, capture_output=True, text=True)
    assert result.returncode == 1
    return result


def pretend_python(path, version):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'#!/bin/sh\necho "Python {version} $*"\nexit 1\n')
    path.chmod(0o755)


def test_it_says_which_python_to_install(tmp_path):
    assert "needs Python 3.99" in launch(tmp_path).stderr
    assert not (tmp_path / ".venv").exists()


@pytest.mark.parametrize(("name", "option"), [("python3.99", ""), ("py", "-3.99 ")])
def test_it_finds_that_python_beside_the_one_that_runs_it(tmp_path, name, option):
    pretend_python(tmp_path / name, "3.99.1")
    assert f"3.99.1 {option}-m venv" in launch(tmp_path).stdout


def test_an_environment_of_another_python_is_left_alone(tmp_path):
    for name in ("python", "pip"):
        pretend_python(tmp_path / ".venv/bin" / name, "3.11.2")
    assert "Delete that folder" in launch(tmp_path).stderr
    assert (tmp_path / ".venv/bin/python").exists()
