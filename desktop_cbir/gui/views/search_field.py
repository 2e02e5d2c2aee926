"""One line of text in which some words show as chips. To the keys, a chip is one character."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QMimeData, QPoint, QRectF, Qt, QUrl, Signal
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QHelpEvent,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextImageFormat,
)
from PySide6.QtWidgets import QTextEdit, QToolTip

from desktop_cbir.base.text import readable
from desktop_cbir.gui.desktop import local_file
from desktop_cbir.gui.theme import colours
from desktop_cbir.gui.widgets import is_for_the_window, tooltip
from desktop_cbir.records import Chip
from desktop_cbir.search.expression import Term
from desktop_cbir.search.parsing.editing import with_term_as_words, with_term_negated, without_term
from desktop_cbir.search.parsing.parser import ParsedText
from desktop_cbir.search.parsing.tokens import MAX_LENGTH

Edit = Callable[[ParsedText, Term], str]

_TYPED, _OBJECT = QTextCharFormat.Property.UserProperty, "\ufffc"
_WIDEST_LABEL = 18  # In lines' heights.
_LABELS = {"rating": "{}★ or more", "text": "Says “{}”", "kind": "Only {}s", "words": "{}"}
_LABELS |= {"date": "{}", "is": "{}"}
# What a click does, from a chip's right end to its left, and the key that does the same.
_EDITS: dict[Edit, tuple[str, str]] = {
    without_term: ("Remove", "Delete"),
    with_term_negated: ("Leave out, or want again", "-"),
    with_term_as_words: ("Make plain words", '"'),
}


def label_of(chip: Chip) -> str:
    """Return what a chip says."""
    value = chip.value.strip(">=+*★s") if chip.kind in ("rating", "kind") else chip.value
    kind = "Like tag" if chip.kind == "tag" and not chip.restricts else chip.kind.capitalize()
    text = _LABELS.get(chip.kind, f"{kind}: {{}}").format(value)
    text = f"Not {text.removeprefix('Only ')}" if chip.negated else text
    return readable(text + f" (for “{chip.typed}”)" * chip.corrected)


class SearchField(QTextEdit):
    """`chip_edited` carries an `Edit`, and where in the `text` its chip starts."""

    returned = Signal()
    typed = Signal(str)
    entered = Signal()
    picture_pasted = Signal()
    chip_edited = Signal(object, int)

    def __init__(self, example: str) -> None:
        super().__init__(acceptRichText=False, tabChangesFocus=True)
        self._example = example
        self.setLineWrapMode(QTextEdit.LineWrapMode.NoWrap)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAcceptDrops(False)
        self.setMouseTracking(True)
        self._parsed = ParsedText()
        self.setText("")

    def text(self) -> str:
        """Return the words, with each chip as it was typed."""
        return self._text_between(0, self.document().characterCount() - 1)

    def labels(self) -> list[str]:
        """Return what the chips say."""
        return [self._format_at(at).toolTip() for at in self._chips()]

    def setText(self, text: str) -> None:
        """Show a text with no chips."""
        self.show_parsed(ParsedText(text))

    def show_parsed(self, parsed: ParsedText) -> None:
        """Show a text with its terms as chips. A lone phrase about the picture stays text."""
        self._parsed, done = parsed, 0
        self.clear()
        cursor, block = self.textCursor(), QTextBlockFormat()
        block.setLineHeight(self._line - 2, block.LineHeightTypes.MinimumHeight.value)
        cursor.setBlockFormat(block)
        for term in parsed.terms:
            is_lone = term.chip not in parsed.chips and len(parsed.words) == 1
            if not is_lone and len(term.spans) == 1 and (span := term.spans[0])[0] >= done:
                cursor.insertText(parsed.text[done : span[0]], QTextCharFormat())
                cursor.insertImage(self._chip(term.chip, parsed.text[slice(*span)]))
                done = span[1]
        cursor.insertText(" ".join(parsed.text[done:].splitlines()), QTextCharFormat())
        self.setFixedHeight(self._line + 2 * round(self.document().documentMargin()) + 4)
        self.setAccessibleDescription(". ".join(self.labels()))
        self.document().clearUndoRedoStacks()
        self.document().setModified(False)

    def chip_area(self, number: int, edit: Edit) -> QRectF:
        """Return where a click makes an edit to one of the chips."""
        left, right = (self.cursorRect(self._cursor(self._chips()[number] + n)) for n in (0, 1))
        at = list(_EDITS).index(edit)
        end = right.left() - at * self._button
        start = left.left() if edit is with_term_as_words else end - self._button
        return QRectF(start, 0, end - start, self.height())

    def event(self, event: QEvent) -> bool:
        """Leave the window's shortcuts in reach, and follow a change of theme or font."""
        if is_for_the_window(event, self.document().isModified()):
            return event.type() == QEvent.Type.ShortcutOverride
        is_new_look = event.type() in (QEvent.Type.PaletteChange, QEvent.Type.FontChange)
        if is_new_look and self.isVisible() and not self.document().isModified():
            self.show_parsed(self._parsed)
        return super().event(event)

    def viewportEvent(self, event: QEvent) -> bool:
        """Say what a click on a chip would do."""
        if isinstance(event, QHelpEvent):
            found = self._edit_at(event.pos())
            text = "{} ({}, once it is selected)".format(*_EDITS[found[0]]) if found else ""
            QToolTip.showText(event.globalPos(), text and tooltip(text), self)
            return True
        return super().viewportEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Qt paints no placeholder into a text that does not wrap."""
        super().paintEvent(event)
        if self.document().isEmpty():
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(colours().quiet))
                area = self.viewport().rect().adjusted(self.cursorRect().right() + 1, 0, 0, 0)
                painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, self._example)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.entered.emit()
        super().focusInEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        shapes, is_on_chip = Qt.CursorShape, self._edit_at(event.position().toPoint())
        self.viewport().setCursor(shapes.PointingHandCursor if is_on_chip else shapes.IBeamCursor)
        super().mouseMoveEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        found = self._edit_at(event.position().toPoint())
        if found and event.button() == Qt.MouseButton.LeftButton:
            self._edit(*found)
        else:
            super().mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, cursor, before = event.key(), self.textCursor(), self.text()
        pressed = "Delete" if key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace) else event.text()
        edit = next((edit for edit, (_, own) in _EDITS.items() if own == pressed), None)
        passed = cursor.position() - (key == Qt.Key.Key_Left)
        is_step = key in (Qt.Key.Key_Left, Qt.Key.Key_Right) and not cursor.hasSelection()
        if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.returned.emit()
        elif edit and cursor.selectedText() == _OBJECT:
            self._edit(edit, cursor.selectionStart())
        elif is_step and passed in self._chips():
            cursor.setPosition(passed + (key == Qt.Key.Key_Right), QTextCursor.MoveMode.KeepAnchor)
            self.setTextCursor(cursor)
        else:
            if (
                event.text().isprintable()
                and event.text()
                and cursor.position() - 1 in self._chips()
            ):
                self._part_from_chip(event.text())
            super().keyPressEvent(event)
            if self.text() != before:
                self.typed.emit(self.text())

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return source.hasImage() or super().canInsertFromMimeData(source)

    def insertFromMimeData(self, source: QMimeData) -> None:
        if source.hasImage() or local_file(source):
            self.picture_pasted.emit()
        else:  # One character past the limit is enough for it to be refused.
            words = " ".join(source.text()[: MAX_LENGTH + 1].replace(_OBJECT, " ").splitlines())
            self.textCursor().insertText(words, QTextCharFormat())

    def createMimeDataFromSelection(self) -> QMimeData:
        # One that Python made would crash the program, if it were on the clipboard at the end.
        cursor, content = self.textCursor(), super().createMimeDataFromSelection()
        content.text()  # It fills itself at the first reading.
        content.clear()
        content.setText(self._text_between(cursor.selectionStart(), cursor.selectionEnd()))
        return content

    @property
    def _line(self) -> int:
        return self.fontMetrics().height() + 4

    @property
    def _button(self) -> int:
        return round(0.8 * self._line)

    def _part_from_chip(self, typed: str) -> None:
        """A letter right after a chip starts a new word, and does not change the chip's own."""
        if typed.isalnum() and not self.textCursor().hasSelection():
            self.textCursor().insertText(" ", QTextCharFormat())

    def _edit(self, edit: Edit, position: int) -> None:
        self.chip_edited.emit(edit, len(self._text_between(0, position)))

    def _edit_at(self, point: QPoint) -> tuple[Edit, int] | None:
        chips = ((edit, n, at) for n, at in enumerate(self._chips()) for edit in _EDITS)
        return next(((e, at) for e, n, at in chips if self.chip_area(n, e).contains(point)), None)

    def _chips(self) -> list[int]:
        document = self.document()
        return [
            at for at in range(document.characterCount()) if document.characterAt(at) == _OBJECT
        ]

    def _cursor(self, position: int) -> QTextCursor:
        (cursor := QTextCursor(self.document())).setPosition(position)
        return cursor

    def _format_at(self, position: int) -> QTextCharFormat:
        return self._cursor(position + 1).charFormat()

    def _text_between(self, start: int, end: int) -> str:
        (cursor := self._cursor(start)).setPosition(end, QTextCursor.MoveMode.KeepAnchor)
        first, *rest = cursor.selectedText().split(_OBJECT)
        chips = (self._format_at(at) for at in self._chips() if at >= start)
        pairs = zip(chips, rest, strict=False)
        return first + "".join(chip.stringProperty(_TYPED) + after for chip, after in pairs)

    def _chip(self, chip: Chip, typed: str) -> QTextImageFormat:
        """Paint a chip, and return the format of the character that shows it."""
        line, button, ratio, look = self._line, self._button, self.devicePixelRatioF(), colours()
        text = self.fontMetrics().elidedText(
            label_of(chip), Qt.TextElideMode.ElideMiddle, _WIDEST_LABEL * line
        )
        width = self.fontMetrics().horizontalAdvance(text) + line // 2 + 2 * button + 2
        image = QImage(
            round(width * ratio), round(line * ratio), QImage.Format.Format_ARGB32_Premultiplied
        )
        image.setDevicePixelRatio(ratio)
        image.fill(Qt.GlobalColor.transparent)
        with QPainter(image) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(self.font())
            painter.setPen(QColor(look.no if chip.negated else look.tint))
            painter.setBrush(QColor(look.base if chip.negated else look.tint))
            painter.drawRoundedRect(QRectF(0.5, 0.5, width - 1, line - 1), line / 2, line / 2)
            painter.setPen(QColor(look.text))
            painter.drawText(
                QRectF(0.4 * line, 0, width, line), Qt.AlignmentFlag.AlignVCenter, text
            )
            painter.setPen(QColor(look.quiet))
            for at, sign in enumerate("×+" if chip.negated else "×−", 1):
                area = QRectF(width - at * button - 2, 0, button, line)
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter, sign)
        name, look_of_it = f"chip{len(self._chips())}", QTextImageFormat()
        self.document().addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), image)
        look_of_it.setName(name)
        look_of_it.setWidth(width)
        look_of_it.setHeight(line)
        look_of_it.setVerticalAlignment(QTextCharFormat.VerticalAlignment.AlignBottom)
        look_of_it.setToolTip(label_of(chip))
        look_of_it.setProperty(_TYPED, typed)
        return look_of_it
