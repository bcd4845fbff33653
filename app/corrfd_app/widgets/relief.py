"""The panel that shows the selected surface in three dimensions."""

from typing import Any

import cv2
import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import (
    QImage,
    QMouseEvent,
    QOpenGLContext,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)

from corrfd.export import colourise
from corrfd_app.look.theme import VIDEO_BACKGROUND
from corrfd_app.models.display import Display, DisplayOptions
from corrfd_app.models.session import Session
from corrfd_app.models.surfaces import ChosenSurface
from corrfd_app.widgets.images import block_maxima
from corrfd_app.widgets.painting import WHITE, Align
from corrfd_app.widgets.panel import Panel

NO_OPENGL = (
    "The 3-D view needs OpenGL 2.1, which this display does not offer. Everything else works without it."
)
_SAMPLES = 112
"""The number of the mesh's vertices along its longer side."""
_HEIGHT = 0.4
"""The height of the whole range of values, where the mesh's longer side is 1."""


class ReliefPanel(Panel):
    """Renders the surface off screen with OpenGL, which is loaded when there first is a surface.

    An OpenGL widget on screen would make Qt recreate the window, and compose all of it with OpenGL.
    """

    needs = "trace"
    scrolls = False

    def __init__(self, session: Session, display: Display) -> None:
        super().__init__(session, display)
        self.picture = QImage()
        self.hint = "The surface appears here."
        self._view: Any = None
        self._plot: Any = None
        self._pointer = QPointF()
        self.setCursor(Qt.CursorShape.OpenHandCursor)

    def refresh(self) -> None:
        """Render the current surface."""
        surface = self.display.surface
        if surface and self.hint != NO_OPENGL and (self._view or self._create_view()):
            self._plot.setData(**_mesh(surface, self.display.options))
            self.hint = f"{surface.title}\nDrag to turn it; the wheel zooms."
            self._render()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the last rendering, or say why there is none."""
        with QPainter(self) as painter:
            if self.picture.isNull():
                return self.paint_hint(painter, self.hint)
            painter.drawImage(self.rect(), self.picture)
            painter.setPen(WHITE.darker(140))
            area = self.rect().adjusted(0, 0, 0, -6)
            painter.drawText(area, Align.AlignHCenter | Align.AlignBottom, self.hint)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Render again at the new size."""
        self.schedule_refresh()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Start to turn the surface."""
        self._pointer = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Turn the surface."""
        moved, self._pointer = event.position() - self._pointer, event.position()
        if self._view:
            self._view.orbit(-moved.x() / 2, moved.y() / 2)
            self.schedule_refresh()

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Zoom."""
        if self._view:
            distance = self._view.cameraParams()["distance"] * 0.9 ** (event.angleDelta().y() / 120)
            self._view.setCameraPosition(distance=min(max(distance, 0.4), 4))
            self.schedule_refresh()

    def _create_view(self) -> bool:
        """Create the off-screen view. Returns False if OpenGL is not available."""
        self.hint, context = NO_OPENGL, QOpenGLContext()
        if not context.create() or context.format().version() < (2, 1):
            return False
        try:
            from pyqtgraph import opengl
        except (ImportError, AttributeError):  # PyOpenGL raises either if it finds no library.
            return False
        self._view, self._plot = opengl.GLViewWidget(), opengl.GLSurfacePlotItem(computeNormals=False)
        self._view.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        self._view.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
        self._view.setBackgroundColor(VIDEO_BACKGROUND)
        self._view.setCameraPosition(distance=1.2, elevation=45, azimuth=-78)
        self._view.addItem(self._plot)
        self.destroyed.connect(self._view.deleteLater)
        return True

    def _render(self) -> None:
        self._view.resize(self.size())
        self._view.show()
        self.picture = self._view.grabFramebuffer()
        if self.picture.isNull():
            self.hint = NO_OPENGL


def _mesh(surface: ChosenSurface, options: DisplayOptions) -> dict[str, np.ndarray]:
    """A surface as the arguments of `GLSurfacePlotItem.setData`, shaded as if lit from one side."""
    low, high = surface.value_range
    values = surface.values[::-1, :: -1 if options.mirrored else 1]
    values = block_maxima(values, -(-max(values.shape) // _SAMPLES))
    rows, columns = (max(side * _SAMPLES // max(values.shape), 2) for side in values.shape)
    values = np.ascontiguousarray(cv2.resize(values, (columns, rows), interpolation=cv2.INTER_CUBIC).T)
    heights = ((values - low) / (high - low) - 0.3) * _HEIGHT
    light = (0.9 + np.gradient(heights, axis=0) * 14).clip(0.5, 1.2)[..., None]
    colours = np.ones((columns, rows, 4), np.float32)
    # The floor is lifted off black, so that the lowland shows against the background.
    colours[..., :3] = (colourise(values, (low, high), options.colour_map)[..., ::-1] / 255 + 0.1) * light
    x, y = (np.linspace(-0.5, 0.5, side) * side / _SAMPLES for side in (columns, rows))
    return {"x": x, "y": y, "z": heights, "colors": colours.reshape(-1, 4)}
