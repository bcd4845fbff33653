"""The small standard dialogs. Text from files and users is never interpreted as markup."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase, QFontMetrics
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMessageBox, QWidget

Button = QMessageBox.StandardButton


def ask(
    parent: QWidget,
    title: str,
    text: str,
    buttons: Button,
    default: Button = Button.NoButton,
    *,
    monospace: bool = False,
) -> Button:
    """Show a message, and return the button that was pressed. Use `monospace` for a text with a table."""
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, text, buttons, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDefaultButton(default)
    if monospace:
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        width = QFontMetrics(font).horizontalAdvance("0" * (min(max(map(len, text.splitlines())), 90) + 2))
        box.setStyleSheet(
            f"QLabel#qt_msgbox_label {{ font-family: '{font.family()}'; min-width: {width}px; }}"
        )
    answer = Button(box.exec())
    box.deleteLater()
    return answer


def confirm(parent: QWidget, title: str, text: str) -> bool:
    """Ask a question whose answer is Yes or No. No is the default."""
    return ask(parent, title, text, Button.Yes | Button.No, Button.No) == Button.Yes


def ask_text(parent: QWidget, title: str, prompt: str, text: str = "", *, blank: bool = False) -> str | None:
    """Ask for a line of text. Returns None if the user cancels, or leaves it blank and `blank` is false."""
    answer, accepted = QInputDialog.getText(parent, title, prompt, text=text)
    return answer.strip() if accepted and (blank or answer.strip()) else None


def ask_choice(parent: QWidget, title: str, prompt: str, choices: Sequence[str]) -> str | None:
    """Ask for one of some choices, if there are several. Returns None if the user cancels."""
    if len(choices) == 1:
        return choices[0]
    answer, accepted = QInputDialog.getItem(parent, title, prompt, choices, editable=False)
    return answer if accepted else None


def ask_output(parent: QWidget, title: str, suggestion: Path, formats: Mapping[str, str]) -> Path | None:
    """Ask for a file to write, with one of the extensions in `formats`. Returns None if the user cancels.

    If the returned file exists, the user has agreed to replace it.
    """
    filters = {f"{name} (*{suffix})": suffix for suffix, name in formats.items()}
    dialog = QFileDialog(parent, title, str(suggestion.parent), ";;".join(filters))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.selectFile(suggestion.name)
    accepted, chosen, chosen_filter = dialog.exec(), dialog.selectedFiles(), dialog.selectedNameFilter()
    dialog.deleteLater()
    if not accepted:
        return None
    path = Path(chosen[0])
    if path.suffix.lower() in formats:
        return path
    path = path.with_name(path.name + filters.get(chosen_filter, next(iter(formats))))
    # The file dialog has asked only about the name as it was typed, without the extension.
    question = f"{path.name} exists already. Replace it?"
    if path.exists() and not confirm(parent, title, question):
        return None
    return path
