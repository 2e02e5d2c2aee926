"""Naming people: the groups of faces that have no name yet, and the faces of each person."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QSignalBlocker, QSize, QStringListModel, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QListView, QPushButton, QWidget

from desktop_cbir.base.boxes import Place
from desktop_cbir.base.text import counted
from desktop_cbir.gui.dialogs.models import ask_for_faces
from desktop_cbir.gui.dialogs.prompts import Dialog
from desktop_cbir.gui.drawing.face_list import FaceList
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.widgets import button, column, label, named, panel, row, tag_edit
from desktop_cbir.library.recogniser import FoundFace, Groups

_MOST_GROUPS, _FACE_SIDE = 1000, 104
_UNNAMED, _NAMED, _HIDDEN = "unnamed", "named", "hidden"
_HINTS = {
    _UNNAMED: "Take out any face that does not belong, then type who this is and press Enter.",
    _NAMED: "Take out any face that is somebody else. Another person’s name merges the two.",
    _HIDDEN: "These are never offered for naming, and get no suggestions.",
}


class _Entry(NamedTuple):
    """A group with the `name` that is suggested for it, a person, or the hidden faces."""

    kind: str
    name: str
    faces: list[FoundFace]

    @property
    def title(self) -> str:
        if self.kind == _UNNAMED:
            return f"{self.name}?" if self.name else "Who is this?"
        return self.name or "Hidden"


def _entries(groups: Groups) -> list[_Entry]:
    def likely_name(faces: list[FoundFace]) -> str:
        [(name, count)] = Counter(face.suggested for face in faces).most_common(1)
        return name if name and 2 * count > len(faces) else ""

    unnamed = [_Entry(_UNNAMED, likely_name(each), each) for each in groups.unnamed[:_MOST_GROUPS]]
    people = [_Entry(_NAMED, *person) for person in groups.named.items()]
    # Lone faces are mostly passers-by, so they come last.
    return sorted(
        [*unnamed, *people, *[_Entry(_HIDDEN, "", groups.hidden)] * bool(groups.hidden)],
        key=lambda each: each.kind == _UNNAMED and len(each.faces) == 1 and not each.name,
    )


def show_people(parent: QWidget, session: Session) -> None:
    """Open the faces to name, or first offer to look for faces."""
    if session.indexing.has_faces:
        PeopleDialog(parent, session)
    else:
        ask_for_faces(parent, session)


class PeopleDialog(Dialog):
    """An action is for the selected faces or, with none selected, for all that are on show."""

    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, "People")
        self._session, self._editor = session, session.library.face_editor
        self._entries: list[_Entry] = []
        self.groups = FaceList(session, "Groups and people", 48)
        self.groups.setFixedWidth(250)
        self.faces = FaceList(session, "Faces", _FACE_SIDE)
        self.faces.setViewMode(QListView.ViewMode.IconMode)
        self.faces.setMovement(QListView.Movement.Static)
        self.faces.setResizeMode(QListView.ResizeMode.Adjust)
        self.faces.setGridSize(QSize(_FACE_SIDE + 12, _FACE_SIDE + 12))
        self.faces.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.heading, self.hint = label("Grouping the faces…", "heading"), label("", "quiet", True)
        self._names = QStringListModel(self)
        self.name = named(tag_edit(self._names, "Name"), "Name")
        self.give = button("", self._give_name, "Enter", primary=True)
        self.take_out = button("&Take out", self._take_out, "They are somebody else (Delete)")
        self.hide_or_show = button("", self._hide_or_show)
        self._steps, self.undo = 0, button("&Undo", partial(self._travel, -1))
        self._undone = 0
        actions = self.name, self.give, self.take_out, self.hide_or_show, self.undo
        self._tools = panel(row(*actions, grow=self.name))
        self._tools.setEnabled(False)
        detail = column(self.heading, self.hint, self.faces, self._tools, grow=self.faces)
        self.resize(parent.window().size() * 0.9)
        self.present(body := row(self.groups, detail, grow=detail), grow=body)
        for each in self.findChildren(QPushButton):  # Enter gives a name, and must not also close.
            each.setAutoDefault(False)
            each.setDefault(False)
        self._connect()
        self.groups.setFocus()
        self._refresh()

    def _connect(self) -> None:
        session, standard = self._session, QKeySequence.StandardKey
        QShortcut(standard.Undo, self, partial(self._travel, -1))
        QShortcut(standard.Redo, self, partial(self._travel, 1))
        delete = QShortcut(standard.Delete, self.faces, self._take_out)
        delete.setContext(Qt.ShortcutContext.WidgetShortcut)
        for each in self.groups, self.faces:
            each.typed.connect(self._start_typing)
        self.name.returnPressed.connect(self._give_name)
        self.groups.currentRowChanged.connect(self._show_entry)
        self.faces.itemSelectionChanged.connect(self._label_buttons)
        session.tags_changed.connect(self._refresh)
        session.indexing.changed.connect(self._follow_index)
        self.finished.connect(self._forget)

    @property
    def _entry(self) -> _Entry | None:
        row = self.groups.currentRow()
        return self._entries[row] if 0 <= row < len(self._entries) else None

    def _refresh(self) -> None:
        find = self._session.library.recogniser.groups
        self._session.looker.submit(find, self._list, "groups", 1, self.heading.setText)

    def _follow_index(self) -> None:
        """New faces would move the list under the user's hands, so only an empty one follows."""
        if not (self._entries or self._session.looker.is_busy("groups")):
            self._refresh()

    def _list(self, groups: Groups) -> None:
        """Stay with the group on show if some of it is left, or else go on to the next.

        While naming, the next is an unnamed one, since a name typed on a person renames them.
        """
        old, place = self._entry, max(self.groups.currentRow(), 0)
        self._entries = entries = _entries(groups)
        if old is None or old.kind == _UNNAMED:
            unnamed = [at for at, each in enumerate(entries) if each.kind == _UNNAMED]
            place = next((at for at in unnamed if at >= place), unnamed[-1] if unnamed else place)
        if old:
            own = {face[:2] for face in old.faces}
            kept = [sum(f[:2] in own for f in e.faces) * (e.kind == old.kind) for e in entries]
            place = kept.index(max(kept)) if any(kept) else place
        self._names.setStringList(list(groups.named))
        texts = [f"{each.title}\n{counted(len(each.faces), 'face')}" for each in entries]
        with QSignalBlocker(self.groups):
            self.groups.show_faces([each.faces[0] for each in entries], texts)
            self.groups.setCurrentRow(min(place, len(entries) - 1))
        self._show_entry()

    def _show_entry(self) -> None:
        entry, is_indexing = self._entry, self._session.indexer.is_busy("index")
        faces = entry.faces if entry else []
        self.faces.show_faces(faces, [""] * len(faces))
        self._tools.setEnabled(entry is not None)
        if entry:
            self.heading.setText(f"{entry.title}  ·  {counted(len(faces), 'face')}")
            self.name.setText(entry.name)
        else:
            self.heading.setText(
                "Still looking for faces…" if is_indexing else "No face was found."
            )
        self.hint.setText(_HINTS[entry.kind] if entry else "")
        self._label_buttons()

    def _label_buttons(self) -> None:
        kind, chosen = self._entry and self._entry.kind, len(self.faces.selectedIndexes())
        which = f"these {chosen:,}" if chosen > 1 else "this one" if chosen else "all"
        self.give.setText("&Name " + which if chosen or kind != _NAMED else "Re&name or merge")
        self.take_out.setEnabled(bool(chosen) and kind != _HIDDEN)
        self.hide_or_show.setText(f"S&how {which}" if kind == _HIDDEN else f"&Hide {which}")
        self.hide_or_show.setEnabled(kind != _NAMED)
        self.undo.setEnabled(bool(self._steps))

    def _start_typing(self, letter: str) -> None:
        self.name.setFocus()
        self.name.selectAll()
        if letter:
            self.name.insert(letter)

    def _places(self) -> list[tuple[int, Place]]:
        return [(face.photo, face.place) for face in self.faces.chosen() or self.faces.faces]

    def _give_name(self) -> None:
        entry, name, places, editor = self._entry, self.name.text(), self._places(), self._editor
        if entry is None or not name.strip():
            self._start_typing("")
        elif entry.kind == _NAMED and not self.faces.chosen():
            self._change("Rename Tag", lambda: editor.rename(entry.name, name))
        else:
            self._change("Name Faces", lambda: editor.name(places, name))
            self._session.noticed.emit(f"{name.strip()} is now listed below the unnamed groups.")

    def _take_out(self) -> None:
        entry, places = self._entry, self._places()
        if entry and entry.kind == _NAMED and self.faces.chosen():
            self._change("Unname Faces", lambda: self._editor.name(places, None), self.faces)
        elif entry and entry.kind == _UNNAMED and self.faces.chosen():
            self._change("Take Faces Out", lambda: self._editor.take_out(places), self.faces)

    def _hide_or_show(self) -> None:
        places, hidden = self._places(), bool(self._entry and self._entry.kind != _HIDDEN)
        step = "Hide Faces" if hidden else "Show Faces"
        self._change(step, lambda: self._editor.hide(places, hidden))

    def _change(self, step: str, write: Callable[[], object], focus: QWidget | None = None) -> None:
        self._session.tagging.edit(step, write)
        self._steps, self._undone = self._steps + 1, 0
        (focus or self.groups).setFocus()

    def _travel(self, way: int) -> None:
        """Undo or redo, but only what was done here: other steps would go unseen."""
        if self._steps + way >= 0 and self._undone - way >= 0:
            self._steps, self._undone = self._steps + way, self._undone - way
            self._session.history.undo() if way < 0 else self._session.history.redo()

    def _forget(self) -> None:
        self._session.tags_changed.disconnect(self._refresh)
        self._session.indexing.changed.disconnect(self._follow_index)
        self._session.looker.cancel("groups")
        self.groups.stop()
        self.faces.stop()
