"""The exercise commands. Each returns an exit code. See exercises/README.md."""

from agentsteps.checker.commands import check, hint, reset

__all__ = ["check", "hint", "reset"]
