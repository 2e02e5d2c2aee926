"""Settling duplicates, a group at a time."""

import os
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import (
    QButtonGroup,
    QCheckBox,
    QListWidget,
    QRadioButton,
    QScrollArea,
    QWidget,
)
from shiboken6 import isValid

from desktop_cbir.base.tasks import Task
from desktop_cbir.base.text import counted, readable
from desktop_cbir.gui import facts
from desktop_cbir.gui.dialogs.identical import IdenticalDialog
from desktop_cbir.gui.dialogs.prompts import Dialog, confirm
from desktop_cbir.gui.state.folder import Urgency
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.widgets import button, column, label, named, panel, row
from desktop_cbir.library.browser import PhotoRow
from desktop_cbir.library.copies import Group
from desktop_cbir.records import Progress

_MOST_SIDE_BY_SIDE, _MOST_LISTED = 12, 2000
_PICTURE = QSize(300, 230)


class _Card(NamedTuple):
    """What is shown of a copy. Two with the same `home` lie in one added folder, on one drive."""

    photo: PhotoRow
    image: QImage
    tags: list[str]
    home: object


def _title(group: Group) -> str:
    name = readable(os.path.basename(group.photos[0].path))
    return f"{len(group.photos)} {'exact' if group.exact else 'near'}  ·  {name}"


class DuplicatesDialog(Dialog):
    """An action touches only the copies that are on show."""

    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, "Duplicates")
        self._owner, self._session, self._copies = parent, session, session.library.copies
        self._groups: list[Group] = []
        self._shown: list[PhotoRow] = []
        self._homes: dict[int, object] = {}
        self._ticks: dict[int, QCheckBox] = {}
        self.list = named(QListWidget(), "Groups of duplicates")
        self.list.setFixedWidth(220)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.currentRowChanged.connect(self._read)
        self.heading, self.note = (
            label("Looking for duplicates…", "heading"),
            label("", "quiet", True),
        )
        self.cards, self.keepers = QScrollArea(widgetResizable=True), QButtonGroup(self)
        self.keepers.idClicked.connect(self._follow_keeper)
        self.cards.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._tools = panel(
            row(
                button("&Merge their tags", self._merge, "Give each the tags of all"),
                button("&Not duplicates", self._keep_apart, "Never group these again"),
                button("Move the others to the &trash…", self._ask_to_trash),
                None,
                button("All &identical copies…", self._show_identical, "Settle many at once"),
            )
        )
        self._tools.hide()
        detail = column(self.heading, self.note, self.cards, self._tools, grow=self.cards)
        self.resize(parent.window().size() * 0.9)
        self.present(body := row(self.list, detail, grow=detail), grow=body)
        self.finished.connect(self._forget)
        session.learner.progressed.connect(self._show_progress)
        session.learner.submit(self._copies.groups, self._list, "groups", Urgency.REVIEW)

    def _show_progress(self, progress: Progress | None) -> None:
        if progress and progress.total and self._session.learner.is_busy("groups"):
            self.note.setText(f"{progress.stage}: {progress.done:,} of {progress.total:,}")

    def _list(self, groups: list[Group], place: int = 0) -> None:
        self._groups = groups
        self.list.blockSignals(True)
        self.list.clear()
        self.list.addItems(list(map(_title, groups[:_MOST_LISTED])))
        self.list.setCurrentRow(min(place, self.list.count() - 1))
        self.list.blockSignals(False)
        self.list.setFocus()
        self._read()

    def _read(self) -> None:
        browser, place = self._session.library.browser, self.list.currentRow()
        photos = self._groups[place].photos[:_MOST_SIDE_BY_SIDE] if place >= 0 else []

        def read(_: Task) -> list[_Card]:
            tags, home = browser.tags(photo.id for photo in photos), self._copies.homes()
            jpegs = (browser.thumbnail(photo.picture) or b"" for photo in photos)
            return [
                _Card(p, QImage.fromData(j), tags[p.id], home(p.path))
                for p, j in zip(photos, jpegs, strict=True)
            ]

        self._shown = []
        self._session.editor.submit(read, self._show, "group")

    def _show(self, shown: list[_Card]) -> None:
        self._shown = [each.photo for each in shown]
        self._homes = {each.photo.id: each.home for each in shown}
        self._ticks = {
            photo.id: QCheckBox("It may be your backup. Trash it too") for photo in self._shown
        }
        cards = [self._card(place, *each[:3]) for place, each in enumerate(shown)]
        self.cards.setWidget(panel(row(*cards, None, margin=4)))
        self._follow_keeper()
        self._tools.setVisible(bool(shown))
        self.heading.setText("No duplicates are left.")
        self.note.setText(
            "A copy is not listed if only it has something, or if its drive has no trash."
        )
        if shown:
            group, place = self._groups[self.list.currentRow()], self.list.currentRow() + 1
            kind = "exact copies" if group.exact else "near copies"
            self.heading.setText(
                f"{len(group.photos)} {kind}  ·  {place:,} of {len(self._groups):,}"
            )
            self.note.setText(
                "They have the same pixels, and the best one holds all that the others do."
                if group.exact
                else "The others are the best one, saved at another size or quality, or turned."
            )

    def _card(self, place: int, photo: PhotoRow, image: QImage, tags: list[str]) -> QWidget:
        picture, keep = label(), QRadioButton(f"Keep this one{' (best)' * (place == 0)}")
        picture.setFixedSize(_PICTURE)
        picture.setAlignment(Qt.AlignmentFlag.AlignCenter)
        if not image.isNull():
            fit, smooth = (
                Qt.AspectRatioMode.KeepAspectRatio,
                Qt.TransformationMode.SmoothTransformation,
            )
            picture.setPixmap(QPixmap.fromImage(image.scaled(_PICTURE, fit, smooth)))
        self.keepers.addButton(keep, photo.id)
        keep.setChecked(place == 0)
        folder, name = os.path.split(readable(photo.path))
        lines = ["Offline"] * photo.offline + facts.described(photo)
        lines += [f"Tags: {facts.shortened('; '.join(tags))}"] * bool(tags)
        texts = label(name, "heading", True), label(facts.breakable(folder), wrap=True)
        card = panel(
            column(
                picture,
                keep,
                self._ticks[photo.id],
                *texts,
                label("\n".join(lines), "quiet", True),
                None,
            )
        )
        card.setFixedWidth(_PICTURE.width())
        return card

    def _follow_keeper(self) -> None:
        """A copy in another added folder than the kept one stays, unless the user ticks it."""
        for photo, tick in self._ticks.items():
            is_elsewhere = self._homes[photo] != self._homes.get(self.keepers.checkedId())
            tick.setVisible(is_elsewhere)
            tick.setChecked(not is_elsewhere)

    def _merge(self) -> None:
        ids = [photo.id for photo in self._shown]
        self._change(lambda: self._copies.merge_tags(ids), [])

    def _keep_apart(self) -> None:
        ids = [photo.id for photo in self._shown]
        self._change(lambda: self._copies.keep_apart(ids), ids)

    def _show_identical(self) -> None:
        IdenticalDialog(self._owner, self._session)
        self.close()

    def _ask_to_trash(self) -> None:
        """Find out what would go, or why it cannot, before asking."""
        keep = self.keepers.checkedId()
        others = [p.id for p in self._shown if p.id != keep and self._ticks[p.id].isChecked()]
        if not others:
            self.note.setText("The others lie in another folder or drive. Tick those that may go.")
            return
        for kept in (photo for photo in self._shown if photo.id == keep):
            self._session.editor.submit(
                partial(self._copies.files_to_trash, keep, others),
                partial(self._confirm_trash, kept, others),
                "group to trash",
                failed=self.note.setText,
            )

    def _confirm_trash(self, kept: PhotoRow, others: list[int], files: list[str]) -> None:
        listed = "\n".join(facts.breakable(readable(path)) for path in files)
        text = (
            f"Move {counted(len(files), 'file')} to the system’s trash?\n\n{listed}\n\n"
            f"This one stays, and gets their tags:\n{facts.breakable(readable(kept.path))}\n\n"
            "Only the trash can bring them back; Undo cannot."
        )
        trash = partial(self._change, partial(self._copies.trash, kept.id, others), others)
        confirm(self, "Move to Trash", text, "Move to trash", trash)

    def _change(self, write: Callable[[], object], settled: list[int]) -> None:
        place, session = self.list.currentRow(), self._session

        def go_on(_: object) -> None:
            if isValid(self):
                groups = [
                    group._replace(photos=[p for p in group.photos if p.id not in settled])
                    for group in self._groups
                ]
                self._list([group for group in groups if group.photos[1:]], place)

        def failed(message: str) -> None:
            (self.note.setText if isValid(self) else session.failed.emit)(message)

        if self._shown:
            session.editor.submit(lambda _: write(), go_on, failed=failed)
            session.history.refresh()
            session.look_for_changes()

    def _forget(self) -> None:
        self._session.learner.cancel("groups")
        self._session.editor.cancel("group")
        self._session.editor.cancel("group to trash")
