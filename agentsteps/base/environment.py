"""The shell's variables and the .env file, merged, with a record of which one won."""

import io
import os
import re
import sys
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from agentsteps.base.errors import ExplainedError
from agentsteps.base.folders import CHECKOUT

# Client libraries treat an empty variable as set. So empty ones with these prefixes are removed.
_PREFIXES = ("LLM_", "OPENAI_", "GROQ_", "OLLAMA_", "ANTHROPIC_", "GOOGLE_", "TAVILY_")
_OURS = "|".join([*_PREFIXES, "GEMINI_", "EMBEDDING_", "CHECKPOINT_", "LANGSMITH_", "WIKIPEDIA_"])
_LLM_SETTINGS = (
    "LLM_MODEL",
    "LLM_STRONG_MODEL",
    "LLM_BASE_URL",
    "LLM_API_KEY",
    "LLM_CONTEXT_TOKENS",
    "LLM_TIMEOUT",
)
# LangSmith obeys the first of these that is set.
_TRACING = (
    "LANGSMITH_TRACING_V2",
    "LANGCHAIN_TRACING_V2",
    "LANGSMITH_TRACING",
    "LANGCHAIN_TRACING",
)

# What we wrote into os.environ, and what each name held before, so that a second
# reading can still tell the shell's values from the file's.
_exported: dict[str, tuple[str | None, str]] = {}


@dataclass(frozen=True, repr=False)
class Environment:
    shell: dict[str, str]
    file: dict[str, str]

    def from_file(self, name: str) -> bool:
        """The shell wins over .env, except for the OpenAI key and for turning tracing on."""
        if name in _TRACING and self.shell.get(name, "").lower() != "false":
            return True
        return name in self.file and (name not in self.shell or name == "OPENAI_API_KEY")

    def get(self, name: str) -> str | None:
        return (self.file if self.from_file(name) else self.shell).get(name)

    def conflicts(self, name: str) -> bool:
        return name in self.file and name in self.shell and self.file[name] != self.shell[name]

    def origin(self, name: str) -> str:
        winner, loser = (".env", "the shell") if self.from_file(name) else ("the shell", ".env")
        return f"{name} in {winner}" + (f" wins over {loser}" if self.conflicts(name) else "")

    def tracing(self) -> str:
        """Whether runs go to LangSmith, in words for the banner."""
        if next(filter(None, map(self.get, _TRACING)), None) == "true":
            return "on, so prompts, replies and documents go to LangSmith"
        ignored = [name for name in _TRACING if self.shell.get(name) == "true"]
        return f"off ({ignored[0]} counts only in .env)" if ignored else "off"


def read_environment() -> Environment:
    """Read both sources, and export the result for the libraries that look in os.environ."""
    environment = Environment(_read_shell(), _filled(_read_env_file()))
    ours = (name for name in os.environ if name.startswith(_PREFIXES))
    _export(environment, {*environment.file, *_exported, *_TRACING, *ours})
    return environment


def _read_shell() -> dict[str, str]:
    shell = dict(os.environ)
    for name, (ours, before) in _exported.items():
        if shell.get(name) == ours:
            shell[name] = before
    return _filled(shell)


def _export(environment: Environment, names: set[str]) -> None:
    for name in names:
        value = environment.get(name)
        if value != os.environ.get(name):
            _exported[name] = (value, environment.shell.get(name, ""))
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value
    if langsmith := sys.modules.get("langsmith.utils"):
        langsmith.get_env_var.cache_clear()


def _filled(values: dict[str, str]) -> dict[str, str]:
    return {name: value.strip() for name, value in values.items() if value.strip()}


def _read_env_file() -> dict[str, str]:
    chosen = os.environ.get("AGENTSTEPS_ENV_FILE")
    places = [folder / ".env" for folder in (Path.cwd(), CHECKOUT) if folder]
    path = Path(chosen).expanduser() if chosen else next(filter(Path.is_file, places), None)
    if path is None:
        return {}

    from dotenv import dotenv_values
    from dotenv.parser import parse_stream

    from agentsteps.base.text import decode

    try:
        data = path.read_bytes()
    except OSError as error:
        advice = "Correct or unset AGENTSTEPS_ENV_FILE" if chosen else "Check its permissions"
        raise ExplainedError(f"Cannot read {path}: {error.strerror}. {advice}.") from error
    if mixed := re.match(rb"[^\0\xfe\xff]{2}[^\0]*\0", data):  # starts as UTF-8, goes on as UTF-16
        number = mixed[0].count(b"\n") + 1
        raise ExplainedError(
            f"Line {number} of {path} is not plain text (PowerShell's >> writes such lines). "
            "Delete it in an editor, and type it again there."
        )
    text = decode(data)
    if text is None or "\0" in text:
        raise ExplainedError(f"{path} is not plain text. Save it again as UTF-8.")
    # Lines are often pasted from PowerShell or cmd.exe, where a name's case does not matter.
    text = re.sub(r"(?im)^[ \t]*(\$env:|set +)(?=\w+\s*=)", "", "\n".join(text.splitlines()))
    values = {
        name.upper() if re.match(_OURS, name.upper()) else name: value or ""
        for name, value in dotenv_values(stream=io.StringIO(text)).items()
    }
    for line in parse_stream(io.StringIO(text)):
        written = line.original.string
        # A line that names one of our settings, outside a comment or a value, must set it.
        ours = re.match(rf"(?ai)[^#=]*?\b(({_OURS})\w+)", written)
        if ours and (line.value is None or line.key != ours[1]):
            number = line.original.line + written[: ours.end()].count("\n")
            raise ExplainedError(
                f"Line {number} of {path} cannot be read. Type it again as {ours[1].upper()}=value."
            )
        llm = re.match(r"(?i)\s*(?:export\s+)?(LLM[\w .-]*)", written)
        if llm and line.value != "" and (intended := _intended_setting(llm[1], values)):
            number = line.original.line + written[: llm.end()].count("\n")
            raise ExplainedError(
                f"Line {number} of {path} names a setting that does not exist. "
                f"Did you mean {intended}? If the line is for another program, set {intended} too."
            )
    return values


def _intended_setting(name: str, file: dict[str, str]) -> str | None:
    """The unset setting that an unknown name is probably a misspelling of."""
    name = name.strip().upper()
    if name in _LLM_SETTINGS:
        return None
    # With no close match, assume LLM_MODEL: leaving it unset starts a large download.
    [closest] = get_close_matches(name, _LLM_SETTINGS, n=1, cutoff=0.8) or ["LLM_MODEL"]
    return None if closest in _filled(file) | _read_shell() else closest


# Turn the shell's tracing off on import: a chain may run before anything reads the settings.
_export(Environment(_read_shell(), {}), set(_TRACING))
