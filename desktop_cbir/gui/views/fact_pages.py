"""The sidebar's dates, places and people, each with its count."""

import calendar
from collections import Counter
from datetime import date
from typing import Final

from desktop_cbir.gui.dialogs.map import MapDialog
from desktop_cbir.gui.dialogs.people import show_people
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.views.tree_page import TreePage
from desktop_cbir.gui.views.trees import CountTree, by_levels
from desktop_cbir.gui.widgets import line_edit, link, row
from desktop_cbir.library.listing import months_of
from desktop_cbir.records import Filter
from desktop_cbir.search.parsing.dates import first_and_last


def _days(name: str) -> tuple[date, date]:
    year, _, month = name.partition("|")
    first, last = (list(calendar.month_name).index(month),) * 2 if month else (1, 12)
    return date(int(year), first, 1), date(int(year), last, calendar.monthrange(int(year), last)[1])


class DatesPage(TreePage):
    """Years and months to choose from, or any two days to type."""

    def __init__(self, session: Session) -> None:
        self.since, self.until = line_edit("From date", "From"), line_edit("To date", "To")
        fields = row(self.since, self.until, margin=4)
        super().__init__(session, CountTree("Dates", "|"), "No photos yet.", fields)
        self.tree.chosen.connect(self._choose)
        for field in self.since, self.until:
            field.setToolTip("A day such as 2022-03-04, a month or a year")
            field.editingFinished.connect(self._apply)

    def refresh(self) -> None:
        def read() -> dict[str, str]:
            counts: Counter[str] = Counter()
            photos, divided = months_of(self._library.browser, None, "date")
            for month in (each for each in divided(photos) if each.year):
                for name in f"{month.year}", f"{month.year}|{calendar.month_name[month.month]}":
                    counts[name] += month.photos
            return {name: f"{count:,}" for name, count in counts.items()}

        self._list(read)

    def follow(self, where: Filter) -> None:
        self.tree.select([n for n in self.tree.entries if _days(n) == (where.since, where.until)])
        for field, day in (self.since, where.since), (self.until, where.until):
            if not field.isModified():
                field.setText(str(day or ""))

    def _choose(self, names: list[str]) -> None:
        since, until = _days(names[0]) if names else (None, None)
        self._session.browser.narrow(since=since, until=until)

    def _apply(self) -> None:
        texts = [field.text().strip() for field in (self.since, self.until)]
        first, last = (first_and_last(text) if text else (None, None) for text in texts)
        if first is None or last is None:
            wrong = texts[first is not None]
            self._session.noticed.emit(f"“{wrong}” is no date. Write 2022-03-04, 2022-03 or 2022.")
        elif first[0] and last[1] and first[0] > last[1]:
            self._session.noticed.emit("The dates are in the wrong order.")
        else:
            self.since.setModified(False)
            self.until.setModified(False)
            self._session.browser.narrow(since=first[0], until=last[1])


class PlacesPage(TreePage):
    """Countries, regions and towns, and the way to the map."""

    def __init__(self, session: Session) -> None:
        chart = link("Pick on a map…", self.show_map)
        super().__init__(session, CountTree("Places", "|"), "No photo has a place.", chart)
        self.tree.chosen.connect(lambda names: session.browser.narrow(place="".join(names)))

    def refresh(self) -> None:
        self._list(lambda: by_levels(self._library.places(), "|"))

    def follow(self, where: Filter) -> None:
        self.tree.select([where.place] if where.place else [])

    def show_map(self) -> None:
        """Let the user pick an area."""
        MapDialog(self, self._session)


class StarsPage(TreePage):
    """How many photos have at least each number of stars."""

    _RATINGS: Final = {"★" * stars + " or more" * (stars < 5): stars for stars in range(5, 0, -1)}

    def __init__(self, session: Session) -> None:
        super().__init__(session, CountTree("Stars"), "Select a photo, and press 1 to 5.")
        self.tree.chosen.connect(
            lambda names: session.browser.narrow(rating=self._RATINGS[names[0]] if names else None)
        )

    def refresh(self) -> None:
        def read() -> dict[str, str]:
            listed = self._library.browser.listed
            counts = {name: len(listed(Filter(rating=n))) for name, n in self._RATINGS.items()}
            return {name: f"{count:,}" for name, count in counts.items() if count}

        self._list(read)

    def follow(self, where: Filter) -> None:
        self.tree.select([name for name, stars in self._RATINGS.items() if stars == where.rating])


class PeoplePage(TreePage):
    """The people who have a name, and the way to name more."""

    def __init__(self, session: Session) -> None:
        self.start = link("Find faces…", lambda: show_people(self, session), "Ctrl+Shift+P")
        advice = "Name someone once, to find them everywhere."
        super().__init__(session, CountTree("People"), advice, self.start)
        self.tree.chosen.connect(lambda names: session.browser.narrow(person="".join(names)))

    def refresh(self) -> None:
        self.start.setText("Name faces…" if self._session.indexing.has_faces else "Find faces…")
        self._list(lambda: by_levels(self._library.people(), "\n"))

    def follow(self, where: Filter) -> None:
        self.tree.select([where.person] if where.person else [])
