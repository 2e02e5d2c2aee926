"""Each filter that hides photos, as a chip above the grid."""

import calendar
from dataclasses import asdict
from functools import partial

from PySide6.QtWidgets import QSizePolicy, QWidget

from desktop_cbir.gui import facts
from desktop_cbir.gui.state.browser import BrowserState
from desktop_cbir.gui.views.chips import ChipLook, Chips
from desktop_cbir.gui.widgets import button, row
from desktop_cbir.records import ALBUMS, Filter

_COPIES = {"collapse": "Duplicates collapsed", "only": "Only duplicates"}
_OPEN = asdict(Filter())


def _period(where: Filter) -> str:
    first, last = where.since, where.until
    if not (first and last):
        return f"From {first}" if first else f"Until {last}" if last else ""
    if (first.year, first.day, last.day) == (
        last.year,
        1,
        calendar.monthrange(last.year, last.month)[1],
    ):
        if first.month == last.month:
            return f"{first:%B %Y}"
        if (first.month, last.month) == (1, 12):
            return str(first.year)
    return f"{first} to {last}"


def _conditions(where: Filter) -> dict[str, str]:
    """Return the words for each condition but the tags, by its fields."""
    texts = {
        "folder": f"Folder: {where.folder.rpartition('/')[2]}",
        "untagged": "Untagged",
        "name": f"Name has “{where.name}”",
        "place": facts.place_name(where.place),
        "area": "Area on the map",
        "person": where.person,
        "camera": where.camera,
        "rating": f"{where.rating}★ or more",
        "text": f"Says “{where.text}”",
        "kind": f"Only {where.kind}s",
    }
    active = {name: text for name, text in texts.items() if getattr(where, name)}
    return active | ({"since until": dates} if (dates := _period(where)) else {})


def _tag_name(tag: str) -> str:
    top, _, rest = tag.partition("|")
    return f"Album: {rest}" if top == ALBUMS and rest else f"Tag: {tag}"


class ActiveFilters(QWidget):
    """It takes no room while every photo is shown."""

    def __init__(self, browser: BrowserState) -> None:
        super().__init__()
        self._browser, self.chips = browser, Chips()
        self.setLayout(row(self.chips, button("Clear filters", self.clear), None, margin=4))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        browser.narrowed.connect(self._show)
        self._show()

    def clear(self) -> None:
        """Show every photo again."""
        self._browser.narrow(**_OPEN)
        self._browser.treat_copies("show")

    def _show(self) -> None:
        how, narrow = self._browser.how, self._browser.narrow
        chips = [
            ChipLook(text, partial(narrow, **{name: _OPEN[name] for name in names.split()}))
            for names, text in _conditions(how.where).items()
        ]
        for tag in how.where.tags:
            others = tuple(each for each in how.where.tags if each != tag)
            chips.append(ChipLook(_tag_name(tag), partial(narrow, tags=others)))
        if how.copies in _COPIES:
            chips.append(ChipLook(_COPIES[how.copies], partial(self._browser.treat_copies, "show")))
        self.chips.show_chips(chips)
        self.setVisible(bool(chips))
