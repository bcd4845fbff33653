"""Converting the visible part of a frame into an image that Qt can draw."""

import math

import cv2
from PySide6.QtGui import QImage

from corrfd.boxes import Box
from corrfd.sources import Frame
from corrfd_app.models.viewport import Viewport
from corrfd_app.widgets.images import to_image


class FrameCrop:
    """Keeps its last image, so that repainting the same frame, as the mouse moves, converts nothing."""

    def __init__(self) -> None:
        self._frame: Frame | None = None
        self._geometry: tuple[Box, int] | None = None
        self._image = QImage()

    def crop(self, frame: Frame, viewport: Viewport, pixel_ratio: float) -> tuple[QImage, Box]:
        """The visible part of a frame, and the box of the frame that it covers.

        A frame that is shown at half its size or less is averaged down first, since Qt would skip pixels.
        """
        shrink = min(max(int(1 / (viewport.scale * pixel_ratio)), 1), *viewport.frame_size)
        visible = viewport.box_to_frame(Box(-2, -2, *(side + 4 for side in viewport.widget_size)))
        x, y, w, h = visible.clipped(*viewport.frame_size)
        left, top = int(x), int(y)
        columns, rows = (max(span // shrink, 1) for span in (math.ceil(x + w) - left, math.ceil(y + h) - top))
        extent = Box(left, top, columns * shrink, rows * shrink)
        if frame is not self._frame or (extent, shrink) != self._geometry:
            part = frame.image[top : top + rows * shrink, left : left + columns * shrink]
            if shrink > 1:
                part = cv2.resize(part, (columns, rows), interpolation=cv2.INTER_AREA)
            self._frame, self._geometry, self._image = frame, (extent, shrink), to_image(part)
        return self._image, extent
