import subprocess
import sys

import pytest

PROGRAM = """
import os
from agentsteps.documents.keywords import KeywordIndex
KeywordIndex(["rate limits"])
os._exit(0)  # as Ctrl-C does
"""


@pytest.mark.slow
def test_a_sudden_exit_after_indexing_prints_no_warning():
    result = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
