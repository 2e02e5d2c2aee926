"""Undo and redo, through the library's journal. It outlives the window."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from desktop_cbir.gui.state.worker import Worker
from desktop_cbir.library import Library


class History(QObject):
    """`undo_label` and `redo_label` name what each would reach, or are None."""

    changed = Signal()
    travelled = Signal()
    noticed = Signal(str)

    def __init__(self, parent: QObject, library: Library, editor: Worker) -> None:
        super().__init__(parent)
        self._steps, self._editor = library.editor, editor
        self.undo_label: str | None = None
        self.redo_label: str | None = None

    def expect(self, label: str) -> None:
        """Offer to undo a step that has just been queued, before it is stored."""
        self._show((label, None))
        self.refresh()

    def undo(self) -> None:
        """Take back the last step, if any."""
        self._travel(back=True)

    def redo(self) -> None:
        """Do again the last step that was taken back, if any."""
        self._travel(back=False)

    def offer_keys(self, dialog: QWidget) -> None:
        """Let the keys for undo and redo work in a dialog, which the menu's do not reach."""
        QShortcut(QKeySequence.StandardKey.Undo, dialog, self.undo)
        QShortcut(QKeySequence.StandardKey.Redo, dialog, self.redo)

    def refresh(self) -> None:
        """Read the labels, once the queued edits are done."""
        self._editor.submit(lambda _: self._steps.next_labels(), self._show, "history")

    def _travel(self, back: bool) -> None:
        if label := self.undo_label if back else self.redo_label:
            self.noticed.emit(f"{'Undone' if back else 'Done again'}: {label}.")
        self._editor.submit(lambda _: self._steps.travel(back))
        self._show((self.undo_label or "", self.redo_label or ""))
        self.refresh()
        self.travelled.emit()

    def _show(self, labels: tuple[str | None, str | None]) -> None:
        self.undo_label, self.redo_label = labels
        self.changed.emit()
