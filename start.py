"""Set up corrfd in .venv beside this file, then run it.

python3 start.py [ARGUMENTS]         corrfd itself; without arguments, its window
python3 start.py test [ARGUMENTS]    the tests
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extras: str) -> None:
    """Install the locked versions, unless that was done since the project's requirements last changed."""
    lock = ROOT / "requirements.lock"
    wanted = hashlib.sha256(
        lock.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)
    ).hexdigest()
    stamp = ENVIRONMENT / f"installed{extras}"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing corrfd{extras} into {ENVIRONMENT}", file=sys.stderr)
    if not PYTHON.exists() or not PYTHON.with_name(f"pip{PYTHON.suffix}").exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    command = [PYTHON, "-m", "pip", "install", "--constraint", lock.name, "--editable", f".{extras}"]
    if subprocess.call(command, cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed: pip's message above says why.")
    stamp.write_text(wanted)


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"corrfd needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")
    if arguments[:1] == ["test"]:
        install("[dev]")
        return subprocess.call([PYTHON, "-m", "pytest", *arguments[1:]], cwd=ROOT)
    install("")
    command = [str(PYTHON), "-m", "corrfd", *arguments]
    if os.name != "nt":
        os.execv(PYTHON, command)  # so that Ctrl-C reaches corrfd alone
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
