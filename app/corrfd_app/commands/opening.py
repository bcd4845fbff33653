"""Choosing what to open: files, folders, URLs, cameras, recent sources and saved analyses."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from corrfd.analysis.saved import SUFFIX, load_analysis
from corrfd.detection import model
from corrfd.errors import CorrfdError
from corrfd.sources import Demo, is_url, list_cameras
from corrfd.sources.urls import HIDDEN
from corrfd_app.dialogs import questions
from corrfd_app.models.preferences import Preferences
from corrfd_app.models.session import Request, Session

RESOLUTIONS = (None, (640, 480), (1280, 720), (1920, 1080))


class Opening:
    """`may_leave` is asked before anything replaces the source that is open."""

    def __init__(
        self, window: QWidget, session: Session, preferences: Preferences, may_leave: Callable[[], bool]
    ) -> None:
        self._window = window
        self._session = session
        self._preferences = preferences
        self._may_leave = may_leave
        self._resolution: tuple[int, int] | None = None
        self.cameras = QMenu("Camera", window)
        self.cameras.aboutToShow.connect(self._list_cameras)
        self.recent = QMenu("Recent", window)
        self.recent.aboutToShow.connect(self._list_recent)
        session.opened.connect(self._remember)
        session.saved.connect(preferences.add_recent)

    def start(self, spec: str | None, size: tuple[int, int] | None = None) -> None:
        """Open what the command line named, or else the first camera, or else the demo."""
        self._resolution = size
        if spec is not None:
            self.open(spec)
        elif cameras := list_cameras():
            self._session.open(Request(str(cameras[0].index), size, or_demo=True))
        else:
            self._session.open(Request(Demo.NAME))
            self._session.say(
                "No camera was found, so this is the demo: a synthetic scene made from portraits."
            )

    def open(self, spec: str) -> None:
        try:
            is_analysis = spec.lower().endswith(SUFFIX) and not is_url(spec)
            request = self._saved_request(spec) if is_analysis else Request(spec, self._resolution)
        except CorrfdError as error:
            return self._session.complain(error)
        if request and self._may_leave():
            self._session.open(request)

    def choose_file(self) -> None:
        kinds = f"Videos, images and analyses (*);;Saved analyses (*{SUFFIX})"
        if path := QFileDialog.getOpenFileName(self._window, "Open a file", self._folder(), kinds)[0]:
            self.open(path)

    def choose_folder(self) -> None:
        if path := QFileDialog.getExistingDirectory(self._window, "Open a folder of frames", self._folder()):
            self.open(path)

    def choose_url(self, text: str = "") -> None:
        if url := self._ask_url(
            "The address of a stream or a video, such as rtsp://camera.local/stream", text
        ):
            self.open(url)

    def choose_model(self) -> None:
        kinds = f"corrfd models (*{model.SUFFIX})"
        if path := QFileDialog.getOpenFileName(self._window, "Open a model", self._folder(), kinds)[0]:
            self._session.configure(model=path)

    def _ask_url(self, prompt: str, text: str) -> str | None:
        if HIDDEN in text:
            prompt += f"\nPasswords are not kept: type it in place of {HIDDEN}."
        return questions.ask_text(self._window, "Open a URL", prompt, text)

    def _saved_request(self, path: str) -> Request | None:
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
        return Request(spec, saved=saved, file=path) if spec else None

    def _folder(self) -> str:
        files = (entry for entry in self._preferences.recent() if not is_url(entry))
        return os.path.dirname(next(files, ""))

    def _remember(self) -> None:
        request = self._session.request
        if request and (request.file or not (request.camera or request.spec == Demo.NAME)):
            self._preferences.add_recent(request.file or request.spec)

    def _list_recent(self) -> None:
        self.recent.clear()
        entries = self._preferences.recent()
        for entry in entries:
            needs_password = is_url(entry) and HIDDEN in entry
            action = self.recent.addAction(entry.replace("&", "&&"))
            action.triggered.connect(partial(self.choose_url if needs_password else self.open, entry))
        self.recent.addSeparator()
        self.recent.addAction("Clear the list", self._preferences.clear_recent).setEnabled(bool(entries))

    def _list_cameras(self) -> None:
        self.cameras.clear()
        request, cameras = self._session.request, list_cameras()
        for index, name in cameras:
            action = self.cameras.addAction(name.replace("&", "&&"), partial(self.open, str(index)))
            action.setCheckable(True)
            action.setChecked(request is not None and request.spec == str(index))
        if not cameras:
            self.cameras.addAction("No camera was found").setEnabled(False)
        self.cameras.addSeparator()
        for size in RESOLUTIONS:
            text = "{}×{}".format(*size) if size else "The camera's own resolution"
            action = self.cameras.addAction(text, partial(self._set_resolution, size))
            action.setCheckable(True)
            action.setChecked(size == self._resolution)

    def _set_resolution(self, size: tuple[int, int] | None) -> None:
        self._resolution, request = size, self._session.request
        if request and request.camera:
            self._session.open(replace(request, size=size, or_demo=False))
