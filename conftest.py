"""Ends `pytest` and `pytest exercises` with the learner's progress. It never fails a run."""

import pytest


@pytest.hookimpl(wrapper=True, tryfirst=True)  # outermost, so it prints after pytest's last line
def pytest_sessionfinish(session, exitstatus):
    yield
    config = session.config
    terminal = config.pluginmanager.get_plugin("terminalreporter")
    wanted = config.args_source is not config.ArgsSource.ARGS or any(
        item.nodeid.startswith("exercises/") for item in getattr(session, "items", [])
    )
    finished = exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
    if terminal and wanted and finished and not config.option.collectonly:
        try:
            from agentsteps.checker.progress import summary

            text = summary()
        except Exception as error:
            text = f"Exercises: progress unknown. {error}"
        terminal.write_line(f"\n{text}", bold=True)
