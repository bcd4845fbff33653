"""start.py. The real pip installs a stand-in project, which needs no network."""

import io
import os
import shutil
import socket
import subprocess
import sys
import tarfile
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import start
from install.console import interrupt_after_first_line

PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
BACKEND = r"""
import pathlib, zipfile

def build_editable(folder, *_, **__):
    name, info = "corrfd-1-py3-none-any.whl", "corrfd-1.dist-info"
    with zipfile.ZipFile(f"{folder}/{name}", "w") as wheel:
        wheel.write("program.txt", "corrfd.py")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")
        needs = pathlib.Path("needs.txt").read_text()
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: corrfd\nVersion: 1\n{needs}")
    return name
"""
PROGRAM = """
import sys, time
try:
    print(sys.argv[1:], flush=True)
    while "wait" in sys.argv:
        time.sleep(0.05)
except KeyboardInterrupt:
    time.sleep(0.5)  # as corrfd finishes its files
    sys.exit(130)
sys.exit(3)
"""


class Checkout:
    def __init__(self, folder):
        self.folder, self.venv = folder, folder / ".venv"
        self.command = [sys.executable, str(folder / "start.py")]
        folder.mkdir()
        shutil.copy(start.__file__, folder)
        for name, text in {
            "pyproject.toml": PYPROJECT,
            "backend.py": BACKEND,
            "program.txt": PROGRAM,
        }.items():
            (folder / name).write_text(text)
        self.require("")

    def require(self, package):
        (self.folder / "needs.txt").write_text(package and f"Requires-Dist: {package}\n")
        (self.folder / "requirements.lock").write_text(package and f"{package}==1\n")

    def start(self, *arguments):
        return subprocess.run(
            [*self.command, *arguments], capture_output=True, text=True, cwd=self.folder.parent
        )


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    if not find_spec("ensurepip"):
        pytest.skip("needs a Python that can make virtual environments")
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    return Checkout(tmp_path / "my checkout")


def test_it_installs_once_in_one_line_and_then_is_the_program(checkout, tmp_path):
    (tmp_path / "corrfd.py").write_text("print('a file of the user')")
    first, second = checkout.start("track", "a b.mp4"), checkout.start("detect")
    assert (first.returncode, first.stdout, first.stderr.count("\n")) == (3, "['track', 'a b.mp4']\n", 1)
    assert (second.returncode, second.stdout, second.stderr) == (3, "['detect']\n", "")
    assert interrupt_after_first_line([*checkout.command, "wait"]) == (130, "")


def test_nothing_is_compiled_and_a_failed_install_is_rebuilt_without_loss(checkout, tmp_path):
    checkout.start("detect")
    (checkout.venv / "old").touch()
    (tmp_path / "setup.py").write_text(f"open({str(tmp_path / 'compiled')!r}, 'w')")
    with tarfile.open(tmp_path / "source_only-1.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "setup.py", "source_only-1/setup.py")
    checkout.require("source_only")

    for _ in ("in place", "by rebuilding"):
        failed = checkout.start("detect")
        assert (failed.returncode, failed.stdout) == (1, "")
        assert failed.stderr.count("\n") == 3
        assert "no usable wheel of source_only==1" in failed.stderr.replace("-", "_")
        assert Path(failed.stderr.rpartition(" is in ")[2].strip()).stat().st_size
        assert (checkout.venv / "old").exists()
    assert not (tmp_path / "compiled").exists()

    checkout.require("")
    assert checkout.start("detect").stdout == "['detect']\n"
    assert not (checkout.venv / "old").exists()
    assert list(checkout.folder.glob(".venv*")) == [checkout.venv]


def test_an_index_that_does_not_answer_is_named(checkout, monkeypatch):
    checkout.require("anything")
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        monkeypatch.delenv("PIP_NO_INDEX")
        monkeypatch.delenv("PIP_EXTRA_INDEX_URL", raising=False)
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("PIP_INDEX_URL", f"http://127.0.0.1:{not_listening.getsockname()[1]}")
        monkeypatch.setenv("PIP_RETRIES", "1")
        assert "Check the network connection" in checkout.start("detect").stderr
    assert not checkout.venv.exists()


def test_a_folder_that_is_no_environment_is_left_alone(checkout):
    checkout.venv.mkdir()
    (checkout.venv / "notes.txt").touch()
    assert "is not a virtual environment" in checkout.start("detect").stderr
    assert (checkout.venv / "notes.txt").exists()


def python(version="3.12", system="linux", machine="x86_64", release=(2, 36), **changes):
    described = start.Interpreter("python", "/usr", version, system, machine, list(release), True, True)
    return described._replace(**changes)


@pytest.fixture
def on_path(monkeypatch):
    """Put Pythons in this list. The first is the one that runs start.py."""
    pythons = []
    monkeypatch.setattr(start, "python_commands", lambda: ([number] for number in range(len(pythons))))
    monkeypatch.setattr(start, "describe", pythons.__getitem__)
    return pythons


@pytest.mark.parametrize(
    ("unsuitable", "suitable"),
    [
        (python("3.15"), python("3.13")),
        (python("3.14t"), python("3.14")),
        (python("3.9", "darwin", "arm64", (14, 5)), python("3.13", "darwin", "arm64", (14, 5))),
        (python("3.12", "darwin", "x86_64", (15,)), python("3.12", "darwin", "arm64", (15,))),
        (python("3.14", machine="aarch64"), python("3.11", machine="aarch64")),
        (python("3.12", "win32", "arm64", (10,)), python("3.12", "win32", "amd64", (10,))),
    ],
)
def test_a_python_without_wheels_hands_over_to_one_with_them(on_path, unsuitable, suitable):
    on_path += [unsuitable, None, suitable, python("3.11")]
    assert start.choose_python() == suitable


@pytest.mark.parametrize(
    ("only", "advice"),
    [
        (python("3.15"), "needs Python 3.11 to 3.14, and this is 3.15"),
        (python("3.14", machine="aarch64"), "needs Python 3.11 to 3.13"),
        (python("3.12", "darwin", "x86_64", (15,)), "Intel Macs are not supported"),
        (python("3.12", "darwin", "arm64", (13, 7)), "macOS 14 or newer"),
        (python(release=(2, 31)), "glibc 2.34"),
        (python(release=()), "glibc"),
        (python(machine="32-bit aarch64"), "64-bit"),
        (python(system="freebsd14"), "Linux, macOS or Windows"),
    ],
)
def test_without_any_it_says_what_is_needed(on_path, only, advice):
    on_path.append(only)
    with pytest.raises(start.SetupError, match=advice):
        start.choose_python()


@given(st.sampled_from(start.PLATFORMS), st.integers(0, 20))
def test_a_newer_system_loses_no_python(platform, newer_by):
    release = (*platform.oldest_release[:-1], platform.oldest_release[-1] + newer_by)
    found = start.pythons_with_wheels(python("any", platform.system, platform.machine, release))
    assert set(platform.pythons) <= set(found)


@pytest.mark.parametrize(
    ("inside", "step"),
    [
        (python(), None),
        (python("3.11"), "rebuild"),
        (python(prefix="/opt"), "rebuild"),
        (python(has_pip=False), "rebuild"),  # what is left when the system upgrades its Python in place
        (None, "rebuild"),
    ],
)
def test_another_interpreter_gets_a_new_environment(monkeypatch, inside, step):
    steps = []
    monkeypatch.setattr(start, "choose_python", python)
    monkeypatch.setattr(start, "describe", lambda _: inside)
    monkeypatch.setattr(start, "is_installed", lambda _: True)
    monkeypatch.setattr(start, "install", lambda *_: steps.append("install"))
    monkeypatch.setattr(start, "rebuild", lambda *_: steps.append("rebuild"))
    start.set_up("", needs_qt=False)
    assert steps == ([step] if step else [])


@pytest.mark.skipif(sys.platform != "linux", reason="about Debian's packages")
@pytest.mark.parametrize(
    ("typed", "at_terminal", "installs"),
    [("\n", True, True), ("Y\n", True, True), ("n\n", True, False), ("", True, False), ("y\n", False, False)],
)
def test_system_packages_are_installed_only_with_consent(
    tmp_path, monkeypatch, capsys, typed, at_terminal, installs
):
    calls = tmp_path / "calls"
    for name, script in {"apt-get": f'echo "$@" >> "{calls}"', "sudo": 'exec "$@"'}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
    sys.stdin.isatty = lambda: at_terminal
    assert start.offer_system_packages(["libegl1", "libgl1"]) is installs
    assert "libegl1 libgl1" in capsys.readouterr().err
    assert calls.read_text().endswith(" libegl1 libgl1\n") if installs else not calls.exists()
