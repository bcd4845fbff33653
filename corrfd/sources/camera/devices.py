"""Lists the cameras that are plugged in, and explains why one of them gives no picture."""

import os
import sys
from dataclasses import dataclass

import cv2
from cv2_enumerate_cameras import enumerate_cameras

BACK_END = {"win32": cv2.CAP_DSHOW, "darwin": cv2.CAP_AVFOUNDATION}.get(sys.platform, cv2.CAP_V4L2)
"""OpenCV's camera back end. Listing and opening must share it, since each has its own numbering."""


@dataclass(frozen=True, order=True)
class Camera:
    """A camera that is plugged in.

    Attributes
    ----------
    index : int
        The number that `open_source` takes. It can change when any camera is plugged in or out.
    name : str
        The name that the camera gives itself. Two cameras of one model have the same name.
    id : str
        The name and the place where it is connected. This does not change with the number, so store it
        to remember a choice, and pass it to `open_camera`.
    """

    index: int
    name: str
    id: str

    def is_same_model(self, camera_id: str) -> bool:
        """Return True if the id is that of a camera with this name, wherever it was connected."""
        return camera_id.startswith(f"{self.name} @ ")


def list_cameras() -> list[Camera]:
    """List the cameras that are plugged in, without switching any of them on.

    Returns
    -------
    list of Camera
        In the order of their numbers. The list is empty if there is no camera.

    Examples
    --------
    >>> from corrfd.sources.camera import list_cameras
    >>> names = {camera.index: camera.name for camera in list_cameras()}
    """
    return sorted(
        Camera(found.index, str(found.name), f"{found.name} @ {_connection(found.index, found.path)}")
        for found in enumerate_cameras(BACK_END)
    )


def explain_failure(index: int) -> str:
    """Say why a camera gives no picture, and what to do. OpenCV gives no reason, so this asks the system."""
    node = f"/dev/video{index}"
    if BACK_END == cv2.CAP_V4L2 and os.path.exists(node) and not os.access(node, os.R_OK | os.W_OK):
        return f"camera {index} is forbidden: add yourself to the group `video`, and log in again"
    cameras = list_cameras()
    if all(camera.index != index for camera in cameras):
        others = ", ".join(f"{camera.index} ({camera.name})" for camera in cameras)
        advice = f"try {others}" if others else "plug one in, or try the source `demo`"
        return f"there is no camera {index}: {advice}"
    advice = "close any program that is using it"
    if BACK_END == cv2.CAP_DSHOW:
        advice += ", or allow desktop apps under Settings > Privacy & security > Camera"
    return f"camera {index} gives no picture: {advice}"


def _connection(index: int, path: str | None) -> str:
    """Name the place where a camera is connected. Linux's path holds only the number, so use the port."""
    if BACK_END == cv2.CAP_V4L2:
        return os.path.basename(os.path.realpath(f"/sys/class/video4linux/video{index}/device"))
    return path or ""  # a virtual camera on Windows has no path
