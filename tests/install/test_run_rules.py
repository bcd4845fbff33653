"""The rules in the root conftest.py and in pyproject.toml, tried on a small project of their own."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SKIPS = """
import pytest
def test_data(): pytest.skip("needs the research data")
def test_hardware(): pytest.skip("this processor lacks AVX-512")
"""


@pytest.fixture
def run_tests(tmp_path, monkeypatch):
    monkeypatch.delenv("CI", raising=False)
    monkeypatch.delenv("PYTHONPATH", raising=False)

    def run(files):
        for name in ("conftest.py", "pyproject.toml"):
            shutil.copy(ROOT / name, tmp_path)
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
            (tmp_path / name).write_text(text)
        command = [sys.executable, "-m", "pytest", "-q", "--continue-on-collection-errors"]
        output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
        return output.splitlines()[-1].partition(" in ")[0]

    return run


def test_only_the_processor_excuses_a_skip_in_ci(run_tests, monkeypatch):
    files = {"tests/test_a.py": SKIPS, "corrfd/net.py": '">>> 1"\nimport not_installed'}
    assert run_tests(files) == "3 skipped"
    monkeypatch.setenv("CI", "true")
    assert run_tests(files) == "1 failed, 1 skipped, 1 error"


def test_a_warning_fails_and_examples_run_in_an_empty_folder(run_tests):
    files = {
        "tests/test_a.py": "import warnings\ndef test_a(): warnings.warn('old', DeprecationWarning)",
        "tests/helper.py": "raise SystemError",
        "corrfd/example.py": '"""\n>>> import os; os.listdir()\n[]\n"""',
        "corrfd/no_example.py": "raise SystemError",
    }
    assert run_tests(files) == "1 failed, 1 passed"


def test_without_qts_libraries_only_its_tests_are_skipped(run_tests, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", "broken")
    files = {
        "broken/PySide6.py": "raise ImportError('libEGL.so.1: cannot open shared object file')",
        "tests/app/conftest.py": "import PySide6",
        "tests/app/test_a.py": "def test_a(): pass",
        "tests/test_mixed.py": "def test_window(qtbot): pass\ndef test_engine(): pass",
    }
    assert run_tests(files) == "1 passed, 2 skipped"
    assert run_tests({"tests/app/conftest.py": "import misspelt"}) == "1 passed, 1 skipped, 1 error"
