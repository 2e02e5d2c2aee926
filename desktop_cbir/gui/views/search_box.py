"""The search box: its field, what the library makes of the text, and completions."""

from PySide6.QtCore import QStringListModel, Signal
from PySide6.QtWidgets import QCompleter

from desktop_cbir.base.tasks import Task
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.views.search_field import Edit, SearchField
from desktop_cbir.search.parsing.editing import with_term_negated
from desktop_cbir.search.parsing.parser import ParsedText


class SearchBox(SearchField):
    """`rewritten` carries the whole text after a chip was edited, and whether marks still hold."""

    rewritten = Signal(str, bool)

    def __init__(self, session: Session) -> None:
        super().__init__("Try: a dog on the beach, last summer. Or drop a photo here")
        self.setObjectName("box")
        self.setAccessibleName("Search")
        self.setMinimumWidth(120)
        self._session, self._searching = session, session.library.searching
        self._searched, self.parsed = "", ParsedText()
        self.offers = QStringListModel(self)
        self.completer = QCompleter(self.offers, self)
        self.completer.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self.completer.setWidget(self)
        self.completer.highlighted[str].connect(self._take)  # type: ignore[index]
        self.completer.activated[str].connect(self._take)  # type: ignore[index]
        self.entered.connect(self._prepare)
        self.typed.connect(self._complete)
        self.chip_edited.connect(self._rewrite)

    def end_completion(self) -> None:
        """Take the list of completions away."""
        self._session.editor.cancel("completions")
        self.document().setModified(False)
        self._offer([])

    def show_search(self, text: str, again: bool = False) -> None:
        """Show a search's text, once the library has said what it makes of it."""

        def show(parsed: ParsedText) -> None:
            is_shown = again and parsed == self.parsed
            self.parsed = parsed
            if self.text() == before and not is_shown:  # Or the user has typed on.
                self.show_parsed(parsed)

        if text != self._searched or (again and self.text() == text):
            self._searched, before = text, self.text()
            self._session.editor.submit(
                lambda _: self._searching.parse(text),
                show,
                "chips",
                failed=lambda _: show(ParsedText(text)),
            )

    def _take(self, completion: str) -> None:
        if completion != self.text() and completion in self.offers.stringList():
            self.setText(completion)

    def _rewrite(self, edit: Edit, start: int) -> None:
        """The text is read again first, since the user may have typed beside the chip."""
        text = self.text()

        def rewritten(_: Task) -> str:
            parsed = self._searching.parse(text)
            own = (term for term in parsed.terms if any(start < end for _, end in term.spans))
            return edit(parsed, term) if (term := next(own, None)) else text

        self.end_completion()
        self._session.editor.submit(
            rewritten,
            lambda new: self.rewritten.emit(new, edit is not with_term_negated),
            "words",
            failed=self._session.noticed.emit,
        )

    def _prepare(self) -> None:
        """Have the library's names gathered before the first letter is typed."""
        self._session.editor.submit(
            lambda _: self._searching.completions("a"), None, "names", priority=-1
        )

    def _complete(self, text: str) -> None:
        self._session.editor.submit(
            lambda _: self._searching.completions(text), self._offer, "completions"
        )

    def _offer(self, texts: list[str]) -> None:
        self.offers.setStringList(texts := [each for each in texts if each != self.text()])
        if texts and self.hasFocus():
            self.completer.complete()
        if popup := self.completer.popup():
            popup.setCurrentIndex(self.offers.index(-1))
            popup.setVisible(bool(texts) and popup.isVisible())
