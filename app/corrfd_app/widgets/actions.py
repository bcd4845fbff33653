"""The description of an action, and the Qt actions and menus that are made from such descriptions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from corrfd.errors import CorrfdError
from corrfd_app.look.icons import line_icon
from corrfd_app.look.theme import Theme

Condition = Callable[[], object]


@dataclass(frozen=True)
class Action:
    """Something that the user can do from a menu, from a toolbar or with a key."""

    name: str
    """How toolbars and tests refer to it."""
    text: str
    run: Callable[[], object]
    keys: tuple[str, ...] = ()
    icon: str | Callable[[], str] = ""
    """The name of a line icon, or a function that gives the current one."""
    toolbar_text: str = ""
    enabled: Condition = lambda: True
    checked: Condition | None = None
    """None if the action has no check mark."""

    @property
    def key_text(self) -> str:
        """Its keys, as the platform writes them."""
        native = QKeySequence.SequenceFormat.NativeText
        return "  or  ".join(QKeySequence(key).toString(native) for key in self.keys)


Menu = Sequence[Action | QMenu | None]
"""The actions and submenus of one menu. None is a separator."""


class ActionSet(dict[str, QAction]):
    """Fills a window's menu bar, and holds the Qt actions by name.

    The actions belong to the window, so their keys also work while the menu bar is hidden. A `CorrfdError`
    that an action raises is passed to `on_error`.
    """

    def __init__(
        self, window: QMainWindow, menus: Mapping[str, Menu], on_error: Callable[[Exception], None]
    ) -> None:
        super().__init__()
        self.entries: list[Action] = []
        self._on_error = on_error
        for title, entries in menus.items():
            menu = window.menuBar().addMenu(title)
            for entry in entries:
                if entry is None:
                    menu.addSeparator()
                elif isinstance(entry, QMenu):
                    menu.addMenu(entry)
                else:
                    menu.addAction(self._add(window, entry))

    def refresh(self, theme: Theme | None = None) -> None:
        """Bring each action's enabled state and check mark up to date, and its icon if given a theme."""
        for entry in self.entries:
            action, icon = self[entry.name], entry.icon() if callable(entry.icon) else entry.icon
            action.setEnabled(bool(entry.enabled()))
            action.setChecked(bool(entry.checked and entry.checked()))
            if theme and icon and action.icon().cacheKey() != line_icon(icon, theme).cacheKey():
                action.setIcon(line_icon(icon, theme))

    def _add(self, window: QMainWindow, entry: Action) -> QAction:
        action = self[entry.name] = QAction(entry.text, window, checkable=entry.checked is not None)
        action.setShortcuts([QKeySequence(key) for key in entry.keys])
        action.setIconText(entry.toolbar_text or entry.text)
        action.setIconVisibleInMenu(False)
        action.setToolTip(entry.text.rstrip("…") + (f" ({entry.key_text})" if entry.keys else ""))
        action.triggered.connect(partial(self._run, entry))
        window.addAction(action)
        self.entries.append(entry)
        return action

    def _run(self, entry: Action, checked: bool = False) -> None:
        try:
            entry.run()
        except CorrfdError as error:
            self._on_error(error)
        self.refresh()
