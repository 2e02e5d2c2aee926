"""Lists and trees of names with counts."""

from collections.abc import Mapping

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QSizePolicy, QTreeWidget, QTreeWidgetItem

from desktop_cbir.base.text import readable
from desktop_cbir.gui.widgets import tooltip

_MOST_ROWS = 8


class CountTree(QTreeWidget):
    """Names split into levels at `separator`. `chosen` carries the selected names.

    Qt's strings cannot hold a name that is not UTF-8, so names are kept here, by item.
    """

    chosen = Signal(object)

    def __init__(self, name: str, separator: str = "") -> None:
        super().__init__(columnCount=2)
        self.setAccessibleName(name)
        self.setHeaderHidden(True)
        self.setIndentation(14)
        self.setRootIsDecorated(bool(separator))
        self.setUniformRowHeights(True)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.header().setResizeContentsPrecision(50)
        self.header().setMinimumSectionSize(8)
        self._separator = separator
        self.entries: dict[str, QTreeWidgetItem] = {}
        self._notes: Mapping[str, str] = {}
        self._awaited: list[str] = []
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.itemExpanded.connect(self.updateGeometry)
        self.itemCollapsed.connect(self.updateGeometry)
        self.itemActivated.connect(lambda item: item.setSelected(True))
        self.itemSelectionChanged.connect(lambda: self.chosen.emit(self.names()))

    def sizeHint(self) -> QSize:
        """It is as high as its rows, up to a limit."""
        first, rows = self.topLevelItem(0), 0
        item = self.itemBelow(first) if first and first.isHidden() else first
        while item and rows < _MOST_ROWS:
            item, rows = self.itemBelow(item), rows + 1
        return QSize(100, rows and rows * (self.fontMetrics().height() + 8) + 2)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def names(self) -> list[str]:
        """Return the selected names."""
        return [name for name, item in self.entries.items() if item.isSelected()]

    def select(self, names: list[str]) -> None:
        """Select names without announcing it, once they are listed."""
        self._awaited = [name for name in names if name not in self.entries]
        if set(self.names()) == self.entries.keys() & names:
            return
        self.blockSignals(True)
        self.clearSelection()
        for name in self.entries.keys() & names:
            self.entries[name].setSelected(True)
            self.scrollToItem(self.entries[name])
        self.blockSignals(False)
        self.viewport().update()
        self.updateGeometry()

    def show_notes(self, notes: Mapping[str, str]) -> None:
        """Show names, parents first, each with a note. What is open or selected stays so."""
        selected = self.names()
        if list(notes) != list(self._notes):
            self._rebuild(notes, selected)
        for name, note in notes.items():
            if note != self._notes.get(name):
                self.entries[name].setText(1, note)
        self._notes = notes
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus if notes else Qt.FocusPolicy.NoFocus)
        if self.names() != selected:
            self.chosen.emit(self.names())
        if self._awaited:
            self.select([*self.names(), *self._awaited])

    def _rebuild(self, notes: Mapping[str, str], selected: list[str]) -> None:
        opened = {name for name, item in self.entries.items() if item.isExpanded()}
        scrolled = self.verticalScrollBar().value()
        self.blockSignals(True)
        self.entries, self._notes = {}, {}
        self.clear()
        for name in notes:
            above, _, last = name.rpartition(self._separator or "\0")
            item = QTreeWidgetItem(self.entries.get(above) or self, [readable(last)])
            item.setToolTip(0, tooltip(readable(name)))
            item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            item.setSizeHint(0, QSize(0, self.fontMetrics().height() + 8))
            self.entries[name] = item
        for name in opened & self.entries.keys():
            self.entries[name].setExpanded(True)
        for name in self.entries.keys() & selected:
            self.entries[name].setSelected(True)
        self.blockSignals(False)
        self.verticalScrollBar().setValue(scrolled)
        self.updateGeometry()


def by_levels(counts: Mapping[str, int], separator: str) -> dict[str, str]:
    """Return counts as notes, in the order of a tree."""
    names = sorted(counts, key=lambda name: [(n.casefold(), n) for n in name.split(separator)])
    return {name: f"{counts[name]:,}" for name in names}
