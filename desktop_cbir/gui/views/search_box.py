"""The search box: words, the chips that some of them became, and completions."""

from functools import partial

from PySide6.QtCore import QStringListModel, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QCompleter, QFrame

from desktop_cbir.gui.desktop import local_file
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.views.chips import ChipLook, Chips
from desktop_cbir.gui.widgets import LineEdit, named, row
from desktop_cbir.records import Chip
from desktop_cbir.search.parsing import ParsedText

_LABELS = {"rating": "{}★ or more", "text": "Says “{}”", "kind": "Only {}s"}


def _label(chip: Chip) -> str:
    value = chip.value
    if chip.kind in _LABELS:
        return _LABELS[chip.kind].format(value if chip.kind == "text" else value.strip(">=+*★s"))
    kind = "Like tag" if chip.kind == "tag" and not chip.restricts else chip.kind.capitalize()
    return value if chip.kind == "date" else f"{kind}: {value}"


class _Words(LineEdit):
    picture_pasted = Signal()
    backed_out = Signal()
    entered = Signal()

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.entered.emit()
        super().focusInEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_paste = event.matches(QKeySequence.StandardKey.Paste)
        content = QApplication.clipboard().mimeData() if is_paste else None
        if content and (content.hasImage() or local_file(content)):
            self.picture_pasted.emit()
        elif event.key() == Qt.Key.Key_Backspace and not self.text() and not event.isAutoRepeat():
            self.backed_out.emit()
        else:
            super().keyPressEvent(event)


class SearchBox(QFrame):
    """`rewritten` carries the whole text after a chip was removed or made into words."""

    rewritten = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("box")
        self._session, self._text, self.parsed = session, "", ParsedText()
        self.words, self.chips = named(_Words(maxLength=1000), "Search"), Chips()
        self.words.setAcceptDrops(False)
        self.words.setMinimumWidth(120)
        self.words.setPlaceholderText("What, where or when: tram Lisbon 2019. Or drop a photo here")
        self.offers = QStringListModel(self)
        self.completer = QCompleter(self.offers, self)
        self.completer.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self.completer.setWidget(self.words)
        self.completer.highlighted[str].connect(self.words.setText)  # type: ignore[index]
        self.completer.activated[str].connect(self.words.setText)  # type: ignore[index]
        self.words.entered.connect(self._prepare)
        self.words.textEdited.connect(self._complete)
        self.words.backed_out.connect(lambda: [*map(self._remove, self.parsed.chips[-1:])])
        self.setLayout(row(self.words, self.chips, margin=2, grow=self.words))

    def text(self) -> str:
        """Return the words together with what the chips were typed as."""
        words = self.words.text().strip()
        return self._text if words == self.parsed.typed else self._joined(words)

    def end_completion(self) -> None:
        """Take the list of completions away."""
        self._session.editor.cancel("completions")
        self.words.setModified(False)
        self._offer([])

    def show_text(self, text: str, again: bool = False) -> None:
        """Show a search's text, once the library has said what it makes of it."""

        def show(parsed: ParsedText) -> None:
            if self.words.text() == before:  # Or the user has typed on.
                self.words.setText(parsed.typed)
            self.parsed = parsed
            self.chips.show_chips(list(map(self._look, parsed.chips)))

        if text != self._text or (again and self.text() == text):
            self._text, before, read = (
                text,
                self.words.text(),
                self._session.library.searching.parse,
            )
            self._session.editor.submit(
                *(lambda _: read(text), show, "chips"),
                failed=lambda _: show(ParsedText(text, text)),
            )

    def _look(self, chip: Chip) -> ChipLook:
        as_words = f"Search for “{chip.value}” as plain words", partial(self._remove, chip, True)
        return ChipLook(_label(chip), partial(self._remove, chip), as_words)

    def _remove(self, chip: Chip, as_words: bool = False) -> None:
        words = chip.typed.partition(":")[2].strip(' "“”„') if ":" in chip.typed else chip.typed
        quoted = f' "{words}"' * as_words
        self.rewritten.emit(self._joined(self.words.text().strip() + quoted, chip))

    def _joined(self, words: str, but: Chip | None = None) -> str:
        return " ".join([words, *(c.typed for c in self.parsed.chips if c != but)]).strip()

    def _prepare(self) -> None:
        """Have the library's names gathered before the first letter is typed."""
        complete = self._session.library.searching.completions
        self._session.editor.submit(lambda _: complete("a"), None, "names", priority=-1)

    def _complete(self, text: str) -> None:
        complete = self._session.library.searching.completions
        self._session.editor.submit(lambda _: complete(text), self._offer, "completions")

    def _offer(self, texts: list[str]) -> None:
        self.offers.setStringList(texts := [each for each in texts if each != self.words.text()])
        if texts and self.words.hasFocus():
            self.completer.complete()
        if popup := self.completer.popup():
            popup.setCurrentIndex(self.offers.index(-1))
            popup.setVisible(bool(texts) and popup.isVisible())
