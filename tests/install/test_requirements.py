"""pyproject.toml, the lock, start.py and the docs agree about what corrfd needs."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

import start
from corrfd_app.system_packages import QT_LIBRARIES

ROOT = Path(__file__).parents[2]
CONFIGURATION = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
PROJECT = CONFIGURATION["project"]
PACKAGES = CONFIGURATION["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
CORE = [Requirement(line) for line in PROJECT["dependencies"]]
TRAIN, DEV = ([Requirement(line) for line in PROJECT["optional-dependencies"][x]] for x in ("train", "dev"))
LOCKED = [Requirement(line) for line in start.LOCK.read_text().splitlines() if not line.startswith("#")]
# The distributions of modules that are not installed on every machine.
ELSEWHERE = {"torch": ["torch"], "AVFoundation": ["pyobjc-framework-avfoundation"]}


def names(requirements):
    return {canonicalize_name(requirement.name) for requirement in requirements}


def imported_modules(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def undeclared_imports(files, requirements, own_modules):
    distributions = packages_distributions() | ELSEWHERE
    return {
        (file.relative_to(ROOT).as_posix(), module)
        for file in files
        for module in set(imported_modules(file)) - sys.stdlib_module_names - own_modules
        if not names(requirements) & set(map(canonicalize_name, distributions.get(module, [])))
    }


def test_all_that_the_source_imports_is_declared():
    files = [file for package in PACKAGES for file in (ROOT / package).rglob("*.py")]
    own_modules = {Path(package).name for package in PACKAGES}
    assert undeclared_imports(files, CORE + TRAIN, own_modules) == set()
    needing_the_extra = undeclared_imports(files, CORE, own_modules)
    assert needing_the_extra
    assert all(file.startswith(("corrfd/training/", "corrfd/cli/train")) for file, _ in needing_the_extra)


def test_all_that_the_tests_import_is_declared():
    files = list((ROOT / "tests").rglob("*.py"))
    own_modules = {
        "start",
        "benchmarks",
        *(Path(path).stem for path in [*PACKAGES, *files, *(ROOT / "tests").iterdir()]),
    }
    run_by_the_systems_python = {("tests/rtsp_server.py", "gi")}
    assert undeclared_imports(files, CORE + TRAIN + DEV, own_modules) <= run_by_the_systems_python


@pytest.mark.parametrize("requirement", CORE + TRAIN, ids=lambda requirement: requirement.name)
def test_each_dependency_is_bounded(requirement):
    is_only_data = requirement.name == "certifi"
    operators = {specifier.operator for specifier in requirement.specifier}
    assert operators == ({">="} if is_only_data else {">=", "<"})


def test_the_lock_pins_each_dependency():
    assert names(CORE + TRAIN + DEV) <= names(LOCKED)
    assert {specifier.operator for pin in LOCKED for specifier in pin.specifier} == {"=="}


def test_pip_accepts_the_same_pythons_as_start():
    accepted = SpecifierSet(PROJECT["requires-python"]).filter(f"3.{minor}" for minor in range(30))
    assert tuple(accepted) == start.PYTHONS


def test_the_manual_names_each_of_qts_packages():
    assert set(QT_LIBRARIES.values()) <= set((ROOT / "docs/installing.md").read_text("utf-8").split())


@pytest.mark.parametrize(
    "file", ["start.py", "app/corrfd_app/__init__.py", "app/corrfd_app/system_packages.py"]
)
def test_an_old_python_can_read_what_runs_before_the_install(file):
    assert ast.parse((ROOT / file).read_bytes(), feature_version=(3, 7)).body
