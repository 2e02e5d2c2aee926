"""Choosing which photos go into which album."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QListWidget, QWidget

from desktop_cbir.base.arrays import Ints
from desktop_cbir.base.text import MAX_TAG_LENGTH, folded, leaf, tidy_tag
from desktop_cbir.gui.dialogs.prompts import Dialog
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.widgets import choice, line_edit, named
from desktop_cbir.records import ALBUMS


def ask_for_album(
    parent: QWidget, session: Session, scopes: Mapping[str, Ints], albums: list[str]
) -> None:
    """Offer the `albums` that there are, or a new one. `scopes` has the photos by their words."""
    dialog = Dialog(parent, "Add to Album", "Add")
    scope = choice("Photos to add", {text: text for text in scopes})
    name, known = line_edit("Album", "The album’s name"), named(QListWidget(), "Albums")
    name.setMaxLength(MAX_TAG_LENGTH)
    known.addItems(list(map(leaf, albums)))
    known.setHidden(not albums)
    known.currentTextChanged.connect(name.setText)
    known.itemDoubleClicked.connect(dialog.accept)
    down = QShortcut(Qt.Key.Key_Down, name, lambda: known.setCurrentRow(0))
    down.activated.connect(known.setFocus)
    down.setContext(Qt.ShortcutContext.WidgetShortcut)
    name.textChanged.connect(lambda typed: dialog.go.setEnabled(bool(tidy_tag(typed))))
    dialog.go.setEnabled(False)

    def add() -> None:
        typed = tidy_tag(name.text())
        same = (tag for tag in albums if folded(typed) in (folded(tag), folded(leaf(tag))))
        session.tagging.add_to_album(scopes[scope.currentData()], next(same, f"{ALBUMS}|{typed}"))

    dialog.accepted.connect(add)
    dialog.present(scope, name, known)
    name.setFocus()
