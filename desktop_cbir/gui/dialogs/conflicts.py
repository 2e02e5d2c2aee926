"""Tags that another program dropped: keep them, or let them go."""

from functools import partial

from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem, QWidget

from desktop_cbir.base.text import counted, readable
from desktop_cbir.gui.dialogs.prompts import Dialog
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.widgets import button, label, named, row

_MOST_LISTED = 2000


class ConflictsDialog(Dialog):
    """A button decides for the selected rows or, if there are none, for all."""

    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, "Tags That Another Program Dropped")
        self._session = session
        self._pairs: list[tuple[int, str]] = []
        self.intro = label(wrap=True)
        self.table = named(QTreeWidget(), "Dropped tags")
        self.table.setRootIsDecorated(False)
        self.table.setHeaderLabels(["Tag", "Photo"])
        self.table.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.table.itemSelectionChanged.connect(self._follow_selection)
        self.keep = button("", partial(self._decide, keep=True))
        self.remove = button("", partial(self._decide, keep=False))
        session.sidecars.changed.connect(self._show)
        self.resize(700, 440)
        self.present(self.intro, self.table, row(None, self.remove, self.keep), grow=self.table)
        self._show()

    def _show(self) -> None:
        conflicts = self._session.sidecars.conflicts
        self.intro.setText(
            f"Another program took {counted(len(conflicts), 'tag')} out of your photos’ files or "
            "sidecars. You may have deleted them there, or it wrote over a sidecar that it had "
            "not read. They stay here until you decide."
            if conflicts
            else "No other program has dropped a tag."
        )
        pairs = sorted(conflicts, key=lambda pair: pair[1])
        if pairs != self._pairs:
            self.table.clear()
            self._pairs = pairs
            for photo, tag in pairs[:_MOST_LISTED]:
                QTreeWidgetItem(self.table, [tag, readable(conflicts[photo, tag])])
            self.table.resizeColumnToContents(0)
            self.table.setColumnWidth(0, max(self.table.columnWidth(0) + 16, 200))
        self._follow_selection()

    def _selected(self) -> list[tuple[int, str]]:
        return [self._pairs[index.row()] for index in self.table.selectionModel().selectedRows()]

    def _follow_selection(self) -> None:
        which = f"{count:,} selected" if (count := len(self._selected())) else "all"
        self.keep.setText(f"&Keep {which}")
        self.remove.setText(f"&Remove {which} here too")
        for each in self.keep, self.remove:
            each.setEnabled(bool(self._pairs))

    def _decide(self, keep: bool) -> None:
        self._session.sidecars.settle(self._selected() or self._pairs, keep)
