import errno
import io
import sys

import pytest

from agentsteps.base import terminal
from agentsteps.lesson.spinner import spinner


def test_a_pipe_closed_on_windows_is_a_broken_pipe(monkeypatch):
    class Closed(io.StringIO):
        def write(self, text):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(sys, "stdout", Closed())

    with pytest.raises(BrokenPipeError):
        type(terminal.out)().print("Hello")


def test_the_spinner_counts_a_wait_down(monkeypatch, capsys):
    def shown_at(now):
        monkeypatch.setattr(terminal.time, "monotonic", lambda: now)
        return str(spinner._live.get_renderable().text)

    assert shown_at(100) == "the model is working"
    with terminal.countdown("Rate limit reached", 17):
        assert shown_at(100) == "Rate limit reached: 17 s to go"
        assert shown_at(112.5) == "Rate limit reached: 5 s to go"
    assert shown_at(117) == "the model is working"
    assert "Trying again in 17 s" in capsys.readouterr().err
