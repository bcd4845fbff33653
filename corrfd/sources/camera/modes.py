"""Chooses a camera's mode: its frame size, pixel format and frame rate.

USB 2 carries only a few large frames a second unless they are compressed, so many cameras reach their
full rate only as Motion JPEG. Each of OpenCV's back ends needs its requests in a different order.
"""

import cv2

from corrfd.sources.camera import devices

Size = tuple[int, int]
"""A width and a height in pixels."""

WANTED_FPS = 30
MOTION_JPEG = cv2.VideoWriter.fourcc(*"MJPG")


def choose_mode(capture: cv2.VideoCapture, size: Size | None) -> None:
    """Ask for the size that is nearest to `size`, if one is given, and then for 30 frames a second."""
    if devices.BACK_END == cv2.CAP_DSHOW:
        # DirectShow reports the rate that was asked for, not the true one, so modes cannot be compared.
        # It forgets the pixel format at every other request, and keeps another if it has no Motion JPEG.
        capture.set(cv2.CAP_PROP_FPS, WANTED_FPS)
        _request_size(capture, size)
        capture.set(cv2.CAP_PROP_FOURCC, MOTION_JPEG)
    elif devices.BACK_END == cv2.CAP_AVFOUNDATION:
        # macOS chooses the pixel format itself, and the rates on offer depend on the size.
        _request_size(capture, size)
        capture.set(cv2.CAP_PROP_FPS, WANTED_FPS)
    else:
        # V4L2 starts with an uncompressed format if there is one. It wins a tie, as it needs no decoding.
        _request_size(capture, size)
        formats = int(capture.get(cv2.CAP_PROP_FOURCC)), MOTION_JPEG
        _request_format(capture, min(formats, key=lambda fourcc: _shortfall(capture, fourcc, size)))


def _request_size(capture: cv2.VideoCapture, size: Size | None) -> None:
    if size:
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, size[0])
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, size[1])


def _request_format(capture: cv2.VideoCapture, fourcc: int) -> None:
    capture.set(cv2.CAP_PROP_FOURCC, fourcc)
    capture.set(cv2.CAP_PROP_FPS, WANTED_FPS)  # or else OpenCV asks for the rate of the previous format


def _shortfall(capture: cv2.VideoCapture, fourcc: int, size: Size | None) -> tuple[float, float]:
    """Try a pixel format. Return how far it is from `size` in pixels, and how far below the wanted rate."""
    _request_format(capture, fourcc)
    width, height = capture.get(cv2.CAP_PROP_FRAME_WIDTH), capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
    size_error = abs(width - size[0]) + abs(height - size[1]) if size else 0
    fps = capture.get(cv2.CAP_PROP_FPS)
    return size_error, 0 if fps >= WANTED_FPS - 0.5 else WANTED_FPS - fps  # 29.97 counts as 30
