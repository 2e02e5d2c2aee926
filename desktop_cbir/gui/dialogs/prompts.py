"""Short questions and lists."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QLineEdit,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from desktop_cbir.gui.widgets import Item, column, label, named, tooltip

_MOST_ROWS = 2000


class Dialog(QDialog):
    """A dialog that deletes itself when closed. Without a `verb` it has only Close."""

    def __init__(self, parent: QWidget, title: str, verb: str = "") -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(460)
        kinds = QDialogButtonBox.StandardButton
        self.buttons = QDialogButtonBox(kinds.Cancel if verb else kinds.Close)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        if verb:
            self.go = self.buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)
            self.go.setProperty("primary", True)
            self.go.setDefault(True)

    def present(self, *items: Item, grow: Item = None, opens: bool = True) -> None:
        """Put the items above the buttons, and show the dialog if it `opens` at once."""
        self.setLayout(column(*items, self.buttons, margin=16, grow=grow, gap=10))
        if opens:
            self.open()


def confirm(parent: QWidget, title: str, text: str, verb: str, act: Callable[[], object]) -> None:
    """Ask before doing something."""
    dialog = Dialog(parent, title, verb)
    dialog.accepted.connect(act)
    dialog.present(label(text, wrap=True))


def ask_text(
    parent: QWidget, title: str, text: str, field: QLineEdit, act: Callable[[str], object]
) -> None:
    """Ask for one line, which cannot be blank. The title's first word names the button."""
    dialog = Dialog(parent, title, title.split()[0])
    field.textChanged.connect(lambda typed: dialog.go.setEnabled(bool(typed.strip())))
    dialog.go.setEnabled(bool(field.text().strip()))
    dialog.accepted.connect(lambda: act(field.text().strip()))
    dialog.present(label(text, wrap=True), field)
    field.selectAll()
    field.setFocus()


def show_list(
    parent: QWidget, title: str, text: str, headers: list[str], rows: Iterable[Sequence[str]]
) -> None:
    """Show a table of plain text."""
    table, listed = named(QTreeWidget(), title), list(rows)
    table.setRootIsDecorated(False)
    table.setHeaderLabels(headers)
    if len(listed) > _MOST_ROWS:
        listed[_MOST_ROWS:] = [[f"and {len(listed) - _MOST_ROWS:,} more"]]
    for cells in listed:
        item = QTreeWidgetItem(table, list(cells))
        item.setToolTip(len(cells) - 1, tooltip(cells[-1]))
    table.resizeColumnToContents(0)
    table.setColumnWidth(0, min(table.columnWidth(0) + 16, 340))
    dialog = Dialog(parent, title)
    dialog.resize(760, 520 if len(listed) > 10 else 320)
    dialog.present(label(text, wrap=True), table, grow=table)


def choose_path(
    parent: QWidget,
    title: str,
    kind: str,
    act: Callable[[Path], object],
    pattern: str = "",
    start: Path | None = None,
) -> None:
    """Ask for a "folder", a file to "open" or a file to "save"."""
    dialog = QFileDialog(parent, title, str(start or Path.home()), pattern)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    if kind == "save":
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(pattern.rpartition(".")[2].rstrip(")"))
    else:
        modes = QFileDialog.FileMode
        dialog.setFileMode(modes.Directory if kind == "folder" else modes.ExistingFile)
        dialog.setOption(QFileDialog.Option.ShowDirsOnly, kind == "folder")
    dialog.fileSelected.connect(lambda name: act(Path(name)))
    dialog.open()
