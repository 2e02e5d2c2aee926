"""The faces in the large view: showing their names, choosing one, and naming a box."""

from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from desktop_cbir.base.boxes import Place, same_thing
from desktop_cbir.gui.dialogs.prompts import ask_text
from desktop_cbir.gui.drawing.zoomer import Zoomer
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.widgets import line_edit, tag_edit
from desktop_cbir.library.recogniser import FoundFace
from desktop_cbir.records import Box


class ViewerFaces(QObject):
    """`chosen` carries the box of a face that the user has clicked or stepped to."""

    chosen = Signal(object)

    def __init__(self, viewer: QWidget, session: Session, picture: Zoomer) -> None:
        super().__init__(viewer)
        self._viewer, self._session, self._picture = viewer, session, picture
        self._shown: tuple[int, int | None, float | None] | None = None
        self.faces: list[FoundFace] = []
        picture.clicked.connect(self._choose_at)
        session.tags_changed.connect(self._load)

    def follow(self, shown: tuple[int, int | None, float | None] | None) -> None:
        """Turn to a photo, given with the key and the moment of the picture on show, or to none."""
        self._shown = shown
        self._show([])
        self._load()

    def choose_next(self) -> None:
        """Choose the face after the chosen one, from left to right."""
        if self.faces:
            at = self._at(self._picture.box)
            self.chosen.emit(self.faces[(-1 if at is None else at) + 1 - len(self.faces)].place.box)

    def ask_for_name(self) -> None:
        """Name the face in the box, or else tag whatever the box holds, such as a pet."""
        if self._picture.box is None:
            self.choose_next()
        if self._shown is None or (box := self._picture.box) is None:
            return
        session, editor, (photo, _, seconds) = (
            self._session,
            self._session.library.face_editor,
            self._shown,
        )
        if (at := self._at(box)) is None:
            text = "A tag for what is in the box, such as Pets|Rex. It is then suggested elsewhere."
            tag = partial(editor.tag_box, photo, Place(box, seconds))

            def add(typed: str) -> None:
                session.tagging.edit("Add Tag", partial(tag, session.known_tag(typed)))

            ask_text(self._viewer, "Tag the Box", text, tag_edit(session.tag_names), add)
            return
        face, field = self.faces[at], line_edit("Name")
        field.setText(face.name or face.suggested or "")

        def name(typed: str) -> None:
            places = [(photo, face.place)]
            session.tagging.edit("Name Faces", lambda: editor.name(places, typed))

        ask_text(self._viewer, "Name the Face", "Who is this?", field, name)

    def deny(self) -> None:
        """Say that the chosen face is not the person whose name it has, or who is suggested."""
        if (at := self._at(self._picture.box)) is not None:
            face, editor = self.faces[at], self._session.library.face_editor
            self._session.tagging.edit("Not This Person", partial(editor.deny, face))

    def _at(self, box: Box | None) -> int | None:
        return same_thing(box, (face.place.box for face in self.faces)) if box else None

    def _choose_at(self, x: float, y: float) -> None:
        for box in (face.place.box for face in self.faces):
            if box.left <= x <= box.right and box.top <= y <= box.bottom:
                self.chosen.emit(box)
                return

    def _load(self) -> None:
        self._session.looker.cancel("faces")
        if self._shown and self._session.indexing.has_faces:
            photo, picture, _ = self._shown
            find = partial(self._session.library.recogniser.in_picture, photo, picture)
            self._session.looker.submit(find, self._show, "faces", 1)

    def _show(self, faces: list[FoundFace]) -> None:
        self.faces = sorted(faces, key=lambda face: face.place.box.left)
        texts = (face.name or (face.suggested and f"{face.suggested}?") for face in self.faces)
        self._picture.show_names(
            {f.place.box: t for f, t in zip(self.faces, texts, strict=True) if t}
        )
