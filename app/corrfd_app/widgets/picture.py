"""The part of a frame that is on screen, ready for Qt to draw."""

import math

import cv2
from PySide6.QtGui import QImage

from corrfd.boxes import Box
from corrfd.sources import Frame
from corrfd_app.models.viewport import Viewport
from corrfd_app.widgets.painting import to_image


class Picture:
    """It keeps the last cut, so that moving the mouse over a large photo costs no conversion."""

    def __init__(self) -> None:
        self._frame: Frame | None = None
        self._place: tuple[Box, int] | None = None
        self._image = QImage()

    def cut(self, frame: Frame, viewport: Viewport, pixel_ratio: float) -> tuple[QImage, Box]:
        """The image and the box that it covers. It is averaged down where Qt's sampling would skip pixels."""
        shrink = min(max(int(1 / (viewport.scale * pixel_ratio)), 1), *viewport.frame)
        seen = viewport.box_to_frame(Box(-2, -2, viewport.widget[0] + 4, viewport.widget[1] + 4))
        x, y, w, h = seen.clipped(*viewport.frame)
        left, top = int(x), int(y)
        columns, rows = (max(span // shrink, 1) for span in (math.ceil(x + w) - left, math.ceil(y + h) - top))
        extent = Box(left, top, columns * shrink, rows * shrink)
        if frame is not self._frame or (extent, shrink) != self._place:
            part = frame.image[top : top + rows * shrink, left : left + columns * shrink]
            if shrink > 1:
                part = cv2.resize(part, (columns, rows), interpolation=cv2.INTER_AREA)
            self._frame, self._place, self._image = frame, (extent, shrink), to_image(part)
        return self._image, extent
