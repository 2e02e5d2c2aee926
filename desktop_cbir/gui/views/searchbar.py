"""The top of the window: what to look for, and the next round."""

import tempfile
from collections.abc import Callable
from itertools import chain
from pathlib import Path

from PySide6.QtCore import QMimeData, Qt, Signal
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QApplication, QWidget

from desktop_cbir.base.tasks import Task
from desktop_cbir.errors import explained
from desktop_cbir.gui.boxes import within
from desktop_cbir.gui.desktop import local_file
from desktop_cbir.gui.dialogs.models import ask_for_recommended
from desktop_cbir.gui.icons import IconButton
from desktop_cbir.gui.state.folder import Urgency
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.views.search_box import SearchBox
from desktop_cbir.gui.widgets import button, label, row
from desktop_cbir.query import Cutout
from desktop_cbir.records import Box
from desktop_cbir.search.parsing.language import key_of, user_language
from desktop_cbir.search.parsing.parser import ParsedText


def _subjects(parsed: ParsedText) -> set[object]:
    return {(term.words, term.tags, term.is_negated) for term in parsed.terms if term.is_learned}


def _names_a_thing(words: str) -> bool:
    return any(map(user_language().is_thing, key_of(words).split()))


class SearchBar(QWidget):
    """Words, pictures from outside, and the state of the search."""

    open_wanted = Signal()
    searched = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._finder = session, session.finder
        self.box = SearchBox(session)
        self.box.rewritten.connect(self._search_words)
        self.box.returned.connect(self.go)
        self.box.picture_pasted.connect(self.paste)
        self.picture, self.state = label(), label(style="quiet")
        self.picture.setToolTip("The picture that is being searched for")
        self.next = button("Search", self.go, "Learn from your marks (Enter)", primary=True)
        self.reset = button("Start over", self._finder.start, "Clear the search and its marks")
        opener = IconButton("folder-open", "Open another folder…", self.open_wanted.emit, "Ctrl+O")
        items = opener, self.picture, self.box, self.state, self.reset, self.next
        self.setLayout(row(*items, margin=4, grow=self.box))
        self._finder.query_changed.connect(self._show)
        self._finder.round_changed.connect(self._read_again)
        self._show()

    def go(self) -> None:
        """Search for the words if they have changed, or else run the next round."""
        text, query = self.box.text().strip(), self._finder.query
        self.box.end_completion()
        if text != query.text:
            self._search_words(text)
            return
        if query.is_blank:
            self._session.noticed.emit("Type what you are after, or select a photo and press S.")
        self.box.show_parsed(self.box.parsed if self.box.parsed.text == text else ParsedText(text))
        self._finder.next_round()
        self.searched.emit()

    def paste(self) -> None:
        """Search for the picture on the clipboard."""
        self.search_for(QApplication.clipboard().mimeData())

    def search_for(self, content: QMimeData) -> None:
        """Search for a picture that was dropped or pasted."""
        if path := local_file(content):
            self.search_file(path)
        elif content.hasImage():
            image = QImage(content.imageData())
            self._search_picture(lambda: self._encode(image))
        else:
            self._session.failed.emit("That is not a picture. Copy or drop an image or a file.")

    def search_file(self, path: str, box: Box | None = None, seconds: float | None = None) -> None:
        """Search for a file, or a part or a frame of it."""
        self._search_picture(lambda: self._session.library.searching.picture(path, box, seconds))

    def _search_words(self, text: str, marks_hold: bool | None = None) -> None:
        """Search for a text. After a chip was edited, it is known whether the `marks_hold`."""
        session, searching = self._session, self._session.library.searching

        def read(_: Task) -> tuple[ParsedText, list[str]]:
            return (parsed := searching.parse(text)), searching.unread(parsed)

        def search(found: tuple[ParsedText, list[str]]) -> None:
            (parsed, unread), old, query = found, _subjects(self.box.parsed), self._finder.query
            # Until the first index has ended, other words may yet prove to be places or writing.
            if unread and (not session.indexing.is_first or any(map(_names_a_thing, unread))):
                session.noticed.emit(f"Searching for “{unread[0]}” needs the SigLIP 2 model.")
                if len(unread) == len(parsed.terms):
                    ask_for_recommended(self, session)
                    return
            # New words replace an old search, but join examples and marks that had no round yet.
            if marks_hold is False:
                self._finder.start(
                    text=text, examples=query.examples, pictures=query.pictures, tag=query.tag
                )
            elif marks_hold or old == _subjects(parsed) or not (old or query.round):
                self._finder.refine(text=text)
            else:
                self._finder.start(text=text)
            if marks_hold is None:
                self.searched.emit()

        session.editor.submit(read, search, "words", failed=session.noticed.emit)

    def _search_picture(self, read: Callable[[], Cutout]) -> None:
        def search(cutout: Cutout) -> None:
            self._finder.start(pictures=(cutout,))
            self.searched.emit()

        def work(task: Task) -> Cutout:
            task.report("Reading the picture")
            return read()

        self._session.learner.submit(work, search, "picture", Urgency.ROUND)

    def _read_again(self) -> None:
        self.box.show_search(self._finder.query.text, again=True)

    def _encode(self, image: QImage) -> Cutout:
        with explained("keep the pasted picture"), tempfile.TemporaryDirectory() as folder:
            image.save(str(path := Path(folder, "pasted.png")), quality=90)
            return self._session.library.searching.picture(path)

    def _example(self) -> Cutout | None:
        """Return the first picture that is being searched for."""
        query = self._finder.query
        rows = self._session.library.browser.rows(query.examples[:1]) if query.examples else {}
        stored = (Cutout(b"", None, row.picture, None) for row in rows.values())
        return next(chain(query.pictures, stored), None)

    def _show(self) -> None:
        finder, query, browser = self._finder, self._finder.query, self._session.library.browser
        self.box.show_search(query.text)
        pixmap, example = QPixmap(), self._example()
        if example and pixmap.loadFromData(
            example.jpeg or browser.thumbnail(example.picture) or b""
        ):
            if not example.jpeg and example.box:  # A face is not stored.
                pixmap = pixmap.copy(within(pixmap.rect().toRectF(), example.box).toAlignedRect())
            ratio = self.devicePixelRatioF()
            pixmap = pixmap.scaledToHeight(
                round(28 * ratio), Qt.TransformationMode.SmoothTransformation
            )
            pixmap.setDevicePixelRatio(ratio)
        self.picture.setPixmap(pixmap)
        self.picture.setVisible(bool(pixmap))
        yes, no = len({*query.relevant, *query.examples}), len(query.irrelevant)
        doing = "waiting for the index…" if finder.is_waiting else "searching…"
        parts = [
            finder.name or query.tag,
            f"Round {finder.round_number}" * bool(finder.round_number),
        ]
        parts += [f"{yes:,} yes, {no:,} no" * bool(yes or no), doing * finder.is_ranking]
        self.state.setText("  ·  ".join(part[:40] for part in parts if part))
        self.next.setText(
            "Next round"
            if finder.round and (query.marks or not finder.round.is_exact)
            else "Search"
        )
        self.reset.setVisible(not query.is_blank)
