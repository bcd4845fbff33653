"""Check that every platform which start.py accepts has a wheel for each locked dependency.

Nothing is installed: uv resolves the project as each platform would, with source distributions forbidden.
Run it from the checkout's root, as `.venv/bin/python -m tools.check_wheels`.
"""

import os
import subprocess
import sys

from start import LOCK, PLATFORMS, ROOT, Platform


def uv_target(platform: Platform) -> str:
    """Return uv's name for the oldest release of a platform."""
    if platform.system == "linux":
        return "{}-manylinux_{}_{}".format(platform.machine, *platform.oldest_release)
    return {"darwin": "aarch64-apple-darwin", "win32": "x86_64-pc-windows-msvc"}[platform.system]


def has_wheels(platform: Platform, python: str) -> bool:
    """Resolve the project and its `dev` extra. If that fails, uv says why on standard error."""
    environment = dict(os.environ)
    if platform.system == "darwin":
        environment["MACOSX_DEPLOYMENT_TARGET"] = f"{platform.oldest_release[0]}.0"
    command = [sys.executable, "-m", "uv", "pip", "compile", "pyproject.toml", "--quiet", "--extra", "dev"]
    command += ["--constraint", LOCK.name, "--only-binary", ":all:", "--python", sys.executable]
    command += ["--python-platform", uv_target(platform), "--python-version", python]
    return subprocess.call(command, cwd=ROOT, env=environment, stdout=subprocess.DEVNULL) == 0


def main() -> int:
    """Print a line for each platform and Python, and return 1 if any lacks a wheel."""
    status = 0
    for platform in PLATFORMS:
        for python in platform.pythons:
            found = has_wheels(platform, python)
            print(f"{uv_target(platform)}, Python {python}: {'wheels for all' if found else 'FAILED'}")
            status |= not found
    return status


if __name__ == "__main__":
    sys.exit(main())
