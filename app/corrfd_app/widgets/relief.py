"""The chosen surface as a landscape that can be turned."""

import cv2
import numpy as np
from PySide6.QtCore import QCoreApplication, Qt
from PySide6.QtGui import QOpenGLContext
from PySide6.QtWidgets import QVBoxLayout

from corrfd.export import colourise
from corrfd_app.look.theme import STAGE
from corrfd_app.models.display import Display
from corrfd_app.models.session import Session
from corrfd_app.models.surfaces import Surface
from corrfd_app.widgets.painting import Align
from corrfd_app.widgets.panel import Panel, label

NO_OPENGL = (
    "The 3-D view needs OpenGL 2.1, which this display does not offer. Everything else works without it."
)
_MOST_SAMPLES = 96  # along a side
_HEIGHT = 0.45  # of the whole range of values, against a longest side of 1


class ReliefPanel(Panel):
    """OpenGL is loaded only when the panel is first shown."""

    needs = "trace"
    scrolls = False

    def __init__(self, session: Session, display: Display) -> None:
        super().__init__(session, display)
        self.caption = label(role="hint", wrap=True)
        self.caption.setAlignment(Align.AlignCenter)
        self.caption.setMargin(6)
        self.plot = None
        self._tried = False
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.addWidget(self.caption)

    def refresh(self) -> None:
        if not self._tried:
            self._tried = True
            self._create_view()
        surface = self.display.surface
        if self.plot is not None and surface:
            self.caption.setText(f"{surface.title}\nDrag to turn it; the wheel zooms.")
            self.plot.setData(**self._landscape(surface))

    def _create_view(self) -> None:
        self.caption.setText(NO_OPENGL)
        context = QOpenGLContext()
        if not context.create() or context.format().version() < (2, 1):
            return
        try:
            from pyqtgraph import opengl
        except (ImportError, AttributeError):  # PyOpenGL's ways to say that it found no library
            return
        QCoreApplication.setAttribute(Qt.ApplicationAttribute.AA_DontCreateNativeWidgetSiblings)
        view = opengl.GLViewWidget()
        # A window of its own keeps the rest of the interface off OpenGL, which would recreate it.
        view.setAttribute(Qt.WidgetAttribute.WA_DontCreateNativeAncestors)
        view.setAttribute(Qt.WidgetAttribute.WA_NativeWindow)
        view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        view.setBackgroundColor(STAGE)
        view.setCameraPosition(distance=1.25, elevation=38, azimuth=-70)
        self.plot = opengl.GLSurfacePlotItem(computeNormals=False)
        view.addItem(self.plot)
        self._layout.insertWidget(0, view, 1)
        self.caption.clear()

    def _landscape(self, surface: Surface) -> dict[str, np.ndarray]:
        options, (low, high) = self.display.options, surface.value_range
        values = surface.values[::-1, :: -1 if options.mirrored else 1]
        longest = max(values.shape)
        step = -(-longest // _MOST_SAMPLES)
        values = cv2.dilate(values, np.ones((step, step), np.uint8), anchor=(0, 0))[::step, ::step]
        rows, columns = (max(side * _MOST_SAMPLES // max(values.shape), 2) for side in values.shape)
        values = np.ascontiguousarray(cv2.resize(values, (columns, rows), interpolation=cv2.INTER_CUBIC).T)
        heights = ((values - low) / (high - low) - 0.5) * _HEIGHT
        light = (0.85 + np.gradient(heights, axis=0) * 12).clip(0.45, 1.1)
        colours = np.ones((columns, rows, 4), np.float32)
        colours[..., :3] = (
            colourise(values, (low, high), options.colour_map)[..., ::-1] * light[..., None] / 255
        )
        x, y = (np.linspace(-0.5, 0.5, side) * side / _MOST_SAMPLES for side in (columns, rows))
        return {"x": x, "y": y, "z": heights, "colors": colours.reshape(-1, 4)}
