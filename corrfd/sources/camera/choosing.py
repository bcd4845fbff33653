"""Finds a camera to open: the first one that works, or one that was lost and has come back."""

import threading
from contextlib import suppress

from corrfd.errors import SourceError
from corrfd.sources.camera.devices import Camera, list_cameras
from corrfd.sources.camera.modes import Size
from corrfd.sources.camera.source import CameraSource

RETRY_SECONDS = 0.5
"""The pause between two looks for a lost camera."""


def open_camera(
    preferred: str | None = None, size: Size | None = None, *, cancel: threading.Event | None = None
) -> CameraSource:
    """Open the first camera that gives a picture.

    Parameters
    ----------
    preferred : str, optional
        The `Camera.id` of the camera to try first. Cameras of the same model come next, since it may have
        moved to another port. The rest follow in the order of their numbers.
    size : (int, int), optional
        The width and height to ask for, in pixels.
    cancel : threading.Event, optional
        Set it from another thread to give up.

    Returns
    -------
    CameraSource
        Its `camera` says which camera was opened.

    Raises
    ------
    SourceError
        If no camera works, with the advice for the first that was tried, or if `cancel` was set.

    Examples
    --------
    >>> from corrfd.sources.camera import open_camera
    >>> def take_picture(camera_id=None):
    ...     with open_camera(camera_id, size=(1280, 720)) as source:
    ...         return next(iter(source)).image, source.camera.id
    """
    failures = []
    for camera in _best_match_first(list_cameras(), preferred or ""):
        try:
            return CameraSource(camera.index, size, cancel=cancel)
        except SourceError as error:
            if cancel and cancel.is_set():
                raise
            failures.append(error)
    raise failures[0] if failures else SourceError("no camera was found: plug one in")


def wait_for_camera(
    camera: Camera, size: Size | None = None, *, cancel: threading.Event | None = None
) -> CameraSource | None:
    """Wait until a lost camera works again, under any number and in any port, and open it.

    Another camera of the same model is not taken for it, if that one is plugged in when the wait begins.

    Parameters
    ----------
    camera : Camera
        The `camera` of the source that raised `CameraLostError`.
    size : (int, int), optional
        The width and height to ask for, in pixels.
    cancel : threading.Event, optional
        Set it from another thread to give up. Without it, the wait has no end.

    Returns
    -------
    CameraSource or None
        None if `cancel` was set.

    Examples
    --------
    >>> import threading
    >>> from corrfd.sources.camera import Camera, wait_for_camera
    >>> give_up = threading.Event()
    >>> threading.Timer(0.1, give_up.set).start()
    >>> print(wait_for_camera(Camera(0, "Gone", "Gone @ 1-2"), cancel=give_up))
    None
    """
    cancel = cancel or threading.Event()
    other_ids = {other.id for other in list_cameras()} - {camera.id}
    while not cancel.is_set():
        for candidate in _best_match_first(list_cameras(), camera.id):
            if candidate.name == camera.name and candidate.id not in other_ids:
                with suppress(SourceError):  # it is busy, or the system is still setting it up
                    return CameraSource(candidate.index, size, cancel=cancel)
        cancel.wait(RETRY_SECONDS)
    return None


def _best_match_first(cameras: list[Camera], camera_id: str) -> list[Camera]:
    return sorted(cameras, key=lambda camera: (camera.id != camera_id, not camera.is_same_model(camera_id)))
