"""The one table of actions and keys. The menu bar, the toolbars and the list of keys are made from it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from corrfd.settings import Settings
from corrfd.sources import Demo
from corrfd_app.commands.figures import FigureCommands
from corrfd_app.commands.learning import LearnCommands
from corrfd_app.commands.mending import CompareCommands, MendCommands
from corrfd_app.commands.opening import OpenCommands
from corrfd_app.commands.saving import SaveCommands
from corrfd_app.commands.staging import StageCommands
from corrfd_app.commands.viewing import ViewCommands
from corrfd_app.commands.workbench import WorkbenchCommands
from corrfd_app.docks import Docks
from corrfd_app.look.theme import THEMES
from corrfd_app.models.display import Display
from corrfd_app.models.mending import Mending
from corrfd_app.models.model_choice import ignored_settings
from corrfd_app.models.review import Review
from corrfd_app.models.session import Session
from corrfd_app.models.transport import Transport
from corrfd_app.widgets.actions import Action, ActionSet, Condition, Menu
from corrfd_app.widgets.panel import Panel
from corrfd_app.widgets.video import VideoView

_ZOOM_STEP = 1.5
CONTEXT_MENU = (
    "name",
    "delete",
    "split",
    "merge",
    "swap",
    "carry_forward",
    "carry_back",
    "ignore",
    "undo",
    "redo",
)
"""The names of the actions that a right click offers, on the video, the timeline or the list of tracks."""


def _only_if(enabled: Condition, *actions: Action) -> list[Action]:
    return [replace(action, enabled=enabled) for action in actions]


def _shows_seekable_source(session: Session) -> bool:
    return session.result is not None and not session.is_live


# fmt: off
def file_menu(
    session: Session, opening: OpenCommands, saving: SaveCommands, figures: FigureCommands, quit: Callable
) -> Menu:
    """Opening sources and saving results."""
    return [
        Action("open", "Open a file…", opening.choose_file, ("Ctrl+O",), "open", "Open"),
        Action("folder", "Open a folder of frames…", opening.choose_folder, ("Ctrl+Shift+O",)),
        Action("url", "Open a URL…", opening.choose_url, ("Ctrl+U",)),
        opening.camera_menu,
        Action("demo", "Play the demo", partial(opening.open, Demo.NAME), ("Ctrl+D",), "demo", "Demo"),
        opening.recent_menu,
        None,
        Action("save", "Save the analysis…", saving.save_analysis, ("Ctrl+S",),
               enabled=lambda: _shows_seekable_source(session)),
        Action("export", "Export tracks or video…", saving.export, ("Ctrl+E",), "export", "Export",
               enabled=lambda: session.result and session.status.analysis),
        *_only_if(
            lambda: session.can_edit,
            Action("table", "Export a table of the tracks…", saving.export_table),
            Action("crops", "Export a picture of each track…", saving.export_crops),
        ),
        *_only_if(
            lambda: session.result,
            Action("snapshot", "Save a snapshot…", saving.save_snapshot, ("S",), "snapshot", "Snapshot"),
            Action("surface", "Save a figure…", figures.save_from_frame, ("Shift+S",)),
        ),
        Action("record", "Record the camera…", saving.toggle_recording, ("Ctrl+R",), "record", "Record",
               enabled=lambda: session.result and session.is_live and not session.state.needs_reopening,
               checked=lambda: session.intent.recorder),
        None,
        Action("quit", "Quit", quit, ("Ctrl+Q",)),
    ]


def playback_menu(session: Session, transport: Transport, view: ViewCommands) -> Menu:
    """Moving through the source."""
    return [
        *_only_if(
            lambda: session.result,
            Action("play", "Play or pause", transport.toggle, ("Space",),
                   lambda: "pause" if session.state.playing else "play"),
            Action("back", "Previous frame", partial(transport.step, -1), ("Left", ","), "back"),
            Action("forward", "Next frame", partial(transport.step, 1), ("Right", "."), "forward"),
            Action("rewind", "A second back", partial(transport.step_seconds, -1), ("Shift+Left",)),
            Action("skip", "A second on", partial(transport.step_seconds, 1), ("Shift+Right",)),
            Action("first", "First frame", partial(transport.go_to, 0), ("Home",), "first"),
            Action("last", "Last frame", lambda: transport.go_to(session.status.span.last), ("End",), "last"),
            Action("previous", "Previous event", partial(transport.go_to_event, -1), ("P",), "previous"),
            Action("next", "Next event", partial(transport.go_to_event, 1), ("N",), "next"),
            Action("go_to", "Go to a frame or a time…", view.ask_for_frame, ("G",), toolbar_text="Go to…"),
        ),
        None,
        *_only_if(
            lambda: _shows_seekable_source(session),
            Action("slower", "Slower", partial(transport.change_speed, -1), ("[",)),
            Action("faster", "Faster", partial(transport.change_speed, 1), ("]",)),
            Action("loop", "Loop", transport.toggle_loop, ("L",), "loop",
                   checked=lambda: session.intent.loop),
            Action("loop_from", "Loop from here", transport.loop_from_here, ("I",)),
            Action("loop_to", "Loop to here", transport.loop_to_here, ("O",)),
        ),
    ]


def edit_menu(
    session: Session, display: Display, mending: Mending, review: Review, mend: MendCommands,
    compare: CompareCommands,
) -> Menu:
    """Mending the tracks, and finding what to mend."""
    editor = session.editor

    def delete() -> None:
        session.remove_boxes() if session.is_live else mending.delete()

    def has_selection() -> bool:
        return session.can_edit and display.selected_track is not None

    return [
        Action("undo", "Undo", editor.undo, ("Ctrl+Z",), enabled=lambda: editor.document.edits),
        Action("redo", "Redo", editor.redo, ("Ctrl+Shift+Z", "Ctrl+Y"),
               enabled=lambda: editor.document.undone),
        None,
        *_only_if(
            lambda: session.can_edit,
            Action("previous_track", "Select the previous track", partial(mending.show_next, -1), ("PgUp",)),
            Action("next_track", "Select the next track", partial(mending.show_next, 1), ("PgDown",)),
        ),
        Action("delete", "Delete", delete, ("Delete", "Backspace"),
               enabled=lambda: session.intent.plan.seeds if session.is_live else has_selection()),
        *_only_if(
            has_selection,
            Action("name", "Name…", mend.rename, ("F2",)),
            Action("split", "Split here", mending.split, ("X",)),
            Action("merge", "Merge with another track…", mend.merge, ("J",)),
            Action("swap", "Swap with another from here on…", mend.swap, ("W",)),
            Action("carry_forward", "Carry this box forward", partial(mending.carry, 1), ("Ctrl+Right",)),
            Action("carry_back", "Carry this box backward", partial(mending.carry, -1), ("Ctrl+Left",)),
        ),
        Action("ignore", "Ignore an area",
               lambda: display.select(drawing_ignored=not display.selection.drawing_ignored), ("A",),
               enabled=lambda: session.can_edit, checked=lambda: display.selection.drawing_ignored),
        None,
        *_only_if(
            lambda: session.can_edit,
            Action("refine", "Refine all tracks", mend.refine, ("E",)),
            Action("next_doubt", "Next doubtful place", partial(review.step, 1), ("Q",)),
            Action("previous_doubt", "Previous doubtful place", partial(review.step, -1), ("Shift+Q",)),
        ),
        Action("fix", "Fix this doubtful place", review.fix, ("Y",), enabled=lambda: review.shown),
        None,
        Action("compare", "Compare with other tracks…", compare.toggle, enabled=lambda: session.can_edit,
               checked=lambda: display.selection.compared is not None),
        *_only_if(
            lambda: display.selection.compared is not None,
            Action("next_difference", "Next difference", partial(compare.step, 1), ("B",)),
            Action("previous_difference", "Previous difference", partial(compare.step, -1), ("Shift+B",)),
        ),
    ]


def track_menu(session: Session, display: Display, learning: LearnCommands) -> Menu:
    """Changing what is detected and tracked."""

    def toggle_region() -> None:
        if session.settings.region:
            session.configure(region=None)
        else:
            display.select(drawing_region=not display.selection.drawing_region)

    return [
        Action("verify", "Verifier", lambda: session.configure(verify=not session.settings.verify), ("V",),
               enabled=lambda: "verify" not in ignored_settings(session.status.model),
               checked=lambda: session.settings.verify),
        Action("region", "Search only a region", toggle_region, ("R",), "region", "Region",
               checked=lambda: session.settings.region or display.selection.drawing_region),
        Action("defaults", "Default settings", partial(session.configure, **vars(Settings()))),
        None,
        Action("analyse", "Cancel or resume the analysis", session.toggle_analysis,
               enabled=lambda: _shows_seekable_source(session)),
        None,
        Action("train", "Train for this camera…", learning.train, enabled=lambda: session.result),
    ]


def view_menu(session: Session, display: Display, video: VideoView, view: ViewCommands) -> Menu:
    """Changing how the video is shown."""

    def switch(option: str, text: str, key: str, icon: str = "", toolbar_text: str = "") -> Action:
        def is_on() -> bool:
            return getattr(display.options, option)

        return Action(option, text, lambda: display.set_options(**{option: not is_on()}), (key,), icon,
                      toolbar_text, checked=is_on)

    def theme(name: str) -> Action:
        return Action(name, f"{name.capitalize()} theme", partial(display.set_options, theme=name),
                      checked=lambda: display.options.theme == name)

    return [
        switch("heat", "Surface over the video", "H", "surface", "Surface"),
        switch("peaks", "Mark every peak", "K"),
        switch("mirrored", "Mirror", "M", "mirror", "Mirror"),
        None,
        *_only_if(
            lambda: session.result,
            Action("zoom_in", "Zoom in", partial(video.zoom, _ZOOM_STEP), ("+", "=")),
            Action("zoom_out", "Zoom out", partial(video.zoom, 1 / _ZOOM_STEP), ("-",)),
            Action("fit", "Fit the frame", video.fit, ("0",)),
        ),
        Action("full_screen", "Full screen", view.toggle_full_screen, ("F", "F11"), "full-screen",
               checked=lambda: video.window().isFullScreen()),
        Action("dismiss", "Dismiss, or leave full screen", view.dismiss, ("Esc",)),
        None,
        *map(theme, THEMES),
    ]


def show_menu(
    session: Session, stage: StageCommands, workbench: WorkbenchCommands, actions: Callable[[], ActionSet]
) -> Menu:
    """The stage and the workbench. Each shares some of the window's `actions`."""
    return [
        Action("stage", "Stage", lambda: stage.toggle(actions()), ("F5",), "stage",
               checked=lambda: stage.is_open),
        Action("workbench", "Workbench", lambda: workbench.open(actions()), ("D",), "workbench",
               enabled=lambda: session.result),
    ]
# fmt: on


def panels_menu(docks: Docks) -> Menu:
    """Showing and hiding the panels."""

    def toggle(panel: Panel, text: str, key: str) -> Action:
        return Action(text, text, partial(docks.toggle, panel), (key,), checked=lambda: panel.on_screen)

    return [
        toggle(docks.trackers, "Trackers", "1"),
        toggle(docks.bank, "Bank", "2"),
        toggle(docks.relief, "3-D surface", "3"),
        toggle(docks.filters, "Filters", "4"),
        toggle(docks.why, "Why (not) here?", "5"),
        toggle(docks.tracks, "Tracks", "6"),
        toggle(docks.doubts, "Doubts", "7"),
        toggle(docks.controls, "Controls", "C"),
        toggle(docks.timeline, "Timeline", "T"),
        None,
        Action("layout", "Reset the layout", docks.reset),
    ]


def help_menu(view: ViewCommands, menus: dict[str, Menu]) -> Menu:
    """Help. The list of keys shows the keys that `menus` has when the list is opened."""
    return [
        Action("keys", "Keys and mouse", partial(view.show_keys, menus), ("?", "F1"), "keys", "Keys"),
        Action("about", "About corrfd", view.show_about),
    ]
