"""How the session's frame is shown: the display options, and what the user has selected in it."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from PySide6.QtCore import QObject, Signal

from corrfd.detection.results import Point
from corrfd.export import COLOUR_MAPS
from corrfd.mending.track_set import TrackSet, Trajectory
from corrfd_app.models.session import Session
from corrfd_app.models.surfaces import ChosenSurface, choose_surface

FrameDetail = Literal["trace", "views"]
"""A part of a `FrameResult` that is computed during playback only if something shows it."""


@dataclass(frozen=True)
class DisplayOptions:
    """The choices that are remembered between runs, under the names of these fields."""

    heat: bool = True
    """True if the chosen surface is laid over the video as a heat map."""
    opacity: float = 0.75
    colour_map: str = next(iter(COLOUR_MAPS))
    peaks: bool = False
    """True if every peak of the bank is marked."""
    mirrored: bool = False
    mirror_live: bool = False
    """True if the last live source was left mirrored, so that the next opens so. A file never does."""
    theme: str = "dark"


@dataclass(frozen=True)
class Selection:
    """What the user has picked out. It is cleared when another source opens."""

    filter: int | None = None
    """The filter whose surface is shown. None shows the best of all filters."""
    level: int | None = None
    """The pyramid level whose surface is shown. None shows the best of all levels."""
    probe: Point | None = None
    """The point of the frame that the Why panel explains."""
    drawing_region: bool = False
    """True if the next drag sets the search region."""
    drawing_ignored: bool = False
    """True if the next drag marks an area to ignore."""
    track: int | None = None
    """The identity of the selected track. An edit may have removed it since."""
    second: int | None = None
    """The identity of the track to merge or swap it with."""
    compared: TrackSet | None = None
    """A second set of tracks, which is shown beside the analysis's."""
    note: str = ""
    """What is wrong at the place that the window has gone to. It is shown on the video."""


class Display(QObject):
    """Holds the options and the selection, and asks the session for only the details that are on screen."""

    changed = Signal()
    enlarge_requested = Signal(object)
    """Carries the `PlotSource` of a picture that the user wants to see large."""
    relief_requested = Signal(object)
    """The same, for a surface that is wanted in relief."""

    def __init__(self, session: Session, options: DisplayOptions) -> None:
        super().__init__()
        self.options = options
        self.selection = Selection()
        self._session = session
        self._panel_needs: dict[str, FrameDetail | None] = {}
        self._surface: ChosenSurface | None = None
        self._surface_inputs: tuple[object, Selection] = None, self.selection
        session.opened.connect(self._reset)
        session.editor.joined.connect(self._keep_selected)
        self._announce()

    @property
    def surface(self) -> ChosenSurface | None:
        """The selected surface of the frame that is showing. It is computed once for all widgets."""
        result, selection = self._session.result, self.selection
        if self._surface_inputs[0] is not result or self._surface_inputs[1] != selection:
            trace = result.trace if result else None
            self._surface = choose_surface(trace, selection.filter, selection.level)
            self._surface_inputs = result, selection
        return self._surface

    @property
    def heat_map(self) -> ChosenSurface | None:
        """The selected surface, if it is laid over the video."""
        return self.surface if self.options.heat else None

    @property
    def selected_track(self) -> Trajectory | None:
        """The selected track, if it exists."""
        return self._session.editor.tracks.get(self.selection.track or 0)

    def pick_track(self, id: int | None, *, second: bool = False) -> None:
        """Select a track, or none. With `second`, add it to the one that is selected."""
        if second and self.selected_track and id != self.selection.track:
            self.select(second=id)
        else:
            self.select(track=id, second=None, note="")

    def set_options(self, **changes: Any) -> None:
        """Change fields of the `DisplayOptions`."""
        if "mirrored" in changes and self._session.is_live:
            changes["mirror_live"] = changes["mirrored"]
        self.options = replace(self.options, **changes)
        self._announce()

    def select(self, **changes: Any) -> None:
        """Change fields of the `Selection`."""
        self.selection = replace(self.selection, **changes)
        self._announce()

    def set_panel_need(self, panel: str, need: FrameDetail | None) -> None:
        """Note which detail a panel needs of each frame. A hidden panel needs None."""
        self._panel_needs[panel] = need
        self._announce()

    def _keep_selected(self, old_id: int, new_id: int) -> None:
        if self.selection.track == old_id:
            self.select(track=new_id)

    def _reset(self) -> None:
        self.selection = Selection()
        self.set_options(mirrored=self.options.mirror_live and self._session.is_live)

    def _announce(self) -> None:
        needs = self._panel_needs.values()
        overlaid = self.options.heat or self.options.peaks or self.selection.probe is not None
        self._session.set_intent(needs_trace=overlaid or "trace" in needs, needs_views="views" in needs)
        self.changed.emit()
