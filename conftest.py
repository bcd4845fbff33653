"""Rules for the whole test run: the tests in tests/, and the examples in corrfd's docstrings."""

import os
import re
import signal
from pathlib import Path

import pytest

ROOT = Path(__file__).parent
# CI installs all that the tests need, so a skip there would hide a test. It cannot choose its processor.
ALLOWED_SKIP_IN_CI = "this processor"

# A shell starts a background job with Ctrl-C ignored, and the tests that send it would then wait for ever.
signal.signal(signal.SIGINT, signal.default_int_handler)
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
try:
    from PySide6 import QtWidgets  # noqa: F401
except ImportError as error:
    NO_QT = f"needs Qt's system libraries, which `python3 start.py test` offers to install ({error})"
else:
    NO_QT = None


def pytest_addoption(pluginmanager):
    if NO_QT and pluginmanager.has_plugin("pytest-qt"):  # it would stop the whole run
        pluginmanager.unregister(name="pytest-qt")


def pytest_ignore_collect(collection_path):
    """Import no module in search of doctests, except those of corrfd that have some."""
    if collection_path.suffix != ".py" or collection_path.name.startswith("test_"):
        return None
    has_examples = collection_path.is_relative_to(ROOT / "corrfd") and b">>>" in collection_path.read_bytes()
    return None if has_examples else True


def pytest_configure(config):
    config.pluginmanager.register(SkipWhatImportsQt())


class SkipWhatImportsQt:
    """A plugin, because this file's own hooks are not called for a folder whose conftest.py fails to load."""

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector):
        report = yield
        if NO_QT and report.failed and re.search(r"ImportError: lib\S+: cannot open", report.longreprtext):
            report.outcome, report.longrepr = "skipped", (str(collector.path), 1, NO_QT)
        return _fail_if_skipped_in_ci(report)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if NO_QT and (item.get_closest_marker("qt") or {"qtbot", "qapp"} & set(item.fixturenames)):
        pytest.skip(NO_QT)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_if_skipped_in_ci((yield))


def _fail_if_skipped_in_ci(report):
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        if not reason.startswith(ALLOWED_SKIP_IN_CI):
            report.outcome, report.longrepr = "failed", f"CI may not skip this test: {reason}"
    return report


@pytest.fixture(autouse=True)
def _doctests_run_in_an_empty_folder(request):
    if isinstance(request.node, pytest.DoctestItem):
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
