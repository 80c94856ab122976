"""What the fake model says in each lesson's demonstration. Each module here has a SCRIPT."""

from importlib import import_module
from pkgutil import iter_modules

from agentsteps.fake import Script


def all_scripts() -> list[Script]:
    return [import_module(f"{__name__}.{found.name}").SCRIPT for found in iter_modules(__path__)]


def demonstrations() -> Script:
    return {question: replies for script in all_scripts() for question, replies in script.items()}
