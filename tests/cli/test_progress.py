import sys
import threading

import pytest

from corrfd.cli import progress


@pytest.mark.parametrize(("terminal", "slow"), [(True, True), (True, False), (False, True)])
def test_only_a_slow_start_on_a_terminal_is_explained(monkeypatch, capsys, terminal, slow):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setattr(progress, "_PATIENT_SECONDS", 0 if slow else 60)
    with progress.notice_if_slow("preparing"):
        for thread in threading.enumerate():
            if slow and isinstance(thread, threading.Timer):
                thread.join()
    assert capsys.readouterr().err == "corrfd: preparing\n" * (terminal and slow)
