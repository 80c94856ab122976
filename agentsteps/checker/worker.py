"""The process that runs a learner's code: one JSON request a line in, one JSON reply out.

It imports LangChain once for all the exercises. An answer that hangs, or fills the memory, ends
the process.
"""

import faulthandler
import io
import json
import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from agentsteps.checker.course import Exercise
from agentsteps.checker.judge import NotYet, find_check, judge
from agentsteps.checker.memory import memory_limit


def main(root: Path) -> None:
    # Move the pipes out of reach of the learner's input() and print().
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)
    sys.path.insert(0, str(root))
    sys.addaudithook(_stay_offline)

    for line in requests:
        stem, code, seconds = json.loads(line)
        exercise = Exercise(root, stem)
        check = find_check(exercise.group, exercise.name)
        # The libraries load before the clock starts, so a slow disk does not look like a hang.
        judge(exercise.solution, exercise.source_path, lambda module: None)
        # faulthandler's timer needs neither signals nor the GIL. It prints the stack, then exits.
        faulthandler.dump_traceback_later(seconds, exit=True, file=2)
        with memory_limit(), redirect_stdout(io.StringIO()) as printed, redirect_stderr(printed):
            problem = judge(code, exercise.path, check)
        faulthandler.cancel_dump_traceback_later()
        if problem and (output := printed.getvalue()[-1500:].splitlines()[-15:]):
            problem += "\n  ".join(["\nYour code printed:", *output])
        print(json.dumps(problem), file=replies, flush=True)
    os._exit(0)  # without waiting for any thread that an answer started


def _stay_offline(event: str, arguments: tuple) -> None:
    if event == "socket.getaddrinfo":
        raise NotYet(
            "Your code tried to use the network, and the checks run offline. "
            "Use the model that your function is given."
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
