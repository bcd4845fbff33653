"""What each model is good for, which settings it ignores, and changing it without stopping the picture."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from corrfd.detection.detector import Detector
from corrfd.detection.model import Model
from corrfd.settings import Settings
from corrfd_app.models.session import Session
from corrfd_app.models.worker import Worker

_GOOD_FOR = {
    "cascade": "Faces in any pose and light.",
    "teli": "Teli's bank of 2013 reports its one best peak. It suits one large face on a plain background.",
    "popovici": "Popovici's boosted cascade suits upright, nearly frontal faces.",
    "object": "One filter from the workbench. It finds what it was shown, at any size.",
}


def good_for(model: Model) -> str:
    """What a model is good for, in a line."""
    return _GOOD_FOR[model.kind]


def ignored_settings(model: Model | None) -> set[str]:
    """The fields of `Settings` that change nothing for a model."""
    if model and model.kind == "object":
        return {"min_face", "verify"}
    return {"verify"} if getattr(model, "stages", True) == () else set()


def warmed_up(settings: Settings, image: np.ndarray | None) -> Detector:
    """The detector of some settings, after a first search, which may compile kernels for many seconds."""
    detector = Detector.from_settings(settings)
    if image is not None:
        len(detector.trace(image).peaks)
    return detector


class ModelChooser(QObject):
    """Warms a new model up in the background before the session gets it. The old one goes on meanwhile."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.pending: str | None = None
        """The model that is being prepared."""
        self._session = session
        self._worker = Worker(self._use, self._fail)

    def choose(self, model: str) -> None:
        """Use a shipped model or a model file, as soon as it is ready."""
        settings, result = replace(self._session.settings, model=model), self._session.result

        self.pending = model
        self._worker.cancel()
        self._worker.submit(partial(warmed_up, settings, result.frame.image if result else None))
        self.changed.emit()

    def close(self) -> None:
        """Wait for the work to end, and drop its result."""
        self._worker.close()

    def _use(self, detector: Detector) -> None:
        model, self.pending = self.pending, None
        self._session.configure(model=model, loaded=detector.model)
        self.changed.emit()

    def _fail(self, error: Exception) -> None:
        self.pending = None
        self._session.report_error(error)
        self.changed.emit()
