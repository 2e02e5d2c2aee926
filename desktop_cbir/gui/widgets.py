"""Small widgets and layouts in which the user's text is always plain text."""

import html
from collections.abc import Callable, Mapping
from typing import TypeVar

from PySide6.QtCore import QEvent, QStringListModel, Qt
from PySide6.QtGui import QFont, QKeyEvent, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QCompleter,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QPushButton,
    QSizePolicy,
    QSplitter,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from desktop_cbir.base.text import MAX_TAG_LENGTH

Box = TypeVar("Box", bound=QBoxLayout)
Widget = TypeVar("Widget", bound=QWidget)
Item = QWidget | QLayout | None


def tooltip(text: str) -> str:
    """Return a tooltip that shows the text as it is."""
    return f"<p style='white-space: pre-wrap'>{html.escape(text)}</p>"


def literal(text: str) -> str:
    """Return text for a button or a menu, where one ampersand would mark a shortcut."""
    return text.replace("&", "&&")


def named(widget: Widget, name: str) -> Widget:
    """Give a control the name that a screen reader says."""
    widget.setAccessibleName(name)
    return widget


def label(text: str = "", style: str = "", wrap: bool = False) -> QLabel:
    """Return a label. `style` is "quiet", "heading" or "title"."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("style", style)
    if style == "title":
        widget.setFont(QFont(widget.font().family(), 2 * widget.font().pointSize()))
    if wrap:  # A long unbroken name must not widen the window.
        widget.setMinimumWidth(1)
    return widget


class ShortLabel(QLabel):
    """One line that takes the spare width, and ends in an ellipsis when there is too little."""

    def __init__(self, text: str = "", style: str = "") -> None:
        super().__init__(text, textFormat=Qt.TextFormat.PlainText)
        self.setProperty("style", style)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.drawText(
                self.contentsRect().adjusted(self.margin(), 0, 0, 0),
                Qt.AlignmentFlag.AlignVCenter,
                text,
            )


def button(
    text: str, act: Callable[[], object], tip: str = "", primary: bool = False
) -> QPushButton:
    """Return a push button."""
    widget = QPushButton(text, autoDefault=False)
    widget.setToolTip(tip and tooltip(tip))
    widget.setProperty("primary", primary)
    widget.clicked.connect(lambda: act())
    return widget


def link(text: str, act: Callable[[], object], tip: str = "") -> QPushButton:
    """Return a button that looks like a line of text."""
    widget = button(text, act, tip)
    widget.setObjectName("link")
    return widget


def sign_button(sign: str, name: str, act: Callable[[], object]) -> QToolButton:
    """Return a small button that shows one character, and says what it does to a screen reader."""
    widget = named(QToolButton(), name)
    widget.setText(sign)
    widget.setToolTip(tooltip(name))
    widget.clicked.connect(lambda: act())
    return widget


def choice(name: str, options: Mapping[str, str], current: str = "") -> QComboBox:
    """Return a list of the options' texts, whose `currentData` is the chosen key."""
    widget = named(QComboBox(), name)
    for key, text in options.items():
        widget.addItem(text, key)
    widget.setCurrentIndex(max(0, widget.findData(current)))
    return widget


class LineEdit(QLineEdit):
    """A field that leaves the window's shortcuts in reach."""

    def event(self, event: QEvent) -> bool:
        if is_for_the_window(event, self.isModified()):
            return event.type() == QEvent.Type.ShortcutOverride
        return super().event(event)


def is_for_the_window(event: QEvent, is_modified: bool) -> bool:
    """Have a field ignore the window's shortcuts, and return whether it did.

    On Linux, a field would take Ctrl+E and others to edit by. It keeps Undo while it `is_modified`.
    """
    if not isinstance(event, QKeyEvent) or not Qt.Key.Key_A <= event.key() <= Qt.Key.Key_Z:
        return False
    keys, held = QKeySequence.StandardKey, Qt.KeyboardModifier
    own = [keys.SelectAll, keys.Copy, keys.Cut, keys.Paste, *[keys.Undo, keys.Redo] * is_modified]
    is_shortcut = event.modifiers() & ~held.ShiftModifier == held.ControlModifier
    if is_shortcut := is_shortcut and not any(map(event.matches, own)):
        event.ignore()
    return is_shortcut


def line_edit(name: str, placeholder: str = "") -> QLineEdit:
    """Return a field for one line of text."""
    return named(LineEdit(placeholderText=placeholder), name)


def tag_edit(names: QStringListModel, placeholder: str = "") -> QLineEdit:
    """Return a field that completes any part of a known tag."""
    widget = line_edit("Tag", placeholder)
    widget.setMaxLength(MAX_TAG_LENGTH + 1)
    completer = QCompleter(names, widget)
    completer.setFilterMode(Qt.MatchFlag.MatchContains)
    completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
    widget.setCompleter(completer)
    return widget


def row(*items: Item, margin: int = 0, grow: Item = None) -> QHBoxLayout:
    """Lay items side by side. None is empty space, and `grow` takes what is spare."""
    return _fill(QHBoxLayout(), items, margin, grow)


def column(*items: Item, margin: int = 0, grow: Item = None, gap: int = 8) -> QVBoxLayout:
    """Lay items one under another."""
    layout = _fill(QVBoxLayout(), items, margin, grow)
    layout.setSpacing(gap)
    return layout


def panel(layout: QLayout) -> QWidget:
    """Return a widget that holds a layout."""
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def _fill(layout: Box, items: tuple[Item, ...], margin: int, grow: Item) -> Box:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(8)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item, int(item is grow))
        else:
            layout.addWidget(item, int(item is grow))
    return layout


def splitter(orientation: Qt.Orientation, *panels: QWidget) -> QSplitter:
    """Return panels whose sizes the user can change."""
    widget = QSplitter(orientation, handleWidth=1, childrenCollapsible=False)
    for each in panels:
        widget.addWidget(each)
    return widget
