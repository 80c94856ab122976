"""Boxes for prebuilt_agent.py, drawn by the rich library."""

from rich.markdown import Markdown
from rich.panel import Panel
from rich.text import Text

from agentsteps.base.terminal import out, printable
from agentsteps.lesson.spinner import spinner


def show_panel(title: str, text: str, markdown: bool = False) -> None:
    text = printable(text)
    body = Markdown(text, hyperlinks=False) if markdown else Text(text)
    with spinner.hidden():
        out.print(Panel(body, title=Text(printable(title)), title_align="left"), soft_wrap=False)
