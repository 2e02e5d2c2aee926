"""The current photo: its preview, its facts, its tags, and the tags that it may lack."""

import os
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QAbstractButton, QCheckBox, QScrollArea, QWidget

from desktop_cbir.base.arrays import NO_ROWS, Ints
from desktop_cbir.base.tasks import Task
from desktop_cbir.base.text import counted, leaf, readable
from desktop_cbir.gui import facts
from desktop_cbir.gui.drawing.grid import PhotoGrid
from desktop_cbir.gui.icons import IconButton
from desktop_cbir.gui.state.folder import Urgency
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.views.preview import Preview
from desktop_cbir.gui.views.stars import Stars
from desktop_cbir.gui.widgets import (
    ShortLabel,
    column,
    label,
    panel,
    row,
    sign_button,
    tag_edit,
    tooltip,
)
from desktop_cbir.library.browser import PhotoRow
from desktop_cbir.library.suggestions import Suggestions
from desktop_cbir.records import SHOWN_CONFIDENCE, Box, Suggestion
from desktop_cbir.search.locating import Moment

_MOST_TAGS, _MOST_SUGGESTIONS = 40, 6


@dataclass(frozen=True)
class _Details:
    photo: PhotoRow | None
    tags: dict[str, int]
    files: list[str]
    alike: list[int]
    chance: float | None
    moment: Moment | None
    writing: str
    drive: str


class TagRows(QWidget):
    """A list of tags, each with a note and small buttons. A row stays while its tag does.

    `pointed_at` carries the tag that the pointer or the keys have come to, or "" when they leave.
    """

    pointed_at = Signal(str)

    def __init__(self, buttons: dict[str, tuple[str, Callable[[str], object]]]) -> None:
        super().__init__()
        self._buttons, self._layout = buttons, column(gap=2)
        self.setLayout(self._layout)
        self.rows: dict[tuple[str, str], QWidget] = {}

    def show_tags(self, notes: dict[str, str]) -> None:
        """Show these tags in place of the last ones."""
        for entry in self.rows.keys() - notes.items():
            self.rows[entry].hide()
            self.rows.pop(entry).deleteLater()
        for place, entry in enumerate(notes.items()):
            self.rows[entry] = self.rows.get(entry) or self._row(*entry)
            self._layout.insertWidget(place, self.rows[entry])

    def _row(self, tag: str, note: str) -> QWidget:
        name, above = label(leaf(tag), wrap=True), tag.rpartition("|")[0]
        name.setToolTip(tooltip(tag))
        names = column(name, *[ShortLabel(f"in {above}", "quiet")] * bool(above), gap=0)
        line = row(names, label(note, "quiet"), grow=names)
        line.setSpacing(4)
        for sign, (verb, act) in self._buttons.items():
            line.addWidget(sign_button(sign, f"{verb} {tag}", lambda act=act: act(tag)))  # type: ignore[misc]
        whole = panel(line)
        for widget in whole, *whole.findChildren(QAbstractButton):
            widget.setProperty("tag", tag)
            widget.installEventFilter(self)
        return whole

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Enter, QEvent.Type.FocusIn):
            self.pointed_at.emit(watched.property("tag"))
        return False

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed_at.emit("")


class Inspector(QScrollArea):
    """Follows the selection of whichever grid the user last touched."""

    similar_wanted = Signal()
    tagged = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(widgetResizable=True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumWidth(240)
        self._session, tagging = session, session.tagging
        self.selected: Ints = NO_ROWS
        self.photo: PhotoRow | None = None
        self.moment: Moment | None = None
        self._grid: PhotoGrid | None = None
        self._current: int | None = None
        self.preview = Preview()
        self._seen: dict[str, Box] = {}
        self.name, self.facts = ShortLabel(style="heading"), label(style="quiet", wrap=True)
        self.tags = TagRows({"×": ("Remove", lambda tag: tagging.remove(self.selected, tag))})
        self.stars = Stars(lambda stars: tagging.rate(self.selected, stars))
        self.entry = tag_edit(session.tag_names, "Add a tag, such as Birds|Heron")
        self.suggestions = TagRows(
            {
                "+": ("Accept", lambda tag: tagging.accept(self.selected, tag)),
                "×": ("Reject", lambda tag: tagging.reject(self.selected, tag)),
            }
        )
        self.hint, self.regions = label(style="quiet", wrap=True), QCheckBox("Show regions")
        self.alike = PhotoGrid(session.pictures, "Marked photos most like this one", strip=90)
        self.alike.mark_of = session.finder.mark_of
        self.alike.marked.connect(lambda mark: session.finder.mark(*mark))
        self._why = panel(column(label("Most like these marks", "heading"), self.alike))
        self._nothing = label("Select a photo to see its details and tags.", "quiet", wrap=True)
        self._similar = IconButton(
            "magnifying-glass", "Find similar", self.similar_wanted.emit, "S", True
        )
        self._suggested = label("Suggested", "heading")
        self._body = panel(
            column(
                *(self.preview, self.name, row(self.stars, self._similar), self.regions),
                *(self.entry, self.tags, self._suggested, self.suggestions, self.hint),
                *(self.facts, self._why),
                gap=4,
            )
        )
        self.setWidget(panel(column(self._nothing, self._body, None, margin=8)))
        self._body.hide()
        self.entry.returnPressed.connect(self._add_typed)
        self.suggestions.pointed_at.connect(self._show_box)
        session.finder.query_changed.connect(self._show_box)
        self.regions.toggled.connect(self._suggest)
        for signal in session.tags_changed, tagging.tagger_changed, session.finder.round_changed:
            signal.connect(self._refresh)
        session.photos_changed.connect(self._follow_photos)
        session.indexing.changed.connect(self._refresh_if_waiting)

    def follow(self, grid: PhotoGrid) -> None:
        """Show a grid's selection."""
        self._grid, selected = grid, grid.selection()
        current = grid.current if len(selected) > 1 else next(iter(selected.tolist()), None)
        if current == self._current and np.array_equal(selected, self.selected):
            return
        self.selected, self._current, self.photo = selected, current, None
        self.tags.show_tags({})
        self.suggestions.show_tags({})
        self._suggested.hide()
        self.preview.show_regions(None, [])
        self._seen = {}
        self._show_box()
        self._nothing.setVisible(not len(selected))
        self._body.setVisible(bool(len(selected)))
        self._refresh()

    def start_tagging(self) -> None:
        """Move to the tag field."""
        self.entry.setFocus()
        self.ensureWidgetVisible(self.entry)

    def showEvent(self, event: QShowEvent) -> None:
        self.photo = None
        self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Above the plots on a small screen, the tags need the room more than the preview does."""
        self.preview.setFixedHeight(min(self.height() // 3, self.width() * 3 // 4))
        super().resizeEvent(event)

    def show_preview(self, shown: bool) -> None:
        """Beside the large view there is no need for a small one."""
        for widget in self.preview, self._similar:
            widget.setVisible(shown)
        self.setMaximumWidth(2**24 - 1 if shown else 280)
        self.photo = None
        self._refresh()

    def _show_box(self, tag: str = "") -> None:
        """Outline a suggestion that is pointed at, or else the match, or else the best one."""
        finder, photo = self._session.finder, self._current or 0
        act = "search for it" if finder.query.is_blank else "mark this photo yes for it"
        self.preview.setToolTip(f"Drag a box around a thing to {act}")
        if not tag and (match := finder.boxes_of([photo])[photo]):
            self.preview.show_box(match, drawn=bool(finder.drawn_box(photo)))
        else:
            tag = tag or next(iter(self._seen), "")
            self.preview.show_box(self._seen.get(tag), leaf(tag))

    def _add_typed(self) -> None:
        if text := self.entry.text().strip():
            self._session.tagging.add(self.selected, self._session.known_tag(text))
            self.tagged.emit()
            self._empty_entry()
            QTimer.singleShot(0, self, self._empty_entry)  # The completer writes after us.

    def _empty_entry(self) -> None:
        self.entry.setText("")  # Unlike `clear`, this leaves the field nothing of its own to undo.

    def _refresh_if_waiting(self) -> None:
        is_waiting = not (self.suggestions.rows or self._session.learner.is_busy("suggestions"))
        if self.isVisible() and (is_waiting or not self.preview.pixmap):
            self._refresh()

    def _follow_photos(self) -> None:
        """A photo's facts may have changed, or its drive may have come or gone."""
        browser, shown = self._session.library.browser, self.photo

        def compare(rows: dict[int, PhotoRow]) -> None:
            self._refresh_if_waiting() if list(rows.values()) == [shown] else self._refresh()

        if photo := self._current:
            self._session.editor.submit(lambda _: browser.rows([photo]), compare, "photo")

    def _refresh(self) -> None:
        selected, current, result = self.selected, self._current or 0, self._session.finder.round
        browser, folders = self._session.library.browser, self._session.library.added_folders
        moment = self._grid.moment_of(current) if self._grid else None

        def read(_: Task) -> _Details:
            photo = browser.rows([current]).get(current)
            files = browser.stacks.with_companions(selected[:1])
            alike = result.resembles(current, 3) if result and photo else []
            is_open = result and result.is_undecided(current)
            chance = float(result.chances([current])[0]) if result and is_open else None
            return _Details(
                *(photo, browser.stacks.tag_counts(selected), browser.full_paths(files), alike),
                *(chance, moment, browser.writing(photo) if photo else ""),
                drive=folders.drive_of(photo.path) if photo and photo.offline else "",
            )

        self._session.editor.submit(read, self._show, "details")

    def _show(self, details: _Details) -> None:
        photo, count = details.photo, len(self.selected)
        if photo is None:
            return
        shown = self.photo and (self.photo.picture, self.photo.offline, self.moment)
        is_new = (photo.picture, photo.offline, details.moment) != shown or not self.preview.pixmap
        if is_new and self.preview.isVisible():
            self.preview.show_image(QImage())
            side = round(400 * self.devicePixelRatioF())
            show = self.preview.show_image
            self._session.pictures.preview(photo, side, show, "preview", details.moment)
        self.photo, self.moment = photo, details.moment
        name = readable(os.path.basename(photo.path))
        self.name.setText(name if count == 1 else f"{counted(count, 'photo')} selected")
        self.stars.show_stars(photo.facts.rating if count == 1 else None)
        self.name.setToolTip(tooltip(readable(photo.path)))
        self.facts.setText(
            _facts(photo, details) if count == 1 else "Stars and tags go on all of them."
        )
        common = sorted(details.tags.items(), key=lambda pair: -pair[1])[:_MOST_TAGS]
        self.tags.show_tags({tag: "" if n == count else f"{n:,} of {count:,}" for tag, n in common})
        self.alike.show_photos(np.array(details.alike, np.int64), from_top=True)
        self._why.setVisible(bool(details.alike) and count == 1)
        self.regions.setVisible(self._session.preferences["tagger"] == "regions")
        self._suggest()

    def _suggest(self) -> None:
        photo, ask = self._current or 0, self._session.tagging.ask
        if len(self.selected) != 1 or not self.isVisible():
            self._session.learner.cancel("suggestions")
            self.hint.clear()
            return

        def suggest(suggestions: Suggestions, tagger: str, task: Task) -> list[Suggestion]:
            return suggestions.for_photos([photo], 2 * _MOST_SUGGESTIONS, tagger, None, task)[photo]

        def show(found: list[Suggestion]) -> None:
            if photo == self._current:
                self._show_suggestions(found)

        ask(suggest, show, self.hint.setText, "suggestions", Urgency.SUGGESTIONS)
        self._session.learner.cancel("regions")
        if self.regions.isVisible() and self.regions.isChecked():
            ask(
                lambda suggestions, tagger, task: suggestions.regions(photo, tagger, task),
                lambda found: self.preview.show_regions(found.labels, found.words),
                *(self.hint.setText, "regions", Urgency.REGIONS),
            )
        else:
            self.preview.show_regions(None, [])

    def _show_suggestions(self, found: list[Suggestion]) -> None:
        likely = [one for one in found if one.confidence >= SHOWN_CONFIDENCE][:_MOST_SUGGESTIONS]
        likely.sort(key=lambda one: -one.confidence)
        self.suggestions.show_tags({one.tag: f"{min(one.confidence, 0.99):.0%}" for one in likely})
        self._suggested.setVisible(bool(likely))
        self._seen = {one.tag: one.box for one in likely if one.box}
        self._show_box()
        self.hint.setText("" if found else "Tag a few photos, and it suggests tags for the others.")


def _facts(photo: PhotoRow, details: _Details) -> str:
    lines = [f"Offline, on {details.drive}"] * photo.offline + facts.described(photo)
    lines.append(facts.breakable(readable(os.path.dirname(photo.path))))
    if details.writing:
        lines.append(f"Writing: {facts.shortened(details.writing)}")
    if details.moment:
        lines.append(f"Best moment: {facts.clock(details.moment.seconds)}")
    if details.chance is not None:
        lines.append(f"Chance of a match: {min(details.chance, 0.99):.0%}")
    if details.files[1:]:
        kinds = (os.path.splitext(path)[1][1:].upper() for path in details.files)
        lines.append(f"{' + '.join(kinds)}, tagged together")
    return "\n".join(lines)
