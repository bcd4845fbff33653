"""Press Ctrl-C as a terminal does: the signal goes to every process of the command."""

import json
import os
import subprocess
import sys

_TERMINAL = """
import json, os, signal, subprocess, sys
signal.signal(signal.SIGINT, lambda *_: None)
with subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as command:
    try:
        assert command.stdout.readline(), command.stderr.read()
        os.kill(0, signal.CTRL_C_EVENT if os.name == "nt" else signal.SIGINT)
        errors = command.communicate(timeout=300)[1]
    finally:
        command.kill()
print(json.dumps([command.returncode, errors]))
"""


def interrupt_after_first_line(command):
    """Return the command's exit status and standard error. It gets a console or a session of its own."""
    apart = {"creationflags": subprocess.CREATE_NO_WINDOW} if os.name == "nt" else {"start_new_session": True}
    done = subprocess.run(
        [sys.executable, "-c", _TERMINAL, *command], capture_output=True, text=True, **apart
    )
    assert done.returncode == 0, done.stderr
    return tuple(json.loads(done.stdout))
