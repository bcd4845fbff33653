"""The bar in the main window from which the stage is run while it is on another screen."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QToolBar, QWidget

from corrfd_app.stage.scene import Option
from corrfd_app.stage.show import Show
from corrfd_app.widgets.inputs import ValueComboBox


class PresenterBar(QToolBar):
    """A list of the scenes, and a button for each option of the one that is on."""

    def __init__(self, parent: QWidget, show: Show, extras: Callable[[], Sequence[Option]]) -> None:
        super().__init__("Stage", parent, movable=False)
        self.setObjectName("stage")
        self._show, self._extras = show, extras
        self.buttons: dict[str, QAction] = {}
        self.scenes = ValueComboBox()
        self.scenes.setMinimumContentsLength(18)
        self.scenes.setAccessibleName("Scene")
        self.scenes.chosen.connect(show.go_to)
        self.addAction("◀", lambda: show.step(-1)).setToolTip("Previous scene (Page Up)")
        self.addWidget(self.scenes)
        self.addAction("▶", lambda: show.step(1)).setToolTip("Next scene (Page Down)")
        self.addSeparator()
        show.changed.connect(self._refresh)

    def _refresh(self) -> None:
        show = self._show
        self.setVisible(show.running)
        self.scenes.show_value(
            [(f"{n + 1}  {each.title}", n) for n, each in enumerate(show.scenes)], show.number
        )
        while self.buttons:
            _, button = self.buttons.popitem()
            self.removeAction(button)
            button.deleteLater()
        for option in [*show.scene.options(), *self._extras()]:
            button = self.buttons[option.key] = QAction(option.text, self, checkable=True, checked=option.on)
            button.triggered.connect(partial(self._use, option))
            self.addAction(button)

    def _use(self, option: Option, checked: bool = False) -> None:
        self._show.use(option)
