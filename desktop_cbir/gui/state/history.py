"""One undo list for marks and tags."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal


@dataclass(frozen=True)
class Step:
    """Something that the user did, and how to take it back and do it again."""

    label: str
    undo: Callable[[], object]
    redo: Callable[[], object]


class History(QObject):
    """The steps done and undone since the folder was opened."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.done: list[Step] = []
        self.undone: list[Step] = []

    def record(self, step: Step) -> None:
        """Note a step that has been carried out."""
        self.done.append(step)
        self.undone.clear()
        self.changed.emit()

    def undo(self) -> None:
        """Take back the last step, if any."""
        if self.done:
            self.undone.append(step := self.done.pop())
            step.undo()
            self.changed.emit()

    def redo(self) -> None:
        """Do again the last step that was taken back, if any."""
        if self.undone:
            self.done.append(step := self.undone.pop())
            step.redo()
            self.changed.emit()
