"""Commands that open things: files, folders, URLs, cameras, recent sources and saved analyses."""

import os
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from corrfd.detection import model
from corrfd.errors import CorrfdError
from corrfd.mending.saved import SUFFIX, SavedAnalysis, is_saved_analysis, load_analysis
from corrfd.settings import Settings
from corrfd.sources import IMAGE_SUFFIXES, Demo, is_url
from corrfd.sources.camera import CameraSource, list_cameras
from corrfd.sources.urls import HIDDEN
from corrfd_app.dialogs import questions
from corrfd_app.dialogs.questions import Button
from corrfd_app.models.open_request import AnyCameraRequest, OpenRequest, ReconnectRequest
from corrfd_app.models.preferences import Preferences
from corrfd_app.models.recovery import Recovery
from corrfd_app.models.session import Session

RESOLUTIONS = (None, (640, 480), (1280, 720), (1920, 1080))


class OpenCommands:
    """Asks what to open, and opens it. A source is replaced only if `may_leave()` agrees."""

    def __init__(
        self,
        window: QWidget,
        session: Session,
        preferences: Preferences,
        recovery: Recovery,
        may_leave: Callable[[], bool],
    ) -> None:
        self._window = window
        self._session = session
        self._preferences = preferences
        self._recovery = recovery
        self._may_leave = may_leave
        self._resolution: tuple[int, int] | None = None
        self.camera_menu = QMenu("Camera", window)
        self.camera_menu.aboutToShow.connect(self._fill_camera_menu)
        self.recent_menu = QMenu("Recent", window)
        self.recent_menu.aboutToShow.connect(self._fill_recent_menu)
        session.opened.connect(self._remember_source)

    def start(self, spec: str | None, size: tuple[int, int] | None = None) -> None:
        """Offer any unsaved work. Otherwise open what the command line named, or a camera, or the demo.

        `size` is the width and height to ask of this camera, and of those that are chosen later.
        """
        self._resolution = size
        if request := self._offer_unsaved_work():
            self._session.open(request)
        elif spec is None:
            self._session.open(AnyCameraRequest(size=size, preferred_id=self._preferences.camera_id()))
        else:
            self.open(spec)

    def open(self, spec: str) -> None:
        """Open a source, or a saved analysis together with its source."""
        try:
            request = (
                self._saved_request(spec) if is_saved_analysis(spec) else OpenRequest(spec, self._resolution)
            )
        except CorrfdError as error:
            return self._session.report_error(error)
        if request and self._may_leave():
            self._session.open(request)

    def choose_file(self) -> None:
        """Ask for a video, an image or a saved analysis, and open it."""
        images = " ".join(f"*{suffix}" for suffix in IMAGE_SUFFIXES)
        kinds = f"Videos, images and analyses (*);;Images ({images});;Saved analyses (*{SUFFIX})"
        if path := QFileDialog.getOpenFileName(self._window, "Open a file", self._last_folder(), kinds)[0]:
            self.open(path)

    def choose_folder(self) -> None:
        """Ask for a folder of frames, and open it."""
        if path := QFileDialog.getExistingDirectory(self._window, "Open a folder", self._last_folder()):
            self.open(path)

    def choose_url(self, text: str = "") -> None:
        """Ask for a URL, starting from `text`, and open it."""
        prompt = "The address of a stream or a video, such as rtsp://camera.local/stream"
        if url := self._ask_url(prompt, text):
            self.open(url)

    def choose_model(self, use: Callable[[str], None]) -> None:
        """Ask for a model file, and pass its path to `use`."""
        kinds = f"corrfd models (*{model.SUFFIX})"
        if path := QFileDialog.getOpenFileName(self._window, "Open a model", self._last_folder(), kinds)[0]:
            use(path)

    def _ask_url(self, prompt: str, text: str) -> str | None:
        if HIDDEN in text:
            prompt += f"\nPasswords and parameters are not kept: type them in place of {HIDDEN}."
        return questions.ask_text(self._window, "Open a URL", prompt, text)

    def _offer_unsaved_work(self) -> OpenRequest | None:
        """Ask about each analysis that an earlier run left unsaved, until the user wants one opened."""
        for path in self._recovery.orphans():
            try:
                saved, time = load_analysis(path), datetime.fromtimestamp(path.stat().st_mtime)
                text = (
                    f"corrfd ended with unsaved edits to\n\n{saved.source}\n\nThe last is from "
                    f"{time:%Y-%m-%d %H:%M}. Open them now? Ignore keeps them for the next start."
                )
                buttons = Button.Open | Button.Discard | Button.Ignore
                answer = questions.ask(self._window, "Unsaved edits", text, buttons, Button.Open)
                if answer == Button.Discard:
                    self._recovery.remove(path)
                elif answer == Button.Open and (request := self._saved_request(str(path))):
                    return replace(request, saved_path=None, recovered_from=path)
            except CorrfdError as error:
                self._session.report_error(error)
        return None

    def _saved_request(self, path: str) -> OpenRequest | None:
        """Read a saved analysis and find its source, asking the user where needed. None if they cancel."""
        saved = load_analysis(path)
        spec: str | None = saved.source
        if saved.remote:
            names = "\n".join(saved.remote)
            text = f"This analysis names something on the network:\n\n{names}\n\nConnect to it?"
            if not questions.confirm(self._window, "Open an analysis", text):
                return None
        if is_url(saved.source):
            spec = self._ask_url("The video's address", saved.source) if HIDDEN in saved.source else spec
        elif saved.source != Demo.NAME and not os.path.exists(saved.source):
            title = f"Where is {Path(saved.source).name}? It is no longer at {Path(saved.source).parent}"
            spec = QFileDialog.getOpenFileName(self._window, title, str(Path(path).parent))[0]
        return OpenRequest(spec, saved=self._with_usable_model(saved), saved_path=path) if spec else None

    def _with_usable_model(self, saved: SavedAnalysis) -> SavedAnalysis:
        """Saved tracks open even if their model is gone. The default one then gives the surfaces."""
        try:
            if saved.plan.settings.model not in model.SHIPPED:
                model.load_model(saved.plan.settings.model)
        except CorrfdError as error:
            self._session.notify(f"The saved tracks are shown with the default model's surfaces: {error}.")
            settings = replace(saved.plan.settings, model=Settings.model)
            return replace(saved, plan=replace(saved.plan, settings=settings))
        return saved

    def _last_folder(self) -> str:
        files = (entry for entry in self._preferences.recent() if not is_url(entry))
        return os.path.dirname(next(files, ""))

    def _remember_source(self) -> None:
        """Add a file or a URL to the recent list. A camera is remembered only if the user asked for it."""
        request, source = self._session.request, self._session.status.source
        assert request is not None
        assert source is not None
        if isinstance(source, CameraSource):
            if not isinstance(request, AnyCameraRequest | ReconnectRequest):
                self._preferences.store_camera_id(source.camera.id)
        elif request.saved_path or source.files or is_url(request.spec):
            self._preferences.add_recent(request.saved_path or request.spec)

    def _fill_recent_menu(self) -> None:
        self.recent_menu.clear()
        entries = self._preferences.recent()
        for entry in entries:
            needs_password = is_url(entry) and HIDDEN in entry
            action = self.recent_menu.addAction(entry.replace("&", "&&"))
            action.triggered.connect(partial(self.choose_url if needs_password else self.open, entry))
        self.recent_menu.addSeparator()
        self.recent_menu.addAction("Clear the list", self._preferences.clear_recent).setEnabled(bool(entries))

    def _fill_camera_menu(self) -> None:
        self.camera_menu.clear()
        source, cameras = self._session.status.source, list_cameras()
        for camera in cameras:
            text = camera.name.replace("&", "&&")
            action = self.camera_menu.addAction(text, partial(self.open, str(camera.index)))
            action.setCheckable(True)
            action.setChecked(isinstance(source, CameraSource) and source.camera.id == camera.id)
        if not cameras:
            self.camera_menu.addAction("No camera was found").setEnabled(False)
        self.camera_menu.addSeparator()
        for size in RESOLUTIONS:
            text = "{}×{}".format(*size) if size else "The camera's own resolution"
            action = self.camera_menu.addAction(text, partial(self._set_resolution, size))
            action.setCheckable(True)
            action.setChecked(size == self._resolution)

    def _set_resolution(self, size: tuple[int, int] | None) -> None:
        self._resolution, source = size, self._session.status.source
        if isinstance(source, CameraSource):
            self.open(str(source.camera.index))
