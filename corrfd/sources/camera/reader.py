"""Runs one camera through OpenCV, on a thread that opens it, reads it and releases it.

The thread is needed for two reasons. A read from a silent camera blocks for up to ten seconds, and the
caller must be able to give up sooner. And DirectShow must be released by the thread that opened it.
"""

import atexit
import io
import queue
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import cv2
import numpy as np
from PIL import Image

from corrfd.sources.camera import devices
from corrfd.sources.camera.modes import MOTION_JPEG, Size, choose_mode

_POLL_SECONDS = 0.05
_RELEASE_SECONDS = 2.0  # how long to wait for a reader to release its camera
_STALE_SECONDS = 1.0  # a frame that has waited longer in the driver's queue is dropped

# DirectShow shares one connection between all captures of a number, so only one reader may have it.
_index_locks: defaultdict[int, threading.Lock] = defaultdict(threading.Lock)


class _LogSilencer:
    """Turns OpenCV's log off while any camera is open. Its level is one setting for the whole process."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._host_level = 0

    @contextmanager
    def silenced(self) -> Iterator[None]:
        """Turn the log off, and restore its level when the last user leaves."""
        log = cv2.utils.logging
        with self._lock:
            if not self._users:
                self._host_level = log.setLogLevel(log.LOG_LEVEL_SILENT)
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users and log.getLogLevel() == log.LOG_LEVEL_SILENT:
                    log.setLogLevel(self._host_level)


_opencv_log = _LogSilencer()


class CameraReader:
    """Opens a camera and reads it until `stop` is called. Take the images promptly, with `next_image`."""

    def __init__(self, index: int, size: Size | None) -> None:
        self.fps = 0.0
        """The rate that the camera claims. It is known once an image has come, and can be nonsense."""
        self._images: queue.SimpleQueue[np.ndarray | Exception | None] = queue.SimpleQueue()
        self._opened = threading.Event()
        self._stopping = threading.Event()
        self._timed_out = False
        self._thread = threading.Thread(
            target=self._run, args=(index, size), name="corrfd-camera", daemon=True
        )
        atexit.register(self.stop)  # Python aborts if a thread comes back from OpenCV while it exits
        self._thread.start()

    def next_image(self, seconds: float, cancel: threading.Event) -> np.ndarray | None:
        """Return the next BGR image, or None if the camera is open for `seconds` without giving one.

        It also returns None if the camera does not open, or when `cancel` is set.
        """
        # Count short waits instead of reading a clock, so that a pause of this process is not a stall.
        waits_left = round(seconds / _POLL_SECONDS)
        while waits_left and not cancel.is_set():
            try:
                item = self._images.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                waits_left -= self._opened.is_set()
                continue
            if isinstance(item, Exception):
                raise item
            return item
        self._timed_out = not waits_left
        return None

    def stop(self) -> None:
        """Release the camera. If it has gone silent, wait only briefly, as OpenCV's read may be blocked."""
        self._stopping.set()
        self._thread.join(_POLL_SECONDS if self._timed_out else _RELEASE_SECONDS)

    def _run(self, index: int, size: Size | None) -> None:
        try:
            with ExitStack() as stack:
                if _index_locks[index].acquire(timeout=_RELEASE_SECONDS):
                    stack.callback(_index_locks[index].release)
                    stack.enter_context(_opencv_log.silenced())
                    capture = cv2.VideoCapture(index, devices.BACK_END)
                    stack.callback(capture.release)
                    if capture.isOpened():
                        choose_mode(capture, size)
                        self._read_until_stopped(capture)
        except cv2.error:
            pass  # OpenCV reports some broken drivers this way, and the caller sees a camera with no images
        except Exception as error:  # raised again by `next_image`
            self._images.put(error)
        finally:
            self._images.put(None)
            atexit.unregister(self.stop)

    def _read_until_stopped(self, capture: cv2.VideoCapture) -> None:
        is_v4l2 = devices.BACK_END == cv2.CAP_V4L2
        # OpenCV's V4L2 back end prints libjpeg's warnings, and repeats the last image if a JPEG is broken.
        gives_jpeg = is_v4l2 and capture.get(cv2.CAP_PROP_FOURCC) == MOTION_JPEG
        if gives_jpeg:
            capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)
        self.fps = capture.get(cv2.CAP_PROP_FPS)
        self._opened.set()
        shares_our_clock = False
        while not self._stopping.is_set():
            # `read` ignores a failed `retrieve`, and so gives a blank image for a dead DirectShow camera.
            retrieved, data = capture.retrieve() if capture.grab() else (False, None)
            if not retrieved or data is None:
                self._stopping.wait(_POLL_SECONDS)
                continue
            if is_v4l2:
                # The driver keeps old frames while this process is paused. Most stamp them with our clock.
                age = time.monotonic() - capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
                shares_our_clock |= abs(age) < _STALE_SECONDS
                if shares_our_clock and age > _STALE_SECONDS:
                    continue
            image = _decode_jpeg(data) if gives_jpeg else data
            if image is not None:
                self._images.put(cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image)


def _decode_jpeg(data: np.ndarray) -> np.ndarray | None:
    """Return the BGR image, or None if the data is broken or cut short."""
    try:
        with Image.open(io.BytesIO(data.tobytes()), formats=["JPEG"]) as picture:
            return cv2.cvtColor(np.asarray(picture.convert("RGB")), cv2.COLOR_RGB2BGR)
    except (OSError, Image.DecompressionBombError):
        return None
