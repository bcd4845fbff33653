"""The dialog that lists the keys and the mouse gestures."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QHBoxLayout, QVBoxLayout, QWidget

from corrfd_app.widgets.actions import Action, Menu
from corrfd_app.widgets.panel import label
from corrfd_app.widgets.video import GESTURES

_COLUMNS = (("&Playback", "&Track", "&Help"), ("&Edit", "&Show", "Mouse"), ("&File", "&View", "Pa&nels"))


class KeysDialog(QDialog):
    """Lists the actions of some menus that have keys. It deletes itself when it is closed."""

    def __init__(self, parent: QWidget, menus: Mapping[str, Menu]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keys and mouse")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        columns = QHBoxLayout()
        columns.setSpacing(28)
        for titles in _COLUMNS:
            form = QFormLayout(horizontalSpacing=14, verticalSpacing=4)
            for title in titles:
                form.addRow(label(title.replace("&", ""), "heading"))
                for keys, text in (GESTURES if title == "Mouse" else _keys_in(menus[title])).items():
                    form.addRow(label(keys, "strong"), label(text))
            columns.addLayout(form)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        layout.addLayout(columns)
        layout.addWidget(buttons)


def _keys_in(menu: Menu) -> dict[str, str]:
    return {item.key_text: item.text.rstrip("…") for item in menu if isinstance(item, Action) and item.keys}
