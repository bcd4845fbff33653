"""A camera as a live source of frames."""

import logging
import threading
from collections.abc import Iterator
from numbers import Integral

import cv2
import numpy as np

from corrfd.errors import InputError, SourceError
from corrfd.sources.camera import devices
from corrfd.sources.camera.devices import Camera, explain_failure, list_cameras
from corrfd.sources.camera.modes import WANTED_FPS, Size
from corrfd.sources.camera.permission import require_macos_permission
from corrfd.sources.camera.reader import CameraReader
from corrfd.sources.live import Capture, LiveSource

START_SECONDS = 5.0
"""How long a camera that has opened may take to give its first frame."""
STALL_SECONDS = 2.0
"""How long a running camera may give no frame before it counts as lost."""

_LARGEST_SIDE = 16384


class CameraLostError(SourceError):
    """A running camera was unplugged, or stopped giving frames. `wait_for_camera` opens it again."""


class CameraSource(LiveSource):
    """The frames of one camera. Iteration raises `CameraLostError` after two seconds without a frame.

    Opening can take seconds, and on macOS it waits until the user has answered the question about
    permission. Any thread may do it, so keep it off the thread of a user interface.

    Parameters
    ----------
    index : int
        The camera's number, from `list_cameras`.
    size : (int, int), optional
        The width and height to ask for, in pixels. The camera gives the nearest size that it has.
    cancel : threading.Event, optional
        Set it from another thread to give up opening.

    Attributes
    ----------
    camera : Camera
        The camera that was opened.

    Raises
    ------
    SourceError
        If the camera is missing, forbidden, busy or silent, or if `cancel` was set.
    InputError
        If `size` is not two whole numbers from 1 to 16384.

    Examples
    --------
    >>> from corrfd.sources.camera import CameraSource
    >>> CameraSource(999, size=(1280, 720))  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    corrfd.errors.SourceError: there is no camera 999: ...
    """

    def __init__(
        self, index: int, size: Size | None = None, *, cancel: threading.Event | None = None
    ) -> None:
        _check_size(size)
        cancel = cancel or threading.Event()
        listed = next((camera for camera in list_cameras() if camera.index == index), None)
        if not listed and devices.BACK_END != cv2.CAP_V4L2:  # Linux's list omits multi-planar cameras
            raise SourceError(explain_failure(index))
        self.camera = listed or Camera(index, f"video{index}", f"video{index}")
        if devices.BACK_END == cv2.CAP_AVFOUNDATION:
            require_macos_permission(cancel)
        self._reader = CameraReader(index, size)
        try:
            image = self._reader.next_image(START_SECONDS, cancel)
            if image is None:
                cancelled = f"opening camera {index} was cancelled"
                raise SourceError(cancelled if cancel.is_set() else explain_failure(index))
        except BaseException:
            self._reader.stop()
            raise
        self._first_image = image
        height, width = image.shape[:2]
        if size is not None and tuple(size) != (width, height):
            message = "camera %d has no size of %dx%d, so it gives %dx%d"
            logging.getLogger(__name__).warning(message, index, *size, width, height)
        super().__init__(str(index), self._reader.fps if 1 <= self._reader.fps < 1000 else WANTED_FPS)

    def close(self) -> None:
        """End all iterations and switch the camera off. Any thread may call this, any number of times."""
        super().close()
        self._reader.stop()

    def _captures(self) -> Iterator[Capture]:
        image: np.ndarray | None = self._first_image
        try:
            while image is not None:
                yield image.view
                image = self._reader.next_image(STALL_SECONDS, self._closed)
        finally:
            self._reader.stop()
        if not self._closed.is_set():
            raise CameraLostError(f"camera {self.name} has stopped giving frames: plug it in again")


def _check_size(size: Size | None) -> None:
    if size is None:
        return
    sides = size if isinstance(size, tuple | list) else ()
    if len(sides) != 2 or not all(isinstance(n, Integral) and 1 <= n <= _LARGEST_SIDE for n in sides):
        raise InputError(f"a camera's size is a width and a height from 1 to {_LARGEST_SIDE}, not {size!r}")
