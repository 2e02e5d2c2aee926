"""Finishing one tag: strike the wrong photos, accept the rest, and the next batch learns."""

import numpy as np
from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QSpinBox, QWidget

from desktop_cbir.base.arrays import NO_ROWS, Floats, Ints, without
from desktop_cbir.base.tasks import Task
from desktop_cbir.base.text import counted
from desktop_cbir.gui.dialogs.prompts import confirm
from desktop_cbir.gui.drawing.grid import PhotoGrid
from desktop_cbir.gui.state.folder import Urgency
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.views.zoom_switch import ZoomSwitch
from desktop_cbir.gui.widgets import ShortLabel, button, choice, column, label, panel, row
from desktop_cbir.library.suggestions import Reviewed, Suggestions
from desktop_cbir.records import SHOWN_CONFIDENCE, Box

_Found = tuple[Reviewed, dict[int, Box | None]]
_LARGEST_BATCH = 300
_MODES = {"missing": "Probably missing", "doubtful": "Probably wrong"}


def percent(confidence: Floats | float) -> Ints:
    """Return confidences as they are shown and compared."""
    return np.asarray(np.minimum(np.multiply(confidence, 100) + 1e-4, 99), int)


class Review(QWidget):
    """A batch is never larger than the screen, so one key cannot accept what was not seen.

    `counted` carries the tag, and how many photos probably lack it.
    """

    finished = Signal()
    counted = Signal(object, int)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.tag = session, ""
        self._ids: Ints = NO_ROWS
        self._confidences: Floats = np.empty(0)
        self._shown: dict[int, float] = {}
        self._boxes: dict[int, Box | None] = {}
        self.struck: set[int] = set()
        self._shows_closest, self._count = False, 0
        self.title, self.hint = ShortLabel(style="heading"), label(style="quiet", wrap=True)
        self.mode = choice("What to review", _MODES)
        self.mode.currentIndexChanged.connect(self._start)
        self.grid = PhotoGrid(session.pictures, "Photos to review")
        self.grid.toggles, self.grid.fades = (False,), False
        self.grid.mark_of = lambda photo: False if photo in self.struck else None
        self.grid.caption_of = lambda photo: f"{percent(self._shown.get(photo, 0))}%"
        self.grid.boxes_of = lambda photos: {photo: self._boxes.get(photo) for photo in photos}
        self.grid.marked.connect(self._strike)
        self.grid.confirmed.connect(self.accept_batch)
        self.accept = button("", self.accept_batch, "Enter", primary=True)
        self.level = QSpinBox(minimum=50, maximum=99, value=90, suffix="%", singleStep=5)
        self.level.setAccessibleName("Lowest confidence")
        self._bulk = panel(row(button("Accept all above", self._ask_to_accept_above), self.level))
        self.close_up, done = ZoomSwitch(session.pictures), button("Done", self.finished.emit)
        top = row(self.title, self.close_up, self.mode, done, margin=6, grow=self.title)
        self.closest = button("Show the closest photos", self._show_closest)
        bottom = row(self._bulk, None, self.closest, self.accept, margin=6)
        self.setLayout(
            column(top, row(self.hint, margin=6), self.grid, bottom, grow=self.grid, gap=0)
        )
        session.tags_changed.connect(self._refresh)
        session.tagging.tagger_changed.connect(self._refresh)

    def review(self, tag: str, doubtful: bool = False) -> None:
        """Begin with the photos that lack a tag, or with those that should not have it."""
        self.tag = tag
        with QSignalBlocker(self.mode):
            self.mode.setCurrentIndex(doubtful)
        self.title.setText(f"Review “{tag.replace('|', ' › ')}”")
        self.grid.set_row_height(self._session.preferences["thumbnail_size"])
        self._start()

    def accept_batch(self) -> None:
        """Carry out the batch on screen, as one step to undo."""
        batch, tagging = self.grid.ids[: self._capacity(self.grid.ids)], self._session.tagging
        struck = np.isin(batch, list(self.struck))
        if len(batch):
            tagging.review(self.tag, batch[~struck], batch[struck])
            self._clear("Learning from your answers…")

    @property
    def _missing(self) -> bool:
        return bool(self.mode.currentData() == "missing")

    def _capacity(self, photos: Ints) -> int:
        """Return how many of some photos are in full view at once."""
        return self.grid.layout_of(photos[:_LARGEST_BATCH]).fitting(self.grid.viewport().height())

    def _show_closest(self) -> None:
        self._shows_closest = True
        self._show_batch(self._ids, self._confidences)
        self.grid.setFocus()

    def _start(self) -> None:
        self._shows_closest = False
        self._bulk.setVisible(self._missing)
        self.hint.setText(
            ""
            if self._missing
            else "These have the tag but look unlike the others. Say no to any that should lose it."
        )
        self._clear("Looking…")
        self._refresh()

    def _clear(self, text: str) -> None:
        self.struck, self.grid.empty_text = set(), text
        if self._missing:
            self.hint.clear()
        self._show_batch(NO_ROWS, np.empty(0))

    def _refresh(self) -> None:
        tag, missing, cells = self.tag, self._missing, self.grid.cells
        most = 2 * cells.columns * (self.grid.height() // cells.row_height + 1)

        def find(suggestions: Suggestions, tagger: str, task: Task) -> _Found:
            found = suggestions.for_tag(tag, not missing, tagger, task, most)
            first = found.photos[:most]
            return found, dict(zip(first.tolist(), found.find_boxes(first), strict=True))

        def show(found: _Found) -> None:
            (photos, confidences, self._count, _), self._boxes = found
            self.close_up.setVisible(any(self._boxes.values()))
            self.grid.empty_text = "Done: no photo is left to review for this tag."
            if missing:
                self.counted.emit(tag, self._count)
            self._show_batch(photos, confidences)

        if self.isVisible():
            self._session.tagging.ask(find, show, self._clear, "review", Urgency.REVIEW)

    def _show_batch(self, ids: Ints, confidences: Floats) -> None:
        self._ids, self._confidences = ids, confidences
        # Likely photos get a batch of their own, which is then mostly right and quick to check.
        likely = int((confidences >= SHOWN_CONFIDENCE).sum()) if self._missing else 0
        is_done = self._missing and not (likely or self._shows_closest)
        size = 0 if is_done else self._capacity(ids[: likely or None])
        self.closest.setVisible(is_done and bool(len(ids)))
        seen = self._shown
        self._shown = dict(zip(ids[:size].tolist(), confidences[:size].tolist(), strict=True))
        self.struck &= self._shown.keys()
        if self._missing and not likely and size:
            self.struck |= self._shown.keys() - seen.keys()
            self.hint.setText(
                "These are the closest, and start as no. Clear the mark on any that shows it."
            )
        elif self._missing and size:
            self.hint.setText(
                f"{counted(self._count, 'photo')} probably missing. Say no to any that does not "
                "show it, then accept the rest."
            )
        self.grid.show_photos(ids[:size], from_top=not seen or not size)
        self._label_button()

    def _strike(self, mark: tuple[list[int], bool | None]) -> None:
        photos, relevant = mark
        (self.struck.update if relevant is False else self.struck.difference_update)(photos)
        self.grid.repaint_cells()
        self._label_button()

    def _label_button(self) -> None:
        kept, struck = len(self.grid.ids) - len(self.struck), len(self.struck)
        verbs = ("Accept", "reject") if self._missing else ("Keep", "remove")
        self.accept.setText(f"{verbs[0]} {kept}" + f", {verbs[1]} {struck}" * bool(struck))
        self.accept.setVisible(bool(len(self.grid.ids)))

    def _ask_to_accept_above(self) -> None:
        """A large library has been read only as far as the batch needed, so all is read now."""
        tag = self.tag

        def find(suggestions: Suggestions, tagger: str, task: Task) -> Reviewed:
            return suggestions.for_tag(tag, False, tagger, task)

        def offer(found: Reviewed) -> None:
            self._offer(tag, found.photos[percent(found.confidences) >= self.level.value()])

        self._session.tagging.ask(find, offer, self._clear, "accept", Urgency.REVIEW)

    def _offer(self, tag: str, above: Ints) -> None:
        """Every no on the screen counts, also one below the level."""
        wrong = np.array(sorted(self.struck), np.int64)
        right = without(above, wrong)
        if not len(above):
            self._session.noticed.emit(f"No photo reaches {self.level.value()}%.")
            return
        text = f"Tag {counted(len(right), 'photo')} with “{tag}”?"
        review = self._session.tagging.review
        confirm(self, "Accept All", text, "Tag", lambda: review(tag, right, wrong))
