"""Start here. The first run sets up a private environment in .venv; later runs just use it.

python learn.py            run the six steps in order
python learn.py test       run the tests
python learn.py --help     everything else
"""

# Standard library only. The syntax is old enough that an old Python can print the version error.
import hashlib
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
STAMP = VENV / "installed.txt"
VERSION = (ROOT / ".python-version").read_text().strip()


def fingerprint() -> str:
    """Changes when the dependencies do, or when this folder is moved."""
    files = ("requirements.txt", "constraints.txt", "pyproject.toml")
    content = os.fsencode(ROOT) + b"".join((ROOT / name).read_bytes() for name in files)
    return hashlib.sha256(content).hexdigest()


def is_right_python(*command: str) -> bool:
    if not shutil.which(command[0]):
        return False
    shown = subprocess.run([*command, "--version"], capture_output=True, cwd=ROOT).stdout
    return shown.startswith(("Python " + VERSION + ".").encode())


def make_venv() -> None:
    """With the Python that the course needs, which may not be the one that runs this file."""
    commands = [[sys.executable], ["python" + VERSION], ["py", "-" + VERSION]]
    python = next((command for command in commands if is_right_python(*command)), None)
    if python is None:
        sys.exit(
            "This course needs Python " + VERSION + ": its model runs on onnxruntime, which has "
            "no build for a newer one. Install it beside your own, from "
            "https://www.python.org/downloads/ or with `uv python install " + VERSION + "`, "
            "then run this again."
        )
    if subprocess.call([*python, "-m", "venv", str(VENV)], cwd=ROOT):
        sys.exit(
            "Could not make .venv. Check that you can write to this folder. "
            "On Debian or Ubuntu, run: sudo apt install python" + VERSION + "-venv"
        )


def install() -> None:
    if not (PYTHON.exists() and shutil.which("pip", path=str(PYTHON.parent))):
        make_venv()
    if not is_right_python(str(PYTHON)):
        sys.exit(
            "The .venv folder was made with another Python than " + VERSION + ". "
            "Delete that folder, then run this again. Your threads and the model are not in it."
        )
    print("Installing into .venv, once. This takes a minute or two.", file=sys.stderr)
    pip = [str(PYTHON), "-m", "pip", "--disable-pip-version-check", "install", "--prefer-binary"]
    if subprocess.call([*pip, "-r", "requirements.txt"], cwd=ROOT, stdout=sys.stderr):
        sys.exit(
            "The install failed; pip's reason is above. Check your network and disk space, "
            "then run this again. docs/troubleshooting.md has more."
        )
    STAMP.write_text(fingerprint())


def launcher() -> str:
    """A name for Python that works in this shell, for the commands that lessons suggest."""
    names = ("py", "python") if os.name == "nt" else ("python", "python3")
    return next((name for name in names if shutil.which(name)), sys.executable)


def main() -> None:
    if not (PYTHON.exists() and STAMP.exists() and STAMP.read_text() == fingerprint()):
        install()
    os.environ["AGENTSTEPS_LAUNCHER"] = launcher()
    arguments = ["-m", "agentsteps", *sys.argv[1:]]
    if sys.argv[1:2] == ["test"]:
        arguments = ["-m", "pytest", *sys.argv[2:]]
        os.chdir(ROOT)
    if os.name != "nt":
        os.execv(PYTHON, [str(PYTHON), *arguments])
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the child to handle
    sys.exit(subprocess.call([str(PYTHON), *arguments]))


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("\nStopped. Run this again to finish the install.")
