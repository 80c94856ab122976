"""The links, file names, commands and imports in the docs are true."""

import re
import shlex
from importlib import import_module
from pathlib import Path

import pytest

from agentsteps.cli import build_parser
from agentsteps.lesson import catalog

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
PAGES += ROOT.glob("ex*/README.md")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def code_in(page):
    """Each line of each code block, and each `span`."""
    parts = page.read_text("utf-8").split("```")
    spans = re.findall(r"`([^`]+)`", " ".join(parts[::2]).replace("\n", " "))
    return spans + [line for block in parts[1::2] for line in block.splitlines()]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        if "exercises/" in path and not (ROOT / "exercises").exists():
            continue  # the learner's own folder, to delete if they like
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@each_page
def test_files_that_are_named_exist(page):
    ours = (
        r"(?<![\w/])(?:(?:agentsteps|extras|benchmarks|tests|docs|\.ci)/[\w/.]*\w|step\d_\w+\.py)"
    )
    for path in re.findall(ours, "\n".join(code_in(page))):
        is_a_placeholder = re.search("[A-Z]{4}", path) and "README" not in path
        assert (
            is_a_placeholder
            or (ROOT / path).exists()
            or (page.parent / path).exists()
            or (ROOT / "exercises" / path).exists()
        ), path


@each_page
def test_commands_are_ones_that_the_program_takes(page):
    for line in code_in(page):
        found = re.search(r"(?:python learn\.py|^agentsteps) ([a-z].*?)(?: {2}| #|$)", line)
        if found and not found[1].startswith("test"):
            options = build_parser().parse_args(shlex.split(re.sub(r"[\[\]]", "", found[1])))
            if options.command == "run" and not options.lesson.isupper():
                assert catalog.find(options.lesson).path.exists()


def test_the_imports_that_replace_older_ones_work():
    page = (ROOT / "docs" / "troubleshooting.md").read_text("utf-8")
    imports = re.findall(r"(?m)\| `from ([\w.]+) import ([\w, ]+)` \|$", page)

    assert len(imports) >= 8
    for module, names in imports:
        for name in names.split(", "):
            assert hasattr(import_module(module), name)


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")

    assert [p.name for p in ROOT.glob("docs/*.md") if f"docs/{p.name}" not in readme] == []
