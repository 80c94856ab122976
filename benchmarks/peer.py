"""The usual tutorial stack, in an environment of its own."""

import os
import subprocess
import venv
from pathlib import Path

from agentsteps.lesson.catalog import ROOT

PEER_FOLDER = ROOT / "benchmarks" / ".venv" / "peer"
PEER_PACKAGES = (
    *("torch==2.13.0", "sentence-transformers", "langchain-huggingface"),
    *("langchain-community", "langchain-text-splitters", "faiss-cpu"),
)


def peer_python(folder: Path) -> str:
    python = str(folder.absolute() / ("Scripts" if os.name == "nt" else "bin") / "python")
    if not (folder / "installed").exists():
        venv.create(folder, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *PEER_PACKAGES], check=True)
        (folder / "installed").touch()
    return python
