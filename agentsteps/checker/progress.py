"""How far the learner has come, and what to open next."""

from agentsteps.base.shell import command, short_path
from agentsteps.checker.checker import Checker, Result
from agentsteps.checker.course import Exercise, exercises

MAX_HANGS = 2  # after this many answers have hung, the summary starts no further check

Results = dict[Exercise, Result]


def up_next(results: Results) -> Exercise | None:
    """The first failure among the files that the learner has begun, or else the first of all."""
    failing = [exercise for exercise, result in results.items() if result.problem]
    return min(failing, key=lambda exercise: not results[exercise].started, default=None)


def tally(results: Results) -> str:
    return f"{sum(not result.problem for result in results.values())} of {len(results)}"


def summary() -> str:
    """The lines that end a pytest run. Only files that changed since their last check are run."""
    results: Results = {}
    unchecked = 0
    with Checker() as checker:
        for exercise in exercises():
            result = checker.known(exercise)
            if result is None and checker.workers_lost < MAX_HANGS:
                result = checker.run(exercise)
            unchecked += result is None
            results[exercise] = result or Result("Not checked yet.")

    short = {exercise: result for exercise, result in results.items() if exercise.short}
    line = f"Exercises: {tally(results)} done (short path: {tally(short)})"
    line += f", and {unchecked} edited but not checked yet." if unchecked else "."
    if (current := up_next(results)) is None:
        return f"{line} That is all of them."
    path = short_path(current.path)
    if not current.path.exists():
        return f"{line}\nNext: {path} is missing. Restore it with: {command('reset', current.name)}"
    return f"{line}\nNext: open {path}, then run: {command('check', current.name)}"
