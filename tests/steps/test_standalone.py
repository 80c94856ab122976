"""With the lines in docs/standalone.md in place of its agentsteps imports, each step still runs."""

import ast
import re
import shutil
import sys
from pathlib import Path

import pytest

from agentsteps.documents import HANDBOOK
from agentsteps.lesson import catalog

PAGE = Path(__file__).parents[2] / "docs" / "standalone.md"
RESULT = {
    "1": "It knew the name",
    "2": "requests=500",
    "3": "allow 648",
    "4": "Your API is called Tangerine",
    "5": "reached the right answer",
    "6": r"Ai Message =+\n\n.*47",
}


@pytest.mark.parametrize("step", catalog.steps(), ids=lambda step: f"step{step.name}")
def test_without_agentsteps(step, server, monkeypatch, capsys, tmp_path):
    plain_lines = "\n".join(re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL))
    tree = ast.parse(step.path.read_bytes())
    tree.body = [n for n in tree.body if not getattr(n, "module", "").startswith("agentsteps")]
    shutil.copytree(HANDBOOK, tmp_path / "handbook")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["copy.py"])
    monkeypatch.setenv("MODEL", "mock-model")
    monkeypatch.setenv("OPENAI_API_KEY", "a-test-key")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    for name in [name for name in sys.modules if name.startswith("agentsteps")]:
        monkeypatch.setitem(sys.modules, name, None)  # importing it now fails

    exec(plain_lines + ast.unparse(tree), {"__name__": "__main__", "__file__": "copy.py"})

    assert server.requests
    assert re.search(RESULT[step.name], capsys.readouterr().out)
