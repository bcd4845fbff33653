"""Where the frame lies in the widget: fit, zoom, pan and mirror."""

from dataclasses import dataclass

from corrfd.boxes import Box
from corrfd.detection.results import Point

MOST_ZOOM = 64.0


@dataclass
class Viewport:
    frame: tuple[int, int] = (1, 1)
    widget: tuple[int, int] = (1, 1)
    mirrored: bool = False
    zoom: float = 1.0
    """1 fits the whole frame."""
    focus: Point = (0.5, 0.5)
    """The point at the widget's centre, as a share of the frame's width and height."""

    @property
    def scale(self) -> float:
        """Widget pixels to one pixel of the frame."""
        return self.zoom * min(self.widget[0] / self.frame[0], self.widget[1] / self.frame[1])

    @property
    def _scales(self) -> Point:
        return -self.scale if self.mirrored else self.scale, self.scale

    def to_widget(self, x: float, y: float) -> Point:
        (sx, sy), (cx, cy) = self._scales, self._centre()
        return (x - cx) * sx + self.widget[0] / 2, (y - cy) * sy + self.widget[1] / 2

    def to_frame(self, x: float, y: float) -> Point:
        (sx, sy), (cx, cy) = self._scales, self._centre()
        return (x - self.widget[0] / 2) / sx + cx, (y - self.widget[1] / 2) / sy + cy

    def box_to_widget(self, box: Box) -> Box:
        return Box.around(*self.to_widget(*box.centre), box.w * self.scale, box.h * self.scale)

    def box_to_frame(self, box: Box) -> Box:
        return Box.around(*self.to_frame(*box.centre), box.w / self.scale, box.h / self.scale)

    def zoom_by(self, factor: float, anchor: Point) -> None:
        """Zoom, keeping the picture still under a point of the widget."""
        held = self.to_frame(*anchor)
        self.zoom = min(max(self.zoom * factor, 1.0), MOST_ZOOM)
        x, y = self.to_widget(*held)
        self.pan(anchor[0] - x, anchor[1] - y)

    def pan(self, dx: float, dy: float) -> None:
        x, y = self.to_frame(self.widget[0] / 2 - dx, self.widget[1] / 2 - dy)
        self.focus = x / self.frame[0], y / self.frame[1]

    def _centre(self) -> Point:
        """The focus in the frame's pixels, moved so that no border shows where picture could."""

        def along(axis: int) -> float:
            side = self.frame[axis]
            half = min(self.widget[axis] / self.scale, side) / 2
            return min(max(self.focus[axis] * side, half), side - half)

        return along(0), along(1)
