"""Where the frame lies in the video widget: fit, zoom, pan and mirror."""

from dataclasses import dataclass

from corrfd.boxes import Box
from corrfd.detection.results import Point

MAX_ZOOM = 64.0


@dataclass
class Viewport:
    """Maps between the frame's pixels and the widget's. Sizes are widths and heights."""

    frame_size: tuple[int, int] = (1, 1)
    widget_size: tuple[int, int] = (1, 1)
    mirrored: bool = False
    zoom: float = 1.0
    """At 1, the whole frame just fits the widget."""
    focus: Point = (0.5, 0.5)
    """The point of the frame at the widget's centre, as fractions of the frame's width and height."""

    @property
    def scale(self) -> float:
        """How many pixels of the widget one pixel of the frame takes."""
        return self.zoom * min(self.widget_size[axis] / self.frame_size[axis] for axis in (0, 1))

    @property
    def _scales(self) -> Point:
        return -self.scale if self.mirrored else self.scale, self.scale

    def to_widget(self, x: float, y: float) -> Point:
        """Where a point of the frame is in the widget."""
        (sx, sy), (cx, cy) = self._scales, self._centre()
        return (x - cx) * sx + self.widget_size[0] / 2, (y - cy) * sy + self.widget_size[1] / 2

    def to_frame(self, x: float, y: float) -> Point:
        """Which point of the frame is at a point of the widget."""
        (sx, sy), (cx, cy) = self._scales, self._centre()
        return (x - self.widget_size[0] / 2) / sx + cx, (y - self.widget_size[1] / 2) / sy + cy

    def box_to_widget(self, box: Box) -> Box:
        """Where a box of the frame is in the widget."""
        return Box.around(*self.to_widget(*box.centre), box.w * self.scale, box.h * self.scale)

    def box_to_frame(self, box: Box) -> Box:
        """Which box of the frame is at a box of the widget."""
        return Box.around(*self.to_frame(*box.centre), box.w / self.scale, box.h / self.scale)

    def zoom_by(self, factor: float, anchor: Point) -> None:
        """Zoom, keeping the picture still at the widget's point `anchor`."""
        held = self.to_frame(*anchor)
        self.zoom = min(max(self.zoom * factor, 1.0), MAX_ZOOM)
        x, y = self.to_widget(*held)
        self.pan(anchor[0] - x, anchor[1] - y)

    def pan(self, dx: float, dy: float) -> None:
        """Move the picture by some pixels of the widget."""
        x, y = self.to_frame(self.widget_size[0] / 2 - dx, self.widget_size[1] / 2 - dy)
        self.focus = x / self.frame_size[0], y / self.frame_size[1]

    def _centre(self) -> Point:
        """The focus in the frame's pixels, limited so that the frame covers all it can of the widget."""

        def along(axis: int) -> float:
            side = self.frame_size[axis]
            half = min(self.widget_size[axis] / self.scale, side) / 2
            return min(max(self.focus[axis] * side, half), side - half)

        return along(0), along(1)
