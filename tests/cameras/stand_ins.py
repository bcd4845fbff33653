"""Stand-ins for OpenCV's DirectShow and AVFoundation back ends, which cannot be run on Linux.

They follow OpenCV's cap.cpp, cap_dshow.cpp and cap_avfoundation_mac.mm, and the comments name the functions
that they follow. Only the waits are shorter. They work inside the test's own process, on any system:

    computer = Windows(monkeypatch)
    camera = computer.plug_in("Lid", picture=lambda number: image)
"""

import sys
import threading
import time
from dataclasses import dataclass, field
from types import SimpleNamespace

import cv2
import numpy as np

from corrfd.sources.camera import choosing, devices, source
from media import numbered

FRAME_SECONDS = 0.01
TIMEOUT_SECONDS = 0.05  # OpenCV waits for a second
USUAL_MODES = (("YUY2", (640, 480), 30), ("YUY2", (1280, 720), 10), ("MJPG", (1280, 720), 30))


@dataclass(eq=False)
class StandInCamera:
    """One camera. `picture` makes the image for a frame's number. A test may change any field."""

    name: str
    path: str
    picture: object = None
    modes: tuple = USUAL_MODES
    working: bool = True
    """False if it opens but sends nothing, as when another program has it."""
    mode: tuple | None = None
    """The pixel format, size and rate in use, or None while the camera is off."""
    sent: int = 0
    threads: set = field(default_factory=set)
    """The threads that have opened, read or released it."""


class _Computer:
    def __init__(self, monkeypatch, back_end, capture_class):
        self.cameras = []
        monkeypatch.setattr(devices, "BACK_END", back_end)
        monkeypatch.setattr(devices, "enumerate_cameras", self._enumerate)
        monkeypatch.setattr(cv2, "VideoCapture", lambda index, back_end: capture_class(self, index))
        monkeypatch.setattr(source, "START_SECONDS", 1.0)
        monkeypatch.setattr(source, "STALL_SECONDS", 0.5)
        monkeypatch.setattr(choosing, "RETRY_SECONDS", 0.02)

    def plug_in(self, name="Lid", *, port=None, **fields):
        """Add a camera. Cameras are numbered in the order of their ports, so others may be renumbered."""
        camera = StandInCamera(name, port or f"port{len(self.cameras)}", **fields)
        self.cameras = sorted([*self.cameras, camera], key=lambda camera: camera.path)
        return camera

    def unplug(self, camera):
        """Remove a camera for good. To bring it back, plug in another with its name."""
        self.cameras = [other for other in self.cameras if other is not camera]
        camera.working = False

    def _enumerate(self, back_end):
        return [SimpleNamespace(index=n, name=c.name, path=c.path) for n, c in enumerate(self.cameras)]


class _Capture:
    def __init__(self, computer, index):
        self._computer = computer
        self._camera = computer.cameras[index] if index < len(computer.cameras) else None
        self._width = self._height = None
        if self._camera:
            self._camera.threads.add(threading.current_thread())
            self._camera.mode = self._camera.modes[0]

    def isOpened(self):
        return self._camera is not None

    def read(self):
        # VideoCapture::read ignores the result of `retrieve`, and returns `!image.empty()`.
        image = self.retrieve()[1] if self.grab() else None
        return image is not None, image

    def release(self):
        if self._camera:
            self._camera.threads.add(threading.current_thread())
            self._camera.mode = self._camera = None

    def _wait_for_frame(self):
        camera = self._camera
        camera.threads.add(threading.current_thread())
        time.sleep(FRAME_SECONDS if camera.working else TIMEOUT_SECONDS)
        if not camera.working:
            return None
        camera.sent += 1
        if camera.picture:
            return camera.picture(camera.sent).copy()
        return cv2.resize(numbered(camera.sent), camera.mode[1])

    def _completes_size(self, name, value):
        """Note a width or a height, and return the size once both have been given."""
        if name == cv2.CAP_PROP_FRAME_WIDTH:
            self._width = value
        elif name == cv2.CAP_PROP_FRAME_HEIGHT:
            self._height = value
        if not (self._width and self._height):
            return None
        size, self._width, self._height = (self._width, self._height), None, None
        return size

    def _nearest_modes(self, size):
        """Return the modes with the nearest size, measured as findClosestSizeAndSubtype does."""
        sizes = [mode[1] for mode in self._camera.modes]
        nearest = min(sizes, key=lambda own: abs(own[0] - size[0]) + abs(own[1] - size[1]))
        return [mode for mode in self._camera.modes if mode[1] == nearest]


class _DirectShowCapture(_Capture):
    _asked_fps = 0
    _asked_size = None
    _loss_was_reported = False

    def grab(self):
        # grabFrame only looks for the event of a lost device, and looking takes it out of the queue.
        if self._camera not in self._computer.cameras and not self._loss_was_reported:
            self._loss_was_reported = True
            return False
        return True

    def retrieve(self):
        # retrieveFrame creates the image first, and getPixels leaves it blank if no frame comes.
        image = self._wait_for_frame()
        width, height = self._camera.mode[1]
        return (False, np.zeros((height, width, 3), np.uint8)) if image is None else (True, image)

    def get(self, name):
        return self._asked_fps if name == cv2.CAP_PROP_FPS else -1  # getFPS repeats the request

    def set(self, name, value):
        # setProperty builds the graph anew each time, and passes the pixel format on only when it is set.
        if name == cv2.CAP_PROP_FPS:
            self._asked_fps = value
            self._build_graph(self._asked_size or self._camera.modes[0][1], None)
        elif name == cv2.CAP_PROP_FOURCC:
            self._build_graph(self._camera.mode[1], int(value).to_bytes(4, "little").decode())
        elif size := self._completes_size(name, value):
            self._asked_size = size
            self._build_graph(size, None)
        return True

    def _build_graph(self, size, fourcc):
        # videoInput::start tries the asked format, and then all of them, the uncompressed ones first.
        modes = self._nearest_modes(size)
        fourcc, size, fps = min(modes, key=lambda mode: (mode[0] != fourcc, mode[0] == "MJPG"))
        # setSizeAndSubtype keeps the default mode's frame time unless a rate was asked for.
        self._camera.mode = fourcc, size, min(fps, self._asked_fps or self._camera.modes[0][2])


class _AVFoundationCapture(_Capture):
    _image = None

    def __init__(self, computer, index):
        # startCaptureDevice prints its complaints with fprintf, and fails without waiting for permission.
        allowed = computer.status == Mac.AUTHORIZED
        super().__init__(computer, index if allowed else len(computer.cameras))
        if not self.isOpened():
            print("OpenCV: camera failed to properly initialize!", file=sys.stderr)

    def grab(self):
        image = self._wait_for_frame()
        if image is not None:
            self._image = image
        return image is not None

    def retrieve(self):
        return self._image is not None, self._image  # retrieveFrame repeats the last image for ever

    def get(self, name):
        return self._camera.mode[2] if name == cv2.CAP_PROP_FPS else 0

    def set(self, name, value):
        if name == cv2.CAP_PROP_FPS:  # setProperty chooses among the rates of the active size
            modes = self._nearest_modes(self._camera.mode[1])
            self._camera.mode = min(modes, key=lambda mode: abs(mode[2] - value))
        elif size := self._completes_size(name, value):
            self._camera.mode = self._nearest_modes(size)[0]
        return name != cv2.CAP_PROP_FOURCC


class Windows(_Computer):
    """A computer whose cameras are reached through DirectShow."""

    def __init__(self, monkeypatch):
        super().__init__(monkeypatch, cv2.CAP_DSHOW, _DirectShowCapture)


class Mac(_Computer):
    """A computer whose cameras are reached through AVFoundation, once the user has allowed it."""

    NOT_DETERMINED, RESTRICTED, DENIED, AUTHORIZED = range(4)  # AVAuthorizationStatus

    def __init__(self, monkeypatch, status=NOT_DETERMINED):
        super().__init__(monkeypatch, cv2.CAP_AVFOUNDATION, _AVFoundationCapture)
        self.status = status
        self.asking = threading.Event()
        """Set when the question about permission appears."""
        self._handlers = []
        framework = SimpleNamespace(
            AVMediaTypeVideo="vide",
            AVAuthorizationStatusNotDetermined=self.NOT_DETERMINED,
            AVAuthorizationStatusRestricted=self.RESTRICTED,
            AVAuthorizationStatusAuthorized=self.AUTHORIZED,
            AVCaptureDevice=SimpleNamespace(
                authorizationStatusForMediaType_=lambda media_type: self.status,
                requestAccessForMediaType_completionHandler_=self._ask,
            ),
        )
        monkeypatch.setitem(sys.modules, "AVFoundation", framework)

    def answer(self, allow):
        """Answer the question about permission, as the user would."""
        self.status = self.AUTHORIZED if allow else self.DENIED
        while self._handlers:
            self._handlers.pop()(allow)

    def _ask(self, media_type, handler):
        self._handlers.append(handler)
        self.asking.set()
