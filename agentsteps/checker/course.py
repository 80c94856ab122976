"""The exercises. Each has one source, in exercises/solutions/, from which its starter is made."""

import re
import tomllib
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path, PureWindowsPath

from agentsteps.base.errors import ExplainedError
from agentsteps.base.folders import CHECKOUT
from agentsteps.base.shell import command

_CHOICE = re.compile(
    r"^ *# --- starter\n(?P<starter>.*?)^ *# --- solution\n(?P<solution>.*?)^ *# --- end\n",
    re.MULTILINE | re.DOTALL,
)
_WHY = "# Why it works: "


@dataclass(frozen=True)
class Exercise:
    root: Path  # the checkout
    stem: str  # step3_2_call_id, extra_1_memory_shared or capstone

    @property
    def group(self) -> str:
        return self.stem.partition("_")[0].replace("extra", "extras")

    @property
    def name(self) -> str:
        return self.stem.split("_", 2)[-1]

    @property
    def path(self) -> Path:
        """The file that the learner edits."""
        return self.root / "exercises" / f"{self.stem}.py"

    @property
    def source_path(self) -> Path:
        return self.root / "exercises" / "solutions" / f"{self.stem}.py"

    @property
    def source(self) -> str:
        return self.source_path.read_text(encoding="utf-8-sig")

    @property
    def starter(self) -> str:
        code = self.source.partition(_WHY)[0].rstrip() + "\n"
        code = _CHOICE.sub(lambda part: re.sub(r"(?m)^( *)# ?", r"\1", part["starter"]), code)
        code = re.sub(r"(?m) +$", "", code)
        commands = [f"    python learn.py {verb} {self.name}" for verb in ("check", "hint")]
        return code.replace('\n"""\n', "\n".join(["\n", *commands, '"""\n']), 1)

    @property
    def solution(self) -> str:
        return _CHOICE.sub(r"\g<solution>", self.source)

    @property
    def why(self) -> str:
        return self.source.partition(_WHY)[2].replace("\n# ", " ").strip()

    @property
    def short(self) -> bool:
        return "On the short path." in self.source

    @property
    def hints(self) -> list[str]:
        text = (self.source_path.parent / "hints.toml").read_text(encoding="utf-8-sig")
        return tomllib.loads(text)[self.name]

    def record(self, kind: str) -> Path:
        """Where the backups, the hints seen and the last result are kept. Git ignores it."""
        return self.root / ".practice" / kind / self.stem


def exercises() -> list[Exercise]:
    """In the order of the course."""
    if CHECKOUT is None:
        raise ExplainedError(
            "The exercises are files that you edit, so they come with the repository and not with "
            "the installed package. Clone the repository, and in it run: python learn.py check"
        )
    sources = CHECKOUT / "exercises" / "solutions"
    patterns = ("step[1-6]_*.py", "extra_*.py", "capstone.py")
    paths = (path for p in patterns for path in sorted(sources.glob(p), key=_numbers))
    found = [Exercise(CHECKOUT, path.stem) for path in paths]
    if not found:
        raise ExplainedError(
            f"The exercises are made from {sources}, which is missing. Bring it back with: "
            "git restore exercises/solutions exercises/checks"
        )
    return found


def _numbers(path: Path) -> list[int]:
    """So that extra_10 comes after extra_9."""
    return [int(digits) for digits in re.findall(r"\d+", path.stem)]


def select(words: str) -> list[Exercise]:
    """Accepts 3, step3, extras, memory, short, call_id or exercises/step3_2_call_id.py."""
    wanted = PureWindowsPath(words.strip()).stem.lower().replace("-", "_")  # takes either slash
    course = exercises()
    chosen = [
        e
        for e in course
        if e.group in (wanted, f"step{wanted}")
        or any(f"{label}_".startswith(f"{wanted}_") for label in (e.name, e.stem))
        or (wanted == "short" and e.short)
    ]
    if chosen:
        return chosen
    close = get_close_matches(wanted, [e.name for e in course], n=1)
    advice = f"Did you mean {close[0]}?" if close else f"See them with: {command('check')}"
    raise ExplainedError(f"There is no step or exercise called {words!r}. {advice}")


def find(words: str) -> Exercise:
    first, *others = select(words)
    if others:
        names = ", ".join(e.name for e in [first, *others])
        raise ExplainedError(f"{words!r} covers several exercises. Name one of: {names}.")
    return first
