import sys
import threading

import pytest

from corrfd.cli import progress


@pytest.mark.parametrize(("terminal", "slow"), [(True, True), (True, False), (False, True)])
def test_only_a_slow_start_on_a_terminal_is_explained(monkeypatch, capsys, terminal, slow):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setattr(progress, "_NOTICE_SECONDS", 0 if slow else 60)
    with progress.notice_if_slow("preparing"):
        for thread in threading.enumerate():
            if slow and isinstance(thread, threading.Timer):
                thread.join()
    assert capsys.readouterr().err == "corrfd: preparing\n" * (terminal and slow)


@pytest.mark.parametrize("terminal", [True, False])
def test_each_piece_of_work_gets_a_bar_but_only_on_a_terminal(monkeypatch, capsys, terminal):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(progress, "_REFRESH_SECONDS", 1e-9)
    with progress.ProgressBar("frames") as bar:
        bar("reading [red]", 1, 4)
        bar("scoring", 1200, 0)
    out, err = capsys.readouterr()
    assert (out, bool(err)) == ("", terminal)
    assert all((text in err) == terminal for text in ("reading [red]", "25%", "scoring", "1,200 frames"))
