"""Narrowing by file name, date, and whether a photo has tags."""

from contextlib import ExitStack
from dataclasses import asdict
from datetime import date

from PySide6.QtCore import QDate, QSignalBlocker, Signal
from PySide6.QtWidgets import QCheckBox, QDateEdit, QWidget

from desktop_cbir.base.text import readable
from desktop_cbir.gui.state.browser import Browser
from desktop_cbir.gui.widgets import button, column, label, line_edit, panel, pretty, row
from desktop_cbir.records import Filter

_EARLIEST = date(1826, 1, 1)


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
        self._chosen = label(style="quiet", wrap=True)
        self._chosen.hide()
        browser.changed.connect(self._show_state)
        browser.filter_taken.connect(self._show_filter)
        switches = row(self.untagged, self.dated)
        self.setLayout(column(self._chosen, self.clear, self.name, switches, self._dates, margin=8))

    def _show_state(self) -> None:
        """Name what the trees narrow to, since their pages may be hidden."""
        where = self._browser.how.where
        parts = [f"in the folder {readable(where.folder)}"] * bool(where.folder)
        parts += [f"tagged {pretty(tag)}" for tag in where.tags]
        self._chosen.setText(f"Only photos {', '.join(parts)}")
        self._chosen.setVisible(bool(parts))
        self.clear.setVisible(where != Filter())

    def _show_filter(self) -> None:
        where = self._browser.how.where
        with ExitStack() as silenced:
            for field in self.name, self.untagged, self.dated, self.since, self.until:
                silenced.enter_context(QSignalBlocker(field))
            self.name.setText(where.name)
            self.untagged.setChecked(where.untagged)
            self.dated.setChecked(bool(where.since or where.until))
            if self.dated.isChecked():
                first, last = where.since or _EARLIEST, where.until or date.today()
                self.since.setDate(QDate(first.year, first.month, first.day))
                self.until.setDate(QDate(last.year, last.month, last.day))
        self._dates.setVisible(self.dated.isChecked())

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
