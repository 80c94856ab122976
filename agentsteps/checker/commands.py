"""check, hint and reset."""

import textwrap
from contextlib import suppress
from itertools import count, groupby
from pathlib import Path

from agentsteps.base.errors import ExplainedError
from agentsteps.base.shell import command, python_command, short_path
from agentsteps.base.terminal import out, printable
from agentsteps.checker.checker import Checker
from agentsteps.checker.course import Exercise, exercises, find, select
from agentsteps.checker.progress import Results, tally, up_next


def check(step: str | None) -> int:
    """Show the progress, the first failure and the file to open. 0 means that all pass."""
    results: Results = {}
    with Checker() as checker:
        for exercise in select(step) if step else exercises():
            known = checker.known(exercise)
            results[exercise] = known if known and not known.started else checker.run(exercise)
        current = up_next(results)
        if current and not results[current].started:
            results[current] = checker.run(current)  # to show what the starter gets wrong

    _show_progress(results, current, in_full=bool(step))
    if passed := [exercise for exercise, result in results.items() if not result.problem]:
        latest = max(passed, key=lambda exercise: exercise.path.stat().st_mtime)
        _say(f"\n{latest.name} passes.", "bold green")
        _say(f"Why it works: {latest.why}")
        out.print(f"Compare with: {short_path(latest.source_path)}")
    if current is None:
        out.print(f"\n{_what_follows(list(results))}")
        return 0
    state = "does not pass yet." if results[current].started else "is next. Until you edit it:"
    _say(f"\n{current.name} {state}", "bold yellow")
    _say(results[current].problem or "")
    out.print(f"\nOpen:   {short_path(current.path)}", style="bold")
    out.print(f"Stuck?  {command('hint', current.name)}")
    return 1


def hint(name: str) -> int:
    """Show one more hint than last time."""
    exercise = find(name)
    hints, record = exercise.hints, exercise.record("hints")
    seen = 0
    with suppress(OSError, ValueError):
        seen = int(record.read_bytes())
    for number, text in enumerate(hints[: seen + 1], start=1):
        _say(f"Hint {number} of {len(hints)}: {text}", "dim" if number <= seen else "")
    if seen + 1 < len(hints):
        out.print(f"\nFor another: {command('hint', exercise.name)}")
    else:
        out.print(f"\nNo more hints. The solution is in {short_path(exercise.source_path)}")
    try:
        record.parent.mkdir(parents=True, exist_ok=True)
        record.write_bytes(b"%d" % min(seen + 1, len(hints) - 1))
    except OSError as error:
        raise _cannot_write(error) from error
    return 0


def reset(name: str) -> int:
    """Write the starter again. Whatever the file held is backed up first."""
    exercise = find(name)
    starter = exercise.starter.encode()
    backup = None
    try:
        if exercise.path.exists() and (work := exercise.path.read_bytes()) != starter:
            backup = _back_up(exercise, work)
        exercise.path.write_bytes(starter)
        exercise.record("hints").unlink(missing_ok=True)
    except OSError as error:
        raise _cannot_write(error) from error
    if backup:
        out.print(f"Your version is kept in {short_path(backup)}")
    out.print(f"{short_path(exercise.path)} is the starter again.")
    return 0


def _back_up(exercise: Exercise, work: bytes) -> Path:
    record = exercise.record("backups")
    record.parent.mkdir(parents=True, exist_ok=True)
    path = next(p for n in count(1) if not (p := record.with_suffix(f".{n}.py")).exists())
    with path.open("xb") as file:
        file.write(work)
    return path


def _cannot_write(error: OSError) -> ExplainedError:
    return ExplainedError(
        f"Cannot write {error.filename or 'to the disk'}: {error.strerror}. "
        "Check its permissions and the free disk space."
    )


def _show_progress(results: Results, current: Exercise | None, in_full: bool) -> None:
    for group, members in groupby(results, key=lambda exercise: exercise.group):
        part = {exercise: results[exercise] for exercise in members}
        out.print(f"{group:9} {tally(part)}", style="bold")
        for exercise, result in part.items() if in_full or current in part else ():
            state, style = ("not yet", "yellow") if result.started else ("to do", "")
            state, style = (state, style) if result.problem else ("done", "green")
            note = " (short path)" if exercise.short else ""
            out.print(f"  {state:8}{exercise.name}{note}", style=style)
    if len({exercise.group for exercise in results}) > 1:
        out.print(f"{'in all':9} {tally(results)}", style="bold")


def _what_follows(done: list[Exercise]) -> str:
    course, last = exercises(), done[-1]
    if last == course[-1]:
        path = short_path(last.path)
        return (
            f"Run your agent on a real model: {python_command(path)}\n"
            f"Watch it in the live view:      {command('ui', f'{path}:build_graph')}"
        )
    following = course[course.index(last) + 1]
    if following.group != last.group and following.group.startswith("step"):
        step = following.group.removeprefix("step")
        return f"Next lesson:   {command('run', step)}\nIts exercises: {command('check', step)}"
    return f"Next: {command('check', following.name)}"


def _say(text: str, style: str = "") -> None:
    """Prose is wrapped. Indented lines are code or messages, and stay as they are."""
    for line in printable(text).split("\n"):
        if not line.startswith(" "):
            line = textwrap.fill(line, min(out.width, 100), break_on_hyphens=False)
        out.print(line, style=style)
