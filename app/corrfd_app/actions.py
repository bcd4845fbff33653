"""The one table of actions and shortcuts. The menus, the toolbars and the list of keys are made from it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

from corrfd.errors import CorrfdError
from corrfd_app.look.icons import line_icon
from corrfd_app.look.theme import THEMES

if TYPE_CHECKING:
    from corrfd_app.window import Window

    Test = Callable[[Window], object]


@dataclass(frozen=True)
class Action:
    name: str
    text: str
    run: Callable[[Window], object]
    keys: tuple[str, ...] = ()
    icon: str = ""
    short: str = ""
    """Its text in a toolbar."""
    enabled: Test = lambda w: True
    checked: Test | None = None


def _showing(w: Window) -> bool:
    return w.session.moment is not None


def _recorded(w: Window) -> bool:
    return _showing(w) and not w.session.live


def _reviewing(w: Window) -> bool:
    return _showing(w) and w.session.desk.analysis is not None


def _recordable(w: Window) -> bool:
    return _showing(w) and w.session.live and not w.session.desk.ended


def _seeds(w: Window) -> bool:
    return bool(w.session.wish.plan.seeds)


def _switch(name: str, text: str, option: str, key: str, icon: str = "", short: str = "") -> Action:
    def on(w: Window) -> bool:
        return getattr(w.display.options, option)

    return Action(name, text, lambda w: w.display.set(**{option: not on(w)}), (key,), icon, short, checked=on)


def _panel(name: str, text: str, key: str) -> Action:
    return Action(
        name,
        text,
        lambda w: w.docks.toggle(getattr(w.docks, name)),
        (key,),
        checked=lambda w: getattr(w.docks, name).on_screen,
    )


def _theme(name: str) -> Action:
    def on(w: Window) -> bool:
        return w.display.options.theme == name

    return Action(name, f"{name.capitalize()} theme", lambda w: w.display.set(theme=name), checked=on)


def _when(enabled: Test, *actions: Action) -> list[Action]:
    return [replace(action, enabled=enabled) for action in actions]


# None is a separator, and a string names a submenu that the window fills.
# fmt: off
MENUS: dict[str, list[Action | str | None]] = {
    "&File": [
        Action("open", "Open a file…", lambda w: w.opening.choose_file(), ("Ctrl+O",), "open", "Open"),
        Action("folder", "Open a folder of frames…", lambda w: w.opening.choose_folder(), ("Ctrl+Shift+O",)),
        Action("url", "Open a URL…", lambda w: w.opening.choose_url(), ("Ctrl+U",)),
        "cameras",
        Action("demo", "Play the demo", lambda w: w.opening.open("demo"), ("Ctrl+D",), "demo", "Demo"),
        "recent",
        None,
        Action("save", "Save the analysis…", lambda w: w.saving.save_analysis(), ("Ctrl+S",),
               enabled=_recorded),
        Action("export", "Export tracks or video…", lambda w: w.saving.export(), ("Ctrl+E",), "export",
               "Export", _reviewing),
        Action("snapshot", "Save a snapshot…", lambda w: w.saving.snapshot(), ("S",), "snapshot", "Snapshot",
               _showing),
        Action("surface", "Save a surface…", lambda w: w.saving.surface(), ("Shift+S",), enabled=_showing),
        Action("record", "Record the camera…", lambda w: w.saving.toggle_recording(), ("Ctrl+R",), "record",
               "Record", _recordable, lambda w: w.recording.recorder),
        None,
        Action("quit", "Quit", lambda w: w.close(), ("Ctrl+Q",)),
    ],
    "&Playback": [
        *_when(
            _showing,
            Action("play", "Play or pause", lambda w: w.transport.toggle(), ("Space",), "play"),
            Action("back", "Previous frame", lambda w: w.transport.step(-1), ("Left", ","), "back"),
            Action("forward", "Next frame", lambda w: w.transport.step(1), ("Right", "."), "forward"),
            Action("rewind", "A second back", lambda w: w.transport.step_seconds(-1), ("Shift+Left",)),
            Action("skip", "A second on", lambda w: w.transport.step_seconds(1), ("Shift+Right",)),
            Action("first", "First frame", lambda w: w.transport.go_to(0), ("Home",), "first"),
            Action("last", "Last frame", lambda w: w.transport.go_to_end(), ("End",), "last"),
            Action("previous", "Previous event", lambda w: w.transport.go_to_event(-1), ("P",), "previous"),
            Action("next", "Next event", lambda w: w.transport.go_to_event(1), ("N",), "next"),
            Action("go_to", "Go to a frame or a time…", lambda w: w.ask_place(), ("G",), short="Go to…"),
        ),
        None,
        *_when(
            _recorded,
            Action("slower", "Slower", lambda w: w.transport.change_speed(-1), ("[",)),
            Action("faster", "Faster", lambda w: w.transport.change_speed(1), ("]",)),
            Action("loop", "Loop", lambda w: w.transport.toggle_loop(), ("L",), "loop",
                   checked=lambda w: w.session.wish.loop),
            Action("loop_from", "Loop from here", lambda w: w.transport.loop_from_here(), ("I",)),
            Action("loop_to", "Loop to here", lambda w: w.transport.loop_to_here(), ("O",)),
        ),
    ],
    "&Track": [
        Action("verify", "Verifier", lambda w: w.session.configure(verify=not w.session.settings.verify),
               ("V",), checked=lambda w: w.session.settings.verify),
        Action("region", "Search only a region", lambda w: w.toggle_region(), ("R",), "region", "Region",
               checked=lambda w: w.session.settings.region or w.display.focus.drawing_region),
        Action("defaults", "Default settings", lambda w: w.session.reset_settings()),
        None,
        Action("undo", "Undo the last drawn box", lambda w: w.session.undo_box(), ("Ctrl+Z",),
               enabled=lambda w: _recorded(w) and _seeds(w)),
        Action("forget", "Remove all drawn boxes", lambda w: w.forget_boxes(), ("Delete",), enabled=_seeds),
        None,
        Action("analyse", "Cancel or resume the analysis", lambda w: w.session.toggle_analysis(),
               enabled=_recorded),
        None,
        Action("designs", "Compare filter designs…",
               lambda w: w.learning.compare_designs(w.display.options.colour_map), ("D",), enabled=_showing),
        Action("train", "Train for this camera…", lambda w: w.learning.train(), enabled=_showing),
    ],
    "&View": [
        _switch("heat", "Surface over the video", "heat", "H", "surface", "Surface"),
        _switch("peaks", "Mark every peak", "peaks", "K"),
        _switch("mirror", "Mirror", "mirrored", "M", "mirror", "Mirror"),
        None,
        Action("zoom_in", "Zoom in", lambda w: w.video.zoom(1.5), ("+", "="), enabled=_showing),
        Action("zoom_out", "Zoom out", lambda w: w.video.zoom(1 / 1.5), ("-",), enabled=_showing),
        Action("fit", "Fit the frame", lambda w: w.video.fit(), ("0",), enabled=_showing),
        Action("full_screen", "Full screen", lambda w: w.toggle_full_screen(), ("F", "F11"), "full-screen",
               checked=lambda w: w.isFullScreen()),
        Action("dismiss", "Dismiss, or leave full screen", lambda w: w.dismiss(), ("Esc",)),
        None,
        *map(_theme, THEMES),
    ],
    "Pa&nels": [
        _panel("trackers", "Trackers", "1"),
        _panel("bank", "Bank", "2"),
        _panel("relief", "3-D surface", "3"),
        _panel("filters", "Filters", "4"),
        _panel("why", "Why (not) here?", "5"),
        _panel("controls", "Controls", "C"),
        _panel("timeline", "Timeline", "T"),
        None,
        Action("layout", "Reset the layout", lambda w: w.docks.reset()),
    ],
    "&Help": [
        Action("keys", "Keys and mouse", lambda w: w.show_keys(), ("?", "F1"), "keys", "Keys"),
        Action("about", "About corrfd", lambda w: w.show_about()),
    ],
}
# fmt: on
ACTIONS = [entry for entries in MENUS.values() for entry in entries if isinstance(entry, Action)]

GESTURES = {
    "Click": "Ask why there is a face here, or why not",
    "Drag": "Track any object from this frame on",
    "Shift+drag": "Search only this region",
    "Wheel": "Zoom",
    "Right drag": "Pan",
}


def key_text(action: Action) -> str:
    return "  or  ".join(
        QKeySequence(key).toString(QKeySequence.SequenceFormat.NativeText) for key in action.keys
    )


class Actions(dict[str, QAction]):
    """The table as Qt's actions, by name. They belong to the window, so keys work without the menu bar."""

    def __init__(self, window: Window) -> None:
        super().__init__()
        self._window = window
        for entry in ACTIONS:
            action = self[entry.name] = QAction(entry.text, window, checkable=entry.checked is not None)
            action.setShortcuts([QKeySequence(key) for key in entry.keys])
            action.setIconText(entry.short or entry.text)
            action.setIconVisibleInMenu(False)
            action.setToolTip(entry.text.rstrip("…") + (f" ({key_text(entry)})" if entry.keys else ""))
            action.triggered.connect(partial(self._run, entry))
            window.addAction(action)

    def fill_menus(self, submenus: dict[str, QMenu]) -> None:
        for title, entries in MENUS.items():
            menu = self._window.menuBar().addMenu(title)
            for entry in entries:
                if entry is None:
                    menu.addSeparator()
                elif isinstance(entry, str):
                    menu.addMenu(submenus[entry])
                else:
                    menu.addAction(self[entry.name])

    def refresh(self) -> None:
        window = self._window
        for entry in ACTIONS:
            action = self[entry.name]
            action.setEnabled(bool(entry.enabled(window)))
            if entry.checked:
                action.setChecked(bool(entry.checked(window)))
            if icon := "pause" if entry.name == "play" and window.session.wish.playing else entry.icon:
                wanted = line_icon(icon, THEMES[window.display.options.theme])
                if action.icon().cacheKey() != wanted.cacheKey():
                    action.setIcon(wanted)

    def _run(self, entry: Action, checked: bool = False) -> None:
        try:
            entry.run(self._window)
        except CorrfdError as error:
            self._window.session.complain(error)
        self.refresh()
