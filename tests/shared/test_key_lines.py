"""Breaking the key line of a step fails that step's own tests."""

import os
import shutil
import subprocess
import sys

import pytest

from agentsteps.lesson import catalog

# What is broken: the step, its line, the line when broken, and a test that must notice.
BREAKS = {
    "history": ("1", "[*history, HumanMessage", "[HumanMessage", "knows_only_what"),
    "chunks": ("1", "reply += chunk", "reply = chunk", "add_up"),
    "parser": ("2", "return PROMPT | model | StrOutputParser()", "return PROMPT | model", "string"),
    "call id": ("3", 'str(result), tool_call_id=call["id"]', 'str(result), tool_call_id=""', "id_"),
    "reducer": ("4", "Annotated[list[AnyMessage], add_messages]", "list", "only_a_reducer"),
    "edge back": ("5", 'add_edge("tools", "model")', 'add_edge("tools", END)', "the_one_before"),
    "FAISS search": ("6", "index.search(vector,", "index.search(-vector,", "shares_no_word"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", BREAKS)
def test_a_broken_step_fails_its_tests(name, tmp_path):
    step, line, broken, noticed_by = BREAKS[name]
    path = catalog.find(step).path
    source = path.read_text("utf-8")
    assert source.count(line) == 1
    (tmp_path / path.name).write_text(source.replace(line, broken), "utf-8")
    shutil.copytree(catalog.ROOT / "tests", tmp_path / "tests")

    ran = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "--tb=no", f"tests/steps/test_step{step}.py"],
        cwd=tmp_path,
        env=os.environ | {"COLUMNS": "200"},
        capture_output=True,
        text=True,
    )

    failed = [line for line in ran.stdout.splitlines() if line.startswith("FAILED")]
    assert any(noticed_by in line.partition(" - ")[0] for line in failed), ran.stdout
