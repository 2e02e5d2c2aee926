"""Narrowing by file name, date, and whether a photo has tags."""

from dataclasses import asdict

from PySide6.QtCore import QDate, Signal
from PySide6.QtWidgets import QCheckBox, QDateEdit, QWidget

from desktop_cbir.gui.state.browser import Browser
from desktop_cbir.gui.widgets import button, column, label, line_edit, panel, row
from desktop_cbir.records import Filter


class Filters(QWidget):
    """These combine with each other, with the trees above them, and with a search."""

    cleared = Signal()

    def __init__(self, browser: Browser) -> None:
        super().__init__()
        self._browser = browser
        self.name = line_edit("File name filter", "File name contains…")
        self.untagged, self.dated = QCheckBox("Untagged"), QCheckBox("By date")
        today = QDate.currentDate()
        self.since, self.until = QDateEdit(today.addYears(-1)), QDateEdit(today)
        for field, name in (self.since, "From date"), (self.until, "To date"):
            field.setAccessibleName(name)
            field.setCalendarPopup(True)
            field.setDisplayFormat("yyyy-MM-dd")
            field.setFixedWidth(140)
            field.dateChanged.connect(self._apply)
        self._dates = panel(
            column(row(label("From"), self.since), row(label("To"), self.until), gap=4)
        )
        self.clear = button("Clear filters", self._clear)
        self._dates.hide()
        self.clear.hide()
        for signal in self.name.textChanged, self.untagged.toggled, self.dated.toggled:
            signal.connect(self._apply)
        browser.changed.connect(lambda: self.clear.setVisible(browser.how.where != Filter()))
        switches = row(self.untagged, self.dated)
        self.setLayout(column(self.clear, self.name, switches, self._dates, margin=8))

    def _apply(self) -> None:
        dated = self.dated.isChecked()
        self._dates.setVisible(dated)
        self._browser.narrow(
            name=self.name.text().strip(),
            untagged=self.untagged.isChecked(),
            since=self.since.date().toPython() if dated else None,
            until=self.until.date().toPython() if dated else None,
        )

    def _clear(self) -> None:
        self.name.clear()
        self.untagged.setChecked(False)
        self.dated.setChecked(False)
        self.cleared.emit()
        self._browser.narrow(**asdict(Filter()))
