"""Modelled USB webcams, which another process reads through OpenCV's real V4L2 back end.

In a test, plug cameras into `Webcams(folder)`, and start the process with its `environment()`. From a
shell, this runs any command with one webcam that shows the demo:

    python tests/cameras/webcam.py corrfd track 0
"""

import functools
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2

USUAL_MODES = "YUYV 640x480@30, YUYV 1280x720@10, MJPG 640x480@30, MJPG 1280x720@30, MJPG 1280x720@10"
"""A typical laptop's camera: USB 2 is too slow for uncompressed 720p at the full rate."""

_COMPILER = shutil.which("cc")
_HAS_HEADERS = Path("/usr/include/linux/videodev2.h").exists()
UNAVAILABLE = "" if _COMPILER and _HAS_HEADERS else "the modelled webcam needs Linux, its headers and `cc`"
"""The reason to skip a test that needs a webcam. It is empty if webcams can be modelled here."""


class Webcams:
    """A computer's USB ports, kept in a folder. Changes take effect at once in the running processes."""

    def __init__(self, folder):
        self.folder = Path(folder)
        for name in ("dev", "sys"):
            (self.folder / name).mkdir(parents=True, exist_ok=True)

    def environment(self):
        """Return this process's environment, changed so that a child sees these webcams and no others."""
        library = self.folder / "webcam.so"
        if not library.exists():
            library.write_bytes(_compiled_library())
        return {**os.environ, "LD_PRELOAD": str(library), "MODELLED_WEBCAMS": str(self.folder)}

    def plug_in(self, name="Modelled webcam", *, frames=None, modes=USUAL_MODES, port=None, fault=None):
        """Add a webcam that shows the BGR `frames` in a loop, or the demo. See `Webcam` for the faults."""
        webcam = Webcam(self.folder, name, _demo_frames() if frames is None else frames, modes)
        webcam.set_fault(fault)
        webcam.plug_in(port)
        return webcam


class Webcam:
    """One webcam. As on Linux, it takes the two lowest free numbers: one for video and one for metadata."""

    def __init__(self, root, name, frames, modes):
        self._root, self._name, self._numbers = root, name, []
        self._folder = Path(tempfile.mkdtemp(dir=root, prefix="camera"))
        self._port = self._folder.name
        parsed = re.findall(r"(YUYV|MJPG) (\d+)x(\d+)@(\d+)", modes)
        for node in ("video", "second"):
            (self._folder / node).mkdir()
            (self._folder / node / "modes").write_text("\n".join(" ".join(mode) for mode in parsed))
        (self._folder / "second" / "metadata").touch()
        for fourcc, width, height in {mode[:3] for mode in parsed}:
            folder = self._folder / "video" / f"{fourcc}_{width}x{height}"
            folder.mkdir()
            for number, frame in enumerate(frames):
                (folder / str(number)).write_bytes(_encode(frame, fourcc, (int(width), int(height))))

    @property
    def index(self):
        """The camera's number, while it is plugged in."""
        return self._numbers[0]

    @property
    def mode(self):
        """The mode of the latest stream, such as "MJPG 1280x720@30", or None if it was never switched on."""
        path = self._folder / "video" / "streaming"
        return path.read_text() if path.exists() else None

    def set_fault(self, fault):
        """Make the camera "busy" (another program has it), "stalled" or "forbidden", or mend it with None."""
        for name in ("busy", "stalled", "forbidden"):
            (self._folder / "video" / name).unlink(missing_ok=True)
        if fault:
            (self._folder / "video" / fault).touch()

    def unplug(self):
        """Remove the camera. Descriptors that are open on it fail from now on."""
        for number in self._numbers:
            (self._root / "dev" / f"video{number}").unlink()
            shutil.rmtree(self._root / "sys" / f"video{number}")
        self._numbers = []

    def plug_in(self, port=None):
        """Connect the camera, to the same port as before unless another is named."""
        self._port = port or self._port
        for node in ("second", "video"):
            # A new folder is a new device, so descriptors from before the camera was unplugged stay dead.
            old = (self._folder / node).rename(tempfile.mkdtemp(dir=self._folder))
            (self._folder / node).mkdir()
            for entry in old.iterdir():
                entry.rename(self._folder / node / entry.name)
        for node in ("video", "second"):
            number = next(n for n in range(64) if not (self._root / "dev" / f"video{n}").exists())
            description = self._root / "sys" / f"video{number}"
            description.mkdir()
            (description / "name").write_text(self._name, encoding="utf-8")
            (description / "device").symlink_to(self._root / "usb" / f"{self._port}:1.0")
            (self._root / "dev" / f"video{number}").symlink_to(self._folder / node)
            self._numbers.append(number)


def _encode(frame, fourcc, size):
    """Return what the camera sends. A frame that is given as bytes is sent as it is, to model damage."""
    if isinstance(frame, bytes):
        return frame
    image = cv2.resize(frame, size)
    if fourcc == "MJPG":
        return cv2.imencode(".jpg", image)[1].tobytes()
    return cv2.cvtColor(image, cv2.COLOR_BGR2YUV_YUYV).tobytes()


@functools.cache
def _compiled_library():
    with tempfile.TemporaryDirectory() as folder:
        library, source = Path(folder, "webcam.so"), Path(__file__).with_suffix(".c")
        flags = ["-O1", "-U_FORTIFY_SOURCE", "-Wall", "-Wextra", "-shared", "-fPIC"]
        subprocess.run([_COMPILER, *flags, "-o", library, source, "-ldl"], check=True)
        return library.read_bytes()


@functools.cache
def _demo_frames():
    """Return half a second of the demo, forwards and then backwards, so that the loop has no jump."""
    from corrfd.sources import open_source

    with open_source("demo") as demo:
        frames = [demo.read(index).image for index in range(30, 45)]
    return frames + frames[-2:0:-1]


if __name__ == "__main__":
    if UNAVAILABLE or len(sys.argv) < 2:
        sys.exit(UNAVAILABLE or __doc__)
    with tempfile.TemporaryDirectory() as temporary:
        webcams = Webcams(temporary)
        webcams.plug_in()
        with subprocess.Popen(sys.argv[1:], env=webcams.environment()) as command:
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # the terminal sends Ctrl-C to the command too
        sys.exit(command.returncode)
