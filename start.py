"""Set up corrfd in .venv beside this file, then run it.

python3 start.py [ARGUMENTS]         corrfd itself; without arguments, its window
python3 start.py test [ARGUMENTS]    the tests

This file runs on any Python from 3.7, so that an unsuitable one can hand over to one that has wheels.
"""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Iterator, NamedTuple

ROOT = Path(__file__).resolve().parent
LOCK = ROOT / "requirements.lock"
VENV = ROOT / ".venv"
VENV_PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
UNFINISHED = VENV / "install-unfinished"  # exists while pip runs, and stays if pip fails
INTERRUPTED = 130


class Platform(NamedTuple):
    """A kind of machine for which every locked dependency has a wheel."""

    system: str  # as in sys.platform
    machine: str
    oldest_release: tuple[int, ...]  # of glibc on Linux, and of the system elsewhere
    pythons: tuple[str, ...]


# tools/check_wheels.py checks this table against the lock.
PYTHONS = ("3.11", "3.12", "3.13", "3.14")
PLATFORMS = (
    Platform("linux", "x86_64", (2, 34), PYTHONS),
    Platform("linux", "aarch64", (2, 31), ("3.11", "3.12", "3.13")),
    Platform("linux", "aarch64", (2, 39), ("3.14",)),
    Platform("darwin", "arm64", (14,), PYTHONS),
    Platform("win32", "amd64", (10,), PYTHONS),
)
SYSTEM_REQUIREMENTS = {
    "linux": "64-bit Linux on x86-64 with glibc 2.34 or newer, or on Arm with glibc 2.31 or newer",
    "darwin": "macOS 14 or newer on Apple silicon, and an arm64 Python. Intel Macs are not supported",
    "win32": "Windows 10 or newer, and a Python for x86-64",
}


class Interpreter(NamedTuple):
    """What a Python says about itself. Inside a virtual environment, the paths are those of its base."""

    executable: str
    prefix: str
    version: str  # such as "3.12", "3.14t" if it is free-threaded, or "3.11 (pypy)"
    system: str
    machine: str
    release: list[int]  # see Platform.oldest_release
    has_pip: bool
    has_ensurepip: bool


_DESCRIBE_INTERPRETER = """
import json, os, platform, sys, sysconfig
from importlib.util import find_spec
version = "%d.%d" % sys.version_info[:2] + ("t" if sysconfig.get_config_var("Py_GIL_DISABLED") else "")
if sys.implementation.name != "cpython":
    version += " (%s)" % sys.implementation.name
if sys.platform == "win32":
    machine, release = sysconfig.get_platform().split("-")[-1], str(sys.getwindowsversion().major)
elif sys.platform == "darwin":
    machine, release = platform.machine(), platform.mac_ver()[0]
else:
    libc, release = platform.libc_ver()
    machine, release = platform.machine(), release if libc == "glibc" else ""
print(json.dumps([
    getattr(sys, "_base_executable", sys.executable), os.path.realpath(sys.base_prefix),
    version, sys.platform, machine if sys.maxsize > 2**32 else "32-bit " + machine,
    [int(part) for part in release.split(".") if part.isdigit()],
    bool(find_spec("pip")), bool(find_spec("ensurepip")),
]))
"""


class SetupError(Exception):
    """The set-up cannot go on. The message tells the user why."""


def say(message: str) -> None:
    """Write to standard error, because standard output is for corrfd's results."""
    print(message, file=sys.stderr, flush=True)


def describe(*command: str | Path) -> Interpreter | None:
    """Ask the Python that `command` starts about itself. Return None if it does not run."""
    try:
        answer = subprocess.check_output(
            [*map(str, command), "-I", "-c", _DESCRIBE_INTERPRETER],
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        return Interpreter(*json.loads(answer))
    except (OSError, subprocess.CalledProcessError, ValueError):
        return None


def pythons_with_wheels(python: Interpreter) -> list[str]:
    """Return the versions of Python that have wheels on the platform that `python` was built for."""
    return [
        version
        for platform in PLATFORMS
        if (platform.system, platform.machine) == (python.system, python.machine)
        and tuple(python.release) >= platform.oldest_release
        for version in platform.pythons
    ]


def python_commands() -> Iterator[list[str]]:
    """Yield the commands that may start a Python: this one, then those on the PATH, the newest first."""
    yield [sys.executable]
    for name in [*(f"python{version}" for version in reversed(PYTHONS)), "python3", "python"]:
        for folder in os.get_exec_path():
            path = shutil.which(name, path=folder)
            if path:
                yield [path]
    if os.name == "nt":  # Python's installer puts only this launcher on the PATH
        yield from (["py", f"-{version}"] for version in reversed(PYTHONS))


def choose_python() -> Interpreter:
    """Return the first Python for which every dependency has a wheel."""
    unsuitable = []
    for command in python_commands():
        python = describe(*command)
        if python and python.version in pythons_with_wheels(python):
            return python
        if python:
            unsuitable.append(python)
    raise SetupError(what_is_needed(unsuitable))


def what_is_needed(unsuitable: list[Interpreter]) -> str:
    """Say whether another Python would do, or the machine itself lacks wheels."""
    for python in unsuitable:
        versions = pythons_with_wheels(python)
        if versions:
            return (
                f"corrfd needs Python {versions[0]} to {versions[-1]}, and this is {python.version}. "
                f"Install Python {versions[-1]}, put it on the PATH, and run this again."
            )
    system = unsuitable[0].system if unsuitable else sys.platform
    requirement = SYSTEM_REQUIREMENTS.get(system, "Linux, macOS or Windows")
    return (
        "corrfd's dependencies have no wheels for this machine. "
        f"They need Python {PYTHONS[0]} to {PYTHONS[-1]} on {requirement}."
    )


def missing_qt_packages() -> list[str]:
    """Return the Debian packages that Qt needs and this machine lacks."""
    sys.path.insert(0, str(ROOT / "app"))
    from corrfd_app.system_packages import QT_LIBRARIES, missing_packages

    return missing_packages(QT_LIBRARIES)


def offer_system_packages(packages: list[str]) -> bool:
    """Install Debian packages if the user agrees, or else print the command. Return True if it was done."""
    say(f"corrfd needs these system packages: {' '.join(packages)}")
    sudo = ["sudo"] if os.geteuid() else []
    if not sys.stdin.isatty() or (sudo and not shutil.which("sudo")):
        say("To install them, run `apt install` with those names, as root.")
        return False
    print(
        f"Install them with `{' '.join([*sudo, 'apt-get'])}` now? [Y/n] ", end="", file=sys.stderr, flush=True
    )
    answer = sys.stdin.readline()
    if not answer or answer.strip().lower() not in ("", "y", "yes"):
        return False
    apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get"]
    try:
        # An unreachable third-party repository fails the update, but need not stop the installation.
        subprocess.call([*apt, "update"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        run_quietly("apt-get", [*apt, "install", "--yes", "--no-install-recommends", *packages])
    except SetupError as error:
        say(str(error))
        return False
    return True


def run_quietly(name: str, command: list[str]) -> None:
    """Run a step of the set-up. If it fails, raise the cause, and keep its whole output in a file."""
    done = subprocess.run(
        command, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    if done.returncode == 0:
        return
    with tempfile.NamedTemporaryFile(prefix="corrfd-install-", suffix=".log", delete=False) as log:
        log.write(done.stdout)
    cause = failure_cause(done.stdout.decode(errors="replace"))
    raise SetupError(f"{name} failed: {cause}\nIts whole output is in {log.name}")


def failure_cause(output: str) -> str:
    """Pick the one line of pip's, venv's or apt's output that says most, or put it in plainer words."""
    # pip reports both of these as a conflict between versions.
    if "Retrying (" in output:
        return "the package index does not answer. Check the network connection."
    if "(constraint) " in output:
        return f"it found no usable wheel of {output.rpartition('(constraint) ')[2].split()[0]}."
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    errors = [line for line in lines if line.startswith(("ERROR:", "E:"))]
    return (errors or lines or ["it gave no reason."])[-1]


def requirements_digest() -> str:
    """Return a checksum that changes when the requirements do, or when the checkout moves."""
    return hashlib.sha256(
        LOCK.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)
    ).hexdigest()


def venv_belongs_to(python: Interpreter) -> bool:
    """Return True if .venv runs, has pip, and was made from this Python."""
    inside = describe(VENV_PYTHON)
    if not inside or not inside.has_pip:
        return False
    return (inside.prefix, inside.version, inside.machine) == (python.prefix, python.version, python.machine)


def is_installed(extras: str) -> bool:
    """Return True if `install` has succeeded with these extras since the requirements last changed."""
    stamp = VENV / f"installed{extras}"
    return stamp.exists() and stamp.read_text() == requirements_digest()


def install(extras: str) -> None:
    """Install the checkout and the locked wheels into .venv. `extras` is "" or "[dev]"."""
    UNFINISHED.touch()
    for outdated in VENV.glob("installed*"):
        if outdated.read_text() != requirements_digest():
            outdated.unlink()
    pip = [str(VENV_PYTHON), "-m", "pip", "install", "--disable-pip-version-check", "--only-binary", ":all:"]
    run_quietly("pip", [*pip, "--constraint", LOCK.name, "--editable", f".{extras}"])
    for satisfied in {"", extras}:
        (VENV / f"installed{satisfied}").write_text(requirements_digest())
    UNFINISHED.unlink()


def rebuild(python: Interpreter, extras: str) -> None:
    """Make .venv anew and install into it. If that fails, put the previous one back."""
    previous = VENV.with_name(".venv.previous")
    if VENV.exists():
        if any(VENV.iterdir()) and not (VENV / "pyvenv.cfg").exists():
            raise SetupError(f"{VENV} is not a virtual environment. Move it away, and run this again.")
        shutil.rmtree(previous, ignore_errors=True)
        VENV.rename(previous)
    try:
        run_quietly("venv", [python.executable, "-m", "venv", str(VENV)])
        install(extras)
    except BaseException:
        shutil.rmtree(VENV, ignore_errors=True)
        if previous.exists():
            previous.rename(VENV)
        raise
    shutil.rmtree(previous, ignore_errors=True)


def set_up(extras: str, needs_qt: bool) -> None:
    """Do whatever is still to be done before corrfd can run from .venv."""
    python = choose_python()
    usable = venv_belongs_to(python)
    ready = usable and is_installed(extras)
    must_rebuild = not ready and (not usable or UNFINISHED.exists())

    if shutil.which("apt-get") and sys.platform == "linux":
        # Debian leaves the part of Python that makes virtual environments to a package of its own.
        for_venv = [f"python{python.version}-venv"] if must_rebuild and not python.has_ensurepip else []
        packages = for_venv + (missing_qt_packages() if needs_qt else [])
        if packages and not offer_system_packages(packages) and for_venv:
            raise SetupError(f"corrfd cannot be set up without {for_venv[0]}.")

    if not ready:
        say(
            f"Installing corrfd{extras} into {VENV} with Python {python.version}. This takes a minute or two."
        )
        if must_rebuild:
            rebuild(python, extras)
        else:
            install(extras)


def hand_over(command: list[str]) -> int:
    """Run a command as if it were this process: it alone answers Ctrl-C, and its exit status is ours."""
    if os.name != "nt":
        os.execv(command[0], command)
    # Windows cannot replace a process, and sends Ctrl-C to every process of the console.
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command)


def main(arguments: list[str]) -> int:
    """Set up, run corrfd or its tests, and return the exit status."""
    testing = arguments[:1] == ["test"]
    try:
        set_up("[dev]" if testing else "", needs_qt=testing or not arguments)
    except (SetupError, OSError) as error:
        say(str(error))
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED
    if testing:
        os.chdir(ROOT)
        return hand_over([str(VENV_PYTHON), "-m", "pytest", *arguments[1:]])
    # -P keeps the user's own files in the working folder from shadowing corrfd's dependencies.
    return hand_over([str(VENV_PYTHON), "-P", "-m", "corrfd", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
